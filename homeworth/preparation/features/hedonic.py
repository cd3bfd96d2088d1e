"""A hedonic model: the linear value of a home's own features, with place and date taken out."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.regression import NormalEquations, robust_weights, rowwise_dot
from homeworth.numerics.scaling import SoftClipScaler, unit_free
from homeworth.preparation.features.cross_fitting import N_INNER_FOLDS
from homeworth.preparation.features.price_level import PriceLevel
from homeworth.preparation.features.step import Appraisal, Batch, FeatureStep, Training
from homeworth.preparation.features.surroundings import surroundings
from homeworth.sales.categories import Categories
from homeworth.sales.rows import Rows

# A category with fewer sales gets no coefficient of its own.
MIN_CATEGORY_SALES = 10
# The fit's time grows with the square of its columns, so wide tables get fewer of them.
MAX_INDICATORS = 300
MAX_SPLINE_FEATURES = 60
# In z-scores: one knot among the small homes, and one where the large ones begin.
KNOTS = [-0.5, 1.0]
# How many features the neighbours are compared on.
N_MAIN_FEATURES = 9


class DesignMatrix(Stored):
    """Scaled numbers z, a linear spline term w·|z − knot| for each knot, then indicators."""

    numbers: list[str]
    scaler: SoftClipScaler
    knots: list[float]
    # Under one, so that the ridge penalty asks more evidence of a bend than of a slope.
    knot_weight: float = 0.5
    categories: dict[str, Categories]

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        numbers, categories, width = rows.named("number", "nullable", "flag"), {}, 0
        for name in rows.named("category"):
            common = Categories.seen_in(rows.columns[name], MIN_CATEGORY_SALES)
            if width + len(common) <= MAX_INDICATORS:
                categories[name] = common
                width += len(common)
        return cls(
            numbers=numbers,
            scaler=SoftClipScaler.fit(rows.matrix(numbers)),
            knots=KNOTS if len(numbers) <= MAX_SPLINE_FEATURES else [],
            categories=categories,
        )

    @property
    def width(self) -> int:
        return len(self.numbers) * (1 + len(self.knots)) + sum(map(len, self.categories.values()))

    def transform(self, rows: Rows) -> np.ndarray:
        scores = self.scaler.transform(rows.matrix(self.numbers), np.float32)
        splines = [np.abs(scores - knot) * self.knot_weight for knot in self.knots]
        indicators = [
            categories.codes(rows.columns[name])[:, None] == np.arange(len(categories))
            for name, categories in self.categories.items()
        ]
        return np.hstack([scores, *splines, *indicators])


class Hedonic(FeatureStep):
    design: DesignMatrix
    coefficients: Array
    intercept: float
    # The positions of the numbers that matter most.
    main: list[int]

    @model_validator(mode="after")
    def _fits_its_design(self) -> Self:
        n_numbers = len(self.design.numbers)
        require(self.coefficients.shape == (self.design.width,), "features and coefficients")
        require(len(self.design.scaler.centre) == n_numbers, "features and scales")
        require(all(0 <= at < n_numbers for at in self.main), "the main features")
        return self

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        settings = training.settings
        users = [
            training.is_baseline,
            training.map,
            training.has_index,
            training.plan.monotone,
            settings.own_sales and np.isfinite(batch.rows.meta.day).any(),
            settings.area_premiums and training.areas,
            settings.descriptions and batch.rows.named("text"),
        ]
        return cls.fitted(batch, training) if any(users) else None

    @classmethod
    def fitted(cls, batch: Batch, training: Training) -> tuple[Self, Batch]:
        """Ridge regression on spatial differences, backfitted with the market index.

        With S the mean over each sale's surroundings, it fits (I − S) y ≈ (I − S) X β, where y is
        the deflated log price. The differences cancel location, which would bias β.
        """
        meta, design = batch.rows.meta, DesignMatrix.fit(batch.rows)
        x, log_price = design.transform(batch.rows), meta.deflated_log_price
        mean_around = surroundings(batch.rows, training)
        centre = x.mean(axis=0, dtype=float)
        differences = x - centre.astype(np.float32)
        differences -= mean_around(differences)

        offset, weights, residual = np.zeros(len(x)), np.ones(len(x)), np.zeros(len(x))
        for iteration in range(3 if training.has_index else 2):
            if iteration:
                weights = robust_weights(residual, "huber")
                if training.has_index:
                    offset = _market_offset(meta.day, residual + offset)
            mean = (log_price - offset).mean()
            y = unit_free(log_price - offset - mean)
            y = y - mean_around(y)
            equations = NormalEquations.of(differences, y, weights)
            penalty = equations.best_penalty()
            coefficients = equations.solve(penalty)
            residual = y - differences @ coefficients.astype(np.float32)

        value = np.empty(len(x))
        for own in (meta.inner_fold == number for number in range(N_INNER_FOLDS)):
            others = equations - NormalEquations.of(differences[own], y[own], weights[own])
            value[own] = mean + (x[own] - centre) @ others.solve(penalty)
        influence = (np.abs(coefficients) * np.sqrt(np.diag(equations.xx)))[: len(design.numbers)]
        step = cls(
            design=design,
            coefficients=coefficients,
            intercept=float(mean - centre @ coefficients),
            main=np.argsort(-influence, kind="stable")[:N_MAIN_FEATURES].tolist(),
        )
        return step, step._appraised(batch, x, value, residual + offset + meta.offset)

    def transform(self, batch: Batch) -> Batch:
        x = self.design.transform(batch.rows)
        return self._appraised(batch, x, self.intercept + rowwise_dot(x, self.coefficients))

    def _appraised(
        self, batch: Batch, x: np.ndarray, value: np.ndarray, residual: np.ndarray | None = None
    ) -> Batch:
        scores = x[:, : len(self.design.numbers)].astype(float)
        novelty = np.sqrt((scores**2).sum(axis=1) / max(scores.shape[1], 1))
        appraisal = Appraisal(
            value=value,
            effects=(x[:, self.main] * self.coefficients[self.main]).astype(np.float32),
            names=[self.design.numbers[at] for at in self.main],
            residual=residual,
        )
        batch = batch.with_columns({"value of traits": value}, novelty=novelty)
        return replace(batch, appraisal=appraisal)


def _market_offset(days: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The log of the price level on each day, less that of the latest."""
    level = PriceLevel.of(days, residuals)
    grid = np.array([level.first_day, *level.days, np.nanmax(days)])
    logs = level.at(grid)
    return np.interp(np.nan_to_num(days, nan=grid[-1]), grid, logs) - logs[-1]
