"""The level of prices over time, as a Gaussian process that is fitted to each month's sales."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from homeworth.numerics.regression import huber_delta
from homeworth.tables.dates import DAYS_PER_YEAR

# The fit's time grows with the cube of the periods, so long histories pool their months.
MAX_PERIODS = 200
# A trend loses about two thirds of its pace in this many years.
TREND_YEARS = 3.0
# The deviations tried, from none to a boom's: of the trend (a year), the random walk (a root
# year) and the season.
_AMPLITUDES = list(product((0.002, 0.03, 0.07, 0.15), (0.002, 0.02, 0.05), (0.001, 0.015)))


class Path(NamedTuple):
    """The log level on some days is the sum of the two."""

    trend: np.ndarray
    rest: np.ndarray


@dataclass(frozen=True)
class PriceLevel:
    """The kernel is a constant, a damped trend, a random walk and a season."""

    first_day: float
    # Each period's middle in years from the first day, its mean residual, and that mean's variance.
    times: np.ndarray
    means: np.ndarray
    noise: np.ndarray

    @classmethod
    def of(cls, days: np.ndarray, residuals: np.ndarray) -> Self:
        """Both arrays are (n,). Undated sales are passed over."""
        days, residuals = days[np.isfinite(days)], residuals[np.isfinite(days)]
        return cls(days.min(), *_period_means((days - days.min()) / DAYS_PER_YEAR, residuals))

    @property
    def days(self) -> np.ndarray:
        return self.first_day + self.times * DAYS_PER_YEAR

    def at(self, days: np.ndarray) -> np.ndarray:
        path = self.path(days)
        return path.trend + path.rest

    def path(self, days: np.ndarray, n_known: int | None = None) -> Path:
        """The posterior mean, given all periods or only the first `n_known`."""
        known, (variances, covariance) = slice(n_known), self._fitted
        weights = np.linalg.solve(covariance[known, known], self.means[known])
        years = np.maximum(days - self.first_day, 0) / DAYS_PER_YEAR
        trend, walk, season = variances[:, None] * (_kernels(years, self.times[known]) @ weights)
        return Path(trend, weights.sum() + walk + season)

    @cached_property
    def _fitted(self) -> tuple[np.ndarray, np.ndarray]:
        """The variances that maximise the marginal likelihood, and the means' covariance.

        So a thin or a flat market gets a flat level.
        """
        kernels = _kernels(self.times, self.times)

        def covariance(variances: np.ndarray) -> np.ndarray:
            return 1 + np.tensordot(variances, kernels, 1) + np.diag(self.noise)

        def log_marginal_likelihood(variances: np.ndarray) -> float:
            matrix = covariance(variances)
            misfit = self.means @ np.linalg.solve(matrix, self.means)
            return -float(np.linalg.slogdet(matrix)[1] + misfit) / 2

        best = max(np.square(_AMPLITUDES), key=log_marginal_likelihood)
        return best, covariance(best)


def _period_means(
    years: np.ndarray, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each period's middle, its Huber mean less the mean of those, and that mean's variance."""
    months = np.unique(np.floor((years.max() - years) * 12), return_inverse=True)[1]
    months = months.max() - months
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
