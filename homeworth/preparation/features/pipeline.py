"""The feature steps in order."""

from typing import Any, Self

import numpy as np
from pydantic import SerializeAsAny, ValidationInfo, field_validator

from homeworth.archive import Array, Stored
from homeworth.console import log
from homeworth.params.sections import Features
from homeworth.preparation.features.areas import AreaPremiums
from homeworth.preparation.features.cross_fitting import InnerFolds
from homeworth.preparation.features.descriptions import Descriptions
from homeworth.preparation.features.earlier_sales import EarlierSales
from homeworth.preparation.features.formulas import Formulas
from homeworth.preparation.features.hedonic import Hedonic
from homeworth.preparation.features.market import MarketIndex
from homeworth.preparation.features.monotone import MonotoneEffects, MonotoneValues
from homeworth.preparation.features.neighbours import Neighbours, SecondNeighbours, ThirdNeighbours
from homeworth.preparation.features.sale_date import SaleDate
from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.preparation.features.trends import LocalTrends
from homeworth.preparation.features.within_areas import AreaNeighbours
from homeworth.sales.folds import FoldPlan
from homeworth.sales.rows import Evidence, Rows

# The keys name the steps in a model file.
STEPS: dict[str, type[FeatureStep]] = {
    "formulas": Formulas,
    "sale_date": SaleDate,
    "monotone": MonotoneEffects,
    "hedonic": Hedonic,
    "market": MarketIndex,
    "trends": LocalTrends,
    "descriptions": Descriptions,
    "areas": AreaPremiums,
    "neighbours": Neighbours,
    "second_neighbours": SecondNeighbours,
    "third_neighbours": ThirdNeighbours,
    "area_neighbours": AreaNeighbours,
    "earlier_sales": EarlierSales,
    "monotone_values": MonotoneValues,
}


class Screened(Stored):
    """The sales that were not learned from: their rows in the table, estimates and reasons."""

    rows: Array
    estimates: Array
    reasons: list[str] = []

    @classmethod
    def none(cls) -> Self:
        return cls(rows=np.zeros(0, dtype=int), estimates=np.zeros(0))


class FeaturePipeline(Stored):
    inner_folds: InnerFolds
    screened: Screened
    steps: dict[str, SerializeAsAny[FeatureStep]]

    @field_validator("steps", mode="before")
    @classmethod
    def _of_their_kinds(cls, steps: dict[str, Any], info: ValidationInfo) -> dict[str, FeatureStep]:
        return {
            name: STEPS[name].model_validate(step, context=info.context)
            for name, step in steps.items()
        }

    @classmethod
    def fit_transform(
        cls, rows: Rows, screened: Screened, settings: Features, seed: int, plan: FoldPlan
    ) -> tuple["FeaturePipeline", Rows]:
        inner_folds, rows = InnerFolds.fit_transform(rows, seed)
        rows = rows.take(~np.isin(rows.meta.row, screened.rows)) if len(screened.rows) else rows
        steps, batch = fit_steps(Training(settings, seed, rows, plan))
        pipeline = cls(inner_folds=inner_folds, screened=screened, steps=steps)
        return pipeline, _without_text(batch.rows)

    def transform(self, rows: Rows) -> tuple[Rows, Evidence]:
        batch = Batch(self.inner_folds.transform(rows), Evidence.none(len(rows)))
        for step in self.steps.values():
            batch = step.transform(batch)
        return _without_text(batch.rows), batch.evidence

    def check_formulas(self, rows: Rows, settings: Features) -> None:
        """`rows` are all the training rows, since one fold may lack a rare category."""
        formulas, monotone = self.steps["formulas"], self.steps.get("monotone")
        assert isinstance(formulas, Formulas)
        formulas.check_results(rows, settings)
        directions = monotone.directions if isinstance(monotone, MonotoneEffects) else {}
        for own in settings.own_columns:
            if directions.get(own.name) == 0:
                log.warning(
                    f'{own.setting}: "{own.name}" is not used. It both rises and falls with '
                    "columns under train.monotone, so it would break their rule."
                )

    @property
    def market(self) -> MarketIndex | None:
        step = self.steps.get("market")
        return step if isinstance(step, MarketIndex) else None

    def market_level(self, days: np.ndarray) -> np.ndarray:
        return self.market.at(days) if self.market else np.zeros(len(days))

    @property
    def descriptions(self) -> Descriptions | None:
        step = self.steps.get("descriptions")
        return step if isinstance(step, Descriptions) else None

    @property
    def neighbours(self) -> Neighbours | None:
        step = self.steps.get("neighbours")
        return step if isinstance(step, Neighbours) else None

    @property
    def uses_own_sales(self) -> bool:
        return "earlier_sales" in self.steps or bool(
            self.neighbours and self.neighbours.map.own_sales
        )


def _without_text(rows: Rows) -> Rows:
    return rows.without(rows.named("text"))


def fit_steps(training: Training) -> tuple[dict[str, FeatureStep], Batch]:
    batch, steps = Batch(training.rows, Evidence.none(len(training.rows))), {}
    for name, kind in STEPS.items():
        if (kind.is_in_baseline or not training.is_baseline) and (
            fitted := kind.fit_transform(batch, training)
        ):
            steps[name], batch = fitted
    return steps, batch
