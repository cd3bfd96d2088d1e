"""What each district, postcode or building adds to the value of a home's own features."""

from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Stored, require
from homeworth.numerics.regression import huber_delta
from homeworth.preparation.features.cross_fitting import CategoryMeans
from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.sales.categories import Categories
from homeworth.sales.rows import Rows


class Premium(Stored):
    column: str
    categories: Categories
    means: CategoryMeans

    @model_validator(mode="after")
    def _covers_every_category(self) -> Self:
        require(self.means.means.shape[1] == len(self.categories) + 1, "areas and premiums")
        return self

    def of(self, rows: Rows) -> np.ndarray:
        codes = self.categories.codes(rows.columns[self.column])
        return self.means.lookup(codes, rows.meta.inner_fold)


class AreaPremiums(FeatureStep):
    premiums: list[Premium]

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        """Nested random effects, fitted in turn: each finer area explains what the others left."""
        if not (training.settings.area_premiums and training.areas and batch.appraisal):
            return None
        rows, premiums = batch.rows, []
        residual = rows.meta.deflated_log_price - batch.appraisal.value
        for name, categories in training.areas.items():
            # Twice Huber's δ, since whole areas are honestly far from the mean.
            limit = 2 * huber_delta(residual, "huber")
            means = CategoryMeans.fit(
                categories.codes(rows.columns[name]),
                len(categories),
                np.clip(residual, -limit, limit),
                rows.meta.inner_fold,
            )
            premiums.append(Premium(column=name, categories=categories, means=means))
            residual = residual - premiums[-1].of(rows)
        step = cls(premiums=premiums)
        return step, step.transform(batch)

    def transform(self, batch: Batch) -> Batch:
        assert batch.appraisal
        columns = {f"premium of {each.column}": each.of(batch.rows) for each in self.premiums}
        value = batch.appraisal.value + sum(columns.values())
        return batch.with_columns(columns | {"value in its area": value}, local_value=value)
