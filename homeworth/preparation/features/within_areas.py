"""Neighbours where there is no map: homes of one area that are near in two of their numbers.

Distances to a station and to a school locate a home, and an estate shares its lot size and year.
"""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, require
from homeworth.numerics.regression import SURE, likeness_along
from homeworth.numerics.scaling import SoftClipScaler
from homeworth.preparation.features.nearby import TrainingMap
from homeworth.preparation.features.neighbours import SecondNeighbours
from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.sales.categories import Categories
from homeworth.sales.rows import Rows

# The finest areas that cut the sales into cells.
MAX_AREAS = 4
# From one cell to the next, in deviations of the numbers within a cell.
CELL_GAP = 3.0


class AreaNeighbours(FeatureStep):
    is_in_baseline: ClassVar[bool] = False

    areas: dict[str, Categories]
    # The cells that have sales, in rising order.
    cells: Array
    numbers: list[str]
    scaler: SoftClipScaler
    deviations: Array
    neighbours: SecondNeighbours

    @model_validator(mode="after")
    def _has_two_axes(self) -> Self:
        shapes = {self.deviations.shape, self.scaler.centre.shape, (len(self.numbers),)}
        require(shapes == {(2,)} and self.cells.ndim == 1, "the axes within an area")
        return self

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        """Only where two numbers surely put homes with like prices side by side."""
        if training.spaces or not (
            training.settings.neighbours and training.areas and batch.appraisal
        ):
            return None
        rows, areas = batch.rows, dict(list(training.areas.items())[-MAX_AREAS:])
        cells, own = np.unique(_cells(rows, areas), return_inverse=True)
        residuals = rows.meta.deflated_log_price - batch.best_value
        shuffled = np.random.default_rng(training.seed).permutation(len(rows))

        def likeness(values: np.ndarray) -> float:
            return likeness_along(residuals[np.lexsort((shuffled, values, own))])

        names = [name for name in training.rows.named("number") if name in rows.tags]
        scores = {name: likeness(rows.columns[name]) for name in names}
        names = sorted(names, key=lambda name: -scores[name])[:2]
        if len(names) < 2 or scores[names[0]] < max(likeness(shuffled), 0) + SURE:
            return None
        scaler = SoftClipScaler.fit(rows.matrix(names))
        scaled = scaler.transform(rows.matrix(names)).T
        means = [(np.bincount(own, each) / np.bincount(own))[own] for each in scaled]
        deviations = (scaled - means).std(axis=1) + 1e-3
        step = cls.model_construct(
            areas=areas, cells=cells, numbers=names, scaler=scaler, deviations=deviations
        )
        placed = step._placed(batch)
        sales = TrainingMap(placed.rows.meta, "area", training.settings.own_sales, training.seed)
        neighbours, placed = SecondNeighbours.among(sales, placed)
        return cls(**vars(step), neighbours=neighbours), _unplaced(placed, batch)

    def transform(self, batch: Batch) -> Batch:
        return _unplaced(self.neighbours.transform(self._placed(batch)), batch)

    def _placed(self, batch: Batch) -> Batch:
        """A new cell lies beside those of the same wider areas."""
        x = CELL_GAP * np.searchsorted(self.cells, _cells(batch.rows, self.areas))
        y, z = (self.scaler.transform(batch.rows.matrix(self.numbers)) / self.deviations).T
        return replace(batch, rows=batch.rows.with_meta(x=x, y=y, z=z))


def _cells(rows: Rows, areas: dict[str, Categories]) -> np.ndarray:
    cells = np.zeros(len(rows))
    for name, categories in areas.items():
        cells = cells * (len(categories) + 1) + categories.codes(rows.columns[name]) + 1
    return cells


def _unplaced(placed: Batch, before: Batch) -> Batch:
    return replace(placed, rows=replace(placed.rows, meta=before.rows.meta))
