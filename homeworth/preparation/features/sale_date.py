"""The date of sale as a feature."""

from dataclasses import replace
from typing import Self

import numpy as np

from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.tables.dates import DAYS_PER_YEAR, as_years


class SaleDate(FeatureStep):
    # Days since 1970.
    first: float
    last: float

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        days = batch.rows.meta.day
        if not np.isfinite(days).any():
            return None
        step = cls(first=np.nanmin(days), last=np.nanmax(days))
        return step, step._with_column(batch)

    def transform(self, batch: Batch) -> Batch:
        """A home with no date is valued on the day of the latest sale."""
        days = np.nan_to_num(batch.rows.meta.day, nan=self.last)
        batch = batch.with_columns({}, years_ahead=np.maximum(days - self.last, 0) / DAYS_PER_YEAR)
        return self._with_column(replace(batch, rows=batch.rows.with_meta(day=days)))

    def _with_column(self, batch: Batch) -> Batch:
        # Past the last sale it is the index that carries prices on, not a model's slope.
        days = np.clip(np.nan_to_num(batch.rows.meta.day, nan=self.last), self.first, self.last)
        return replace(
            batch, rows=batch.rows.with_columns({"date of sale": as_years(days)}, "date")
        )
