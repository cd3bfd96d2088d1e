"""What a home's own earlier sales say of it."""

from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, require
from homeworth.numerics.regression import NormalEquations, robust_weights
from homeworth.preparation.features.step import MIN_SALES, Batch, FeatureStep, Training
from homeworth.sales.identity import NO_HOME
from homeworth.sales.rows import Metadata
from homeworth.tables.dates import DAYS_PER_YEAR

# Together, the terms of the regression are held to zero as strongly as by this many typical sales.
_PRIOR_SALES = 5
_N_TERMS = 7


class EarlierSales(FeatureStep):
    """A sale's *miss* is its deflated log price less its home's local value.

    A regression on the misses of a home's earlier sales, fading with their age, corrects its value.
    A miss far below zero has terms of its own: that home has often been renovated since, or the
    sale was none of the market's.
    """

    is_in_baseline: ClassVar[bool] = False

    # For each sale, in order of home and day.
    homes: Array
    days: Array
    misses: Array
    coefficients: Array
    # A sale nearer than this to the day of valuation may be that very sale, dated by its deed.
    min_days: float = 45
    # A miss counts for 1/e after so many years: of the state of repair, and of lasting traits.
    fading_years: tuple[float, float] = (2.0, 12.0)
    # Below this, a miss is "far below the home's worth".
    low_miss: float = -0.15
    max_sales: int = 3
    # Stands for the age of a sale that never was.
    never_years: float = 30.0

    @model_validator(mode="after")
    def _one_entry_a_sale(self) -> Self:
        shapes = {self.homes.shape, self.days.shape, self.misses.shape}
        require(shapes == {(self.homes.size,)} and self.homes.size, "homes and their sales")
        require(self.coefficients.shape == (_N_TERMS,) and 0 < self.max_sales < 99, "earlier sales")
        return self

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        meta = batch.rows.meta
        known = np.flatnonzero((meta.home != NO_HOME) & np.isfinite(meta.day))
        if not (training.settings.own_sales and batch.appraisal and len(known)):
            return None
        known = known[np.lexsort((meta.day[known], meta.home[known]))]
        misses = meta.deflated_log_price - batch.best_value
        step = cls(
            homes=meta.home[known],
            days=meta.day[known],
            misses=(misses[known] - np.median(misses)).astype(np.float32),
            coefficients=np.zeros(_N_TERMS),
        )
        terms, _, years = step._terms(meta)
        resold = years < step.never_years
        if resold.sum() < MIN_SALES:
            return None
        x, y = terms[resold], (misses - np.median(misses))[resold]
        equations = NormalEquations.of(x, y, robust_weights(y, "huber"))
        coefficients = equations.solve(_PRIOR_SALES * y.var())
        step = step.model_copy(update={"coefficients": coefficients})
        return step, step.transform(batch)

    def transform(self, batch: Batch) -> Batch:
        terms, last_miss, years = self._terms(batch.rows.meta)
        premium = (terms * self.coefficients).sum(axis=1)
        columns = {
            "miss of its last sale": last_miss,
            "years since its last sale": np.log1p(years),
            "premium by earlier sales": premium,
            "value by earlier sales": batch.best_value + premium,
        }
        return batch.with_columns(columns, local_value=batch.best_value + premium)

    def _terms(self, meta: Metadata) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The regression's terms (n, 7), and the last earlier sale's miss and age (n,)."""
        # Homes' ranks and days in one rising number, which finds a home's last sale before a day.
        span = 1e6
        ranks = np.searchsorted(self.homes, self.homes)
        wanted = np.searchsorted(self.homes, meta.history) * span + np.nan_to_num(
            meta.day, nan=-span / 3
        )
        at = np.searchsorted(ranks * span + self.days, wanted - self.min_days)[:, None]
        at = at - np.arange(1, self.max_sales + 1)
        sales = np.maximum(at, 0)
        seen = (at >= 0) & (self.homes[sales] == meta.history[:, None])
        years = np.where(seen, (meta.day[:, None] - self.days[sales]) / DAYS_PER_YEAR, np.inf)
        misses = np.where(seen, self.misses[sales], 0).clip(-1, 1)
        usual, low = np.maximum(misses, self.low_miss), np.minimum(misses - self.low_miss, 0)
        fast, slow = (np.exp(-years / each) for each in self.fading_years)
        older = (usual * slow)[:, 1:].sum(axis=1) / np.maximum(seen[:, 1:].sum(axis=1), 1)
        last = [(part * fading)[:, 0] for part in (usual, low, 1) for fading in (fast, slow)]
        terms = np.column_stack([*last, older])
        return terms, misses[:, 0], np.minimum(years[:, 0], self.never_years)
