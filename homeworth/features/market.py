"""The market index: how prices moved over time, and where they are heading."""

from dataclasses import replace
from itertools import product
from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, require
from homeworth.features.step import Batch, FeatureStep, Training
from homeworth.numerics.regression import huber_delta
from homeworth.reading.dates import DAYS_PER_YEAR

# The fit's time grows with the cube of the periods, so long histories pool their months.
MAX_PERIODS = 200
# The trend has died out by then, and the index stays flat.
YEARS_AHEAD = 10
# A trend loses about two thirds of its pace in this many years.
TREND_YEARS = 3.0
# The deviations tried, from none to a boom's: of the trend (a year), the random walk (a root
# year) and the season.
_AMPLITUDES = list(product((0.002, 0.03, 0.07, 0.15), (0.002, 0.02, 0.05), (0.001, 0.015)))


class MarketIndex(FeatureStep):
    """The log of the index on a grid of days; it is zero on the day of the latest sale."""

    days: Array
    logs: Array
    latest: float

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        is_line = self.days.ndim == 1 and len(self.days)
        require(is_line and self.days.shape == self.logs.shape, "the index and its days")
        return self

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch] | None:
        if not (training.has_index and batch.appraisal):
            return None
        assert batch.appraisal.residual is not None
        index = cls.fit(batch.rows.meta.day, batch.appraisal.residual)
        return index, index.transform(batch)

    def transform(self, batch: Batch) -> Batch:
        return replace(batch, rows=batch.rows.with_meta(offset=self.at(batch.rows.meta.day)))

    @classmethod
    def fit(cls, days: np.ndarray, residuals: np.ndarray) -> Self:
        """Gaussian process regression of each month's mean residual; both arrays are (n,).

        The kernel is a constant, a damped trend, a random walk and a season. Their amplitudes
        maximise the marginal likelihood, so a thin or flat market gives a flat index.
        """
        dated = np.isfinite(days)
        days, residuals = days[dated], residuals[dated]
        first, latest = days.min(), days.max()
        times, means, noise = _period_means((days - first) / DAYS_PER_YEAR, residuals)
        kernels = _kernels(times, times)

        def covariance(amplitudes: tuple[float, ...]) -> np.ndarray:
            return 1 + np.tensordot(np.square(amplitudes), kernels, 1) + np.diag(noise)

        def log_marginal_likelihood(amplitudes: tuple[float, ...]) -> float:
            matrix = covariance(amplitudes)
            return -float(np.linalg.slogdet(matrix)[1] + means @ np.linalg.solve(matrix, means)) / 2

        best = max(_AMPLITUDES, key=log_marginal_likelihood)
        months = np.arange(-np.ceil(12 * (latest - first) / DAYS_PER_YEAR), 12 * YEARS_AHEAD + 1)
        grid = latest + months * DAYS_PER_YEAR / 12
        across = _kernels(np.maximum(grid - first, 0) / DAYS_PER_YEAR, times)
        logs = np.tensordot(np.square(best), across, 1) @ np.linalg.solve(covariance(best), means)
        return cls(days=grid, logs=logs - np.interp(latest, grid, logs), latest=float(latest))

    def at(self, days: np.ndarray) -> np.ndarray:
        return np.interp(np.where(np.isnan(days), self.latest, days), self.days, self.logs)


def _period_means(
    years: np.ndarray, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each period's middle, its Huber mean less the mean of those, and that mean's variance."""
    months = np.unique(np.floor((years.max() - years) * 12), return_inverse=True)[1]
    period = months * min(MAX_PERIODS, months.max() + 1) // (months.max() + 1)
    counts = np.bincount(period)
    means = np.bincount(period, residuals) / counts
    for _ in range(3):
        deviations = residuals - means[period]
        limit = huber_delta(deviations, "huber")
        deviations = np.clip(deviations, -limit, limit)
        means += np.bincount(period, deviations) / counts
    freedom = len(years) - len(counts)
    variance = (deviations**2).sum() / freedom if freedom >= 10 else residuals.var()
    return np.bincount(period, years) / counts, means - means.mean(), variance / counts + 1e-6


def _kernels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The covariances of the trend, the walk and the season between times in years: (3, n, m)."""
    s, t = first[:, None] / TREND_YEARS, second[None, :] / TREND_YEARS
    earlier = np.minimum(s, t)
    # The integral of a slope that reverts to zero (an Ornstein-Uhlenbeck process).
    trend = TREND_YEARS**2 * (2 * earlier - 1 + np.exp(-s) + np.exp(-t) - np.exp(-np.abs(s - t)))
    # A yearly wave, and a half-yearly one of half its height.
    angle = 2 * np.pi * (s - t) * TREND_YEARS
    return np.stack([trend, earlier * TREND_YEARS, np.cos(angle) + 0.25 * np.cos(2 * angle)])
