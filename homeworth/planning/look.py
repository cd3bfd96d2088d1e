"""The first look at a sample of the training sales, from which `init` measures what it decides."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homeworth.checks.baseline import Baseline
from homeworth.checks.splitting import Cut
from homeworth.checks.typed_sales import type_sales
from homeworth.params.file import Params
from homeworth.planning.plan import Plan
from homeworth.sales.folds import Sales

SAMPLE_ROWS = 20_000
# A column with fewer values is a place only by its name, or by the map.
MIN_UNNAMED_AREAS = 10


@dataclass(frozen=True)
class Look:
    plan: Plan
    sales: Sales

    @classmethod
    def at(cls, plan: Plan, cut: Cut, among: np.ndarray | None = None) -> "Look":
        """With both orders, so that they can be measured."""
        values = plan.draft.values
        features = (values.get("features") or {}) | {"id_order": True, "address_order": True}
        params = Params.partly_given(values | {"features": features})
        typed = type_sales(plan.joined, plan.roles, cut.sample(SAMPLE_ROWS, among), params)
        return cls(plan, typed.splits.train)

    def baseline(self, without: Collection[str] = ()) -> Baseline:
        """Of the columns that are still learned from."""
        rows, features = self.sales.rows(), self.plan.roles.features
        gone = [each.name for each in self.sales.schema.features if each.name not in features]
        return Baseline.of(rows.without([*gone, *without]))

    @cached_property
    def placeless(self) -> Baseline:
        """Without the categories that may be places, so that it can be asked which are."""
        counts = self.sales.homes.select_dtypes("category").nunique()
        return self.baseline(without=counts.index[counts >= MIN_UNNAMED_AREAS].tolist())
