"""The market index: how prices moved over time, and where they are heading."""

from itertools import product
from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.regression import turning_point
from homeworth.reading.dates import DAYS_PER_YEAR

MOST_PERIODS = 200
YEARS_AHEAD = 10
# A trend loses about two thirds of its pace in this many years.
TREND_YEARS = 3.0
# The sizes tried for the trend (a year), the random walk (a root year) and the season.
_SIZES = list(product((0.002, 0.03, 0.07, 0.15), (0.002, 0.02, 0.05), (0.001, 0.015)))


class MarketIndex(Stored):
    """The log of the index on a grid of days; it is zero on the day of the latest sale."""

    days: Array
    logs: Array
    latest: float

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        require(
            self.days.ndim == 1 and self.days.shape == self.logs.shape and len(self.days),
            "days and levels",
        )
        return self

    @classmethod
    def fit(cls, days: np.ndarray, residuals: np.ndarray) -> Self:
        """Smooth each month's mean residual with a damped trend, a random walk and a season.

        This is a Gaussian process, so a thin or flat market gives a flat index by itself.
        """
        dated = np.isfinite(days)
        days, residuals = days[dated], residuals[dated]
        first, latest = days.min(), days.max()
        times, means, noise = _period_means((days - first) / DAYS_PER_YEAR, residuals)
        shapes = _covariances(times, times)

        def covariance(sizes: tuple[float, ...]) -> np.ndarray:
            return 1 + np.tensordot(np.square(sizes), shapes, 1) + np.diag(noise)

        def surprise(sizes: tuple[float, ...]) -> float:
            matrix = covariance(sizes)
            return float(np.linalg.slogdet(matrix)[1] + means @ np.linalg.solve(matrix, means))

        sizes = min(_SIZES, key=surprise)
        months = np.arange(-np.ceil(12 * (latest - first) / DAYS_PER_YEAR), 12 * YEARS_AHEAD + 1)
        grid = latest + months * DAYS_PER_YEAR / 12
        across = _covariances(np.maximum(grid - first, 0) / DAYS_PER_YEAR, times)
        logs = np.tensordot(np.square(sizes), across, 1) @ np.linalg.solve(covariance(sizes), means)
        return cls(days=grid, logs=logs - np.interp(latest, grid, logs), latest=float(latest))

    def at(self, days: np.ndarray) -> np.ndarray:
        return np.interp(np.where(np.isnan(days), self.latest, days), self.days, self.logs)


def _period_means(
    years: np.ndarray, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each period's middle, its mean with wild sales pulled in, and that mean's variance."""
    months = np.unique(np.floor((years.max() - years) * 12), return_inverse=True)[1]
    period = months * min(MOST_PERIODS, months.max() + 1) // (months.max() + 1)
    counts = np.bincount(period)
    means = np.bincount(period, residuals) / counts
    for _ in range(3):
        misses = residuals - means[period]
        limit = turning_point(misses, "huber")
        misses = np.clip(misses, -limit, limit)
        means += np.bincount(period, misses) / counts
    spare = len(years) - len(counts)
    variance = (misses**2).sum() / spare if spare >= 10 else residuals.var()
    return np.bincount(period, years) / counts, means - means.mean(), variance / counts + 1e-6


def _covariances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    s, t = first[:, None] / TREND_YEARS, second[None, :] / TREND_YEARS
    earlier = np.minimum(s, t)
    # The integral of a slope that reverts to zero (an Ornstein-Uhlenbeck process).
    trend = TREND_YEARS**2 * (2 * earlier - 1 + np.exp(-s) + np.exp(-t) - np.exp(-np.abs(s - t)))
    turn = 2 * np.pi * (s - t) * TREND_YEARS
    return np.stack([trend, earlier * TREND_YEARS, np.cos(turn) + 0.25 * np.cos(2 * turn)])
