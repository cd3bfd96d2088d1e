"""The interface of a feature step, and what one step hands to the next."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from homeworth.archive import Stored
from homeworth.params.sections import Features
from homeworth.preparation.features.nearby import TrainingMap
from homeworth.sales.categories import Categories
from homeworth.sales.folds import FoldPlan
from homeworth.sales.rows import Evidence, Rows, Space
from homeworth.tables.text import match_name

# Fewer sales than this say nothing of a place or a trend.
MIN_SALES = 10


@dataclass(frozen=True)
class Appraisal:
    """What the hedonic model says of some rows."""

    # The log value of the home's own features, wherever it stands. (n,)
    value: np.ndarray
    # What each of the main features adds to that value, (n, k), and their k names.
    effects: np.ndarray
    names: list[str]
    # In training, what neither the features nor the surroundings explain of the log price. The
    # rows' offset is still in it. (n,)
    residual: np.ndarray | None = None


@dataclass(frozen=True)
class Batch:
    """Rows, with what the steps so far have concluded about them."""

    rows: Rows
    evidence: Evidence
    appraisal: Appraisal | None = None
    # What the monotone columns add to the log price. It is part of the rows' offset. (n,)
    monotone_effect: np.ndarray | None = None

    @property
    def residual(self) -> np.ndarray:
        """In training, what the steps so far leave unexplained of the log price. (n,)"""
        assert self.appraisal and self.appraisal.residual is not None
        return self.appraisal.residual - self.rows.meta.offset

    @property
    def best_value(self) -> np.ndarray:
        """The local value where there is one, and otherwise that of the home's own features."""
        assert self.appraisal
        local = self.evidence.local_value
        return np.where(np.isnan(local), self.appraisal.value, local)

    def with_columns(self, columns: dict[str, np.ndarray], **evidence: np.ndarray) -> "Batch":
        rows = self.rows.with_columns(columns, "number")
        return replace(self, rows=rows, evidence=replace(self.evidence, **evidence))


class Training:
    """The settings of one fold's fit, and what several steps need of its training rows."""

    def __init__(
        self,
        settings: Features,
        seed: int,
        rows: Rows,
        plan: FoldPlan,
        is_baseline: bool = False,
    ) -> None:
        self.settings, self.seed, self.rows, self.plan = settings, seed, rows, plan
        # Whether this is the quick fit of the baseline, which the checks ask.
        self.is_baseline = is_baseline

    @cached_property
    def spaces(self) -> list[Space]:
        """Where neighbours are looked for. The first is the one that says most."""
        settings, meta = self.settings, self.rows.meta
        wanted: dict[Space, bool] = {
            "map": settings.neighbours,
            "id": settings.id_order,
            "address": settings.address_order,
        }
        return [
            space
            for space, is_on in wanted.items()
            if is_on and np.isfinite(meta.points_in(space)[:, 0]).sum() >= MIN_SALES
        ]

    @cached_property
    def map(self) -> TrainingMap | None:
        return self.map_of(self.spaces[0]) if self.spaces else None

    def map_of(self, space: Space) -> TrainingMap:
        return TrainingMap(self.rows.meta, space, self.settings.own_sales, self.seed)

    @cached_property
    def areas(self) -> dict[str, Categories]:
        dropped = [match_name(name, self.rows.tags) or name for name in self.settings.drop]
        return area_columns(self.rows.without(dropped))

    @property
    def has_index(self) -> bool:
        return self.settings.market_index and np.isfinite(self.rows.meta.day).sum() >= MIN_SALES


class FeatureStep(Stored):
    """A fitted step. Its fields, the constants among them, are what the model file keeps."""

    # Whether the baseline's quick estimate needs it.
    is_in_baseline: ClassVar[bool] = True

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        """Fit on a fold's training rows, or return None where the step does not apply.

        As with scikit-learn's TargetEncoder, the rows come back cross-fitted: no row's features
        hold its own price.
        """
        raise NotImplementedError

    def transform(self, batch: Batch) -> Batch:
        raise NotImplementedError


def area_columns(rows: Rows) -> dict[str, Categories]:
    """The areas, from the coarsest to the finest."""
    seen = {name: Categories.seen_in(rows.columns[name]) for name in rows.named("area")}
    return dict(sorted(seen.items(), key=lambda item: len(item[1])))
