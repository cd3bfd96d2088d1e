"""The market index: how prices moved over time, and where they are heading."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, require
from homeworth.numerics.regression import huber_delta
from homeworth.preparation.features.backtests import Backtests, carried_on
from homeworth.preparation.features.price_level import PriceLevel
from homeworth.preparation.features.step import MIN_SALES, Batch, FeatureStep, Training
from homeworth.sales.identity import repeats_of
from homeworth.sales.rows import Metadata
from homeworth.tables.dates import DAYS_PER_YEAR

# No forecast reaches further, and the index stays flat from then on.
YEARS_AHEAD = 10


class MarketIndex(FeatureStep):
    """The log of the index on a grid of days; it is zero on the day of the latest sale."""

    days: Array
    logs: Array
    latest: float
    # From the backtests: the shares of a rise and of a fall carried on, and the error after a year.
    carry: dict[str, float] | None = None
    yearly_error: float | None = None
    # How many years past the latest sale it follows a published index.
    published_years: float = 0.0

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        is_line = self.days.ndim == 1 and len(self.days)
        require(is_line and self.days.shape == self.logs.shape, "the index and its days")
        return self

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        if not (training.has_index and batch.appraisal):
            return None
        meta = batch.rows.meta
        level = PriceLevel.of(meta.day, _without_home_effects(meta, batch.residual))
        latest = float(np.nanmax(meta.day))
        months = np.arange(
            -np.ceil(12 * (latest - level.first_day) / DAYS_PER_YEAR), 12 * YEARS_AHEAD + 1
        )
        days, is_ahead = latest + months * DAYS_PER_YEAR / 12, months > 0
        trend, rest = (each - each[months == 0] for each in level.path(days))
        step = cls(days=days, logs=trend + rest, latest=latest)
        if training.is_baseline:
            return step, step.transform(batch)

        backtests, years = Backtests.of(level), 0.0
        logs = rest + np.where(
            is_ahead, carried_on(trend, months.clip(0) / 12, backtests.carry), trend
        )
        published = training.plan.published
        if published and published.days[0] <= latest < published.days[-1]:
            # Past its end, prices move as they would have without it.
            known = np.minimum(days, published.days[-1])
            theirs = published.at(known) - published.at(np.array([latest]))
            logs = np.where(is_ahead, theirs + logs - np.interp(known, days, logs), logs)
            years = (published.days[-1] - latest) / DAYS_PER_YEAR
        step = cls(days=days, logs=logs, latest=latest, published_years=years, **vars(backtests))
        return step, step.transform(batch)

    def transform(self, batch: Batch) -> Batch:
        days = batch.rows.meta.day
        years = np.clip((days - self.latest) / DAYS_PER_YEAR, 0, self.published_years)
        batch = batch.with_columns({}, published_years=years)
        return replace(
            batch, rows=batch.rows.with_meta(offset=batch.rows.meta.offset + self.at(days))
        )

    def at(self, days: np.ndarray) -> np.ndarray:
        return np.interp(np.where(np.isnan(days), self.latest, days), self.days, self.logs)


def _without_home_effects(meta: Metadata, residuals: np.ndarray) -> np.ndarray:
    """Resales as evidence: what a home's other sales share with this one is not the market's.

    With a correlation ρ between a home's sales, its effect is ρ Σ / (1 + (k − 1) ρ), where Σ sums
    the deviations of its k other sales from the level.
    """
    first, second = repeats_of(meta.home)
    if len(first) < 5 * MIN_SALES:
        return residuals
    level = PriceLevel.of(meta.day, residuals)
    deviations = residuals - np.interp(np.nan_to_num(meta.day), level.days, level.at(level.days))
    limit = huber_delta(deviations - np.median(deviations), "huber")
    deviations = np.clip(deviations - np.median(deviations), -limit, limit)
    shared = np.clip(
        deviations[first] @ deviations[second] / len(first) / (deviations.var() or 1), 0, 0.9
    )
    homes = np.unique(meta.home, return_inverse=True)[1]
    others = np.bincount(homes, deviations)[homes] - deviations
    return residuals - shared * others / (1 + (np.bincount(homes)[homes] - 2) * shared)
