"""Backtests of the price level: how far its trends carried on, and how far forecasts missed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from homeworth.preparation.features.price_level import TREND_YEARS, PriceLevel

# An origin every quarter, once there is a year of sales, and forecasts up to three years ahead.
STEP_YEARS, MIN_YEARS, HORIZON_YEARS = 0.25, 1.0, 3.0
MAX_ORIGINS = 60
# Before any backtest, a rise is expected to carry on in full, and a fall for a quarter: sellers
# hold out rather than cut prices. One city's few cycles move these only part of the way.
USUAL_CARRY = {"rise": 1.0, "fall": 0.25}
# What that expectation is worth, as a sum of squared forecasts: that of a boom of several years.
CARRY_PRIOR = 0.02
# The yearly growth of prices in money over decades: inflation, and a little more.
LONG_RUN = 0.03
# An ordinary market's forecast error after one year, and the years of backtests that it is worth.
USUAL_ERROR, ERROR_PRIOR_YEARS = 0.035, 4.0


def carried_on(change: np.ndarray, years: np.ndarray, carry: dict[str, float]) -> np.ndarray:
    """The forecast: a share of the trend's change, and the long-run growth as that trend fades."""
    faded_years = years + TREND_YEARS * np.expm1(-years / TREND_YEARS)
    return change * np.where(change > 0, carry["rise"], carry["fall"]) + LONG_RUN * faded_years


@dataclass(frozen=True)
class Backtests:
    # The share of a rising and of a falling trend to carry on.
    carry: dict[str, float]
    # After h years, the forecast's error has a deviation of this times √((h + h²) / 2).
    yearly_error: float

    @classmethod
    def of(cls, level: PriceLevel) -> Self:
        """Each is a weighted least-squares estimate over all origins, shrunk to the usual value."""
        years, trend, actual, weights = _forecasts(level)
        carry = {}
        for name, own in (("rise", trend > 0), ("fall", trend < 0)):
            agreement = (weights * trend * actual)[own].sum() + CARRY_PRIOR * USUAL_CARRY[name]
            size = (weights * trend**2)[own].sum() + CARRY_PRIOR
            carry[name] = float(np.clip(agreement / size, 0, 1))
        squares = (actual - carried_on(trend, years, carry)) ** 2 / ((years + years**2) / 2)
        total = weights @ squares + ERROR_PRIOR_YEARS * USUAL_ERROR**2
        return cls(carry, float(np.sqrt(total / (weights.sum() + ERROR_PRIOR_YEARS))))


def _forecasts(level: PriceLevel) -> np.ndarray:
    """For every origin and later period, (4, n): the years between them, the trend's forecast
    change, the change that was needed, and a weight that sums to one for each year of origins.
    """
    span = level.times[-1] - MIN_YEARS
    step = max(STEP_YEARS, span / MAX_ORIGINS)
    smoothed, found = level.at(level.days), [np.zeros((4, 0))]
    origins = np.searchsorted(level.times, MIN_YEARS + np.arange(0, span, step))
    for n_known in np.unique(origins[origins > 0]):
        years = level.times - level.times[n_known - 1]
        later = np.flatnonzero((years >= 0.5) & (years <= HORIZON_YEARS))
        path = level.path(level.days[[n_known - 1, *later]], n_known)
        needed = smoothed[later] - path.rest[1:] - path.trend[0]
        # A level that rests on a handful of sales says little, at either end.
        noise = level.noise[later] + level.noise[max(n_known - 6, 0) : n_known].mean()
        weights = step / (12 * HORIZON_YEARS - 6) / (1 + noise / USUAL_ERROR**2 / 4)
        found.append(np.array([years[later], path.trend[1:] - path.trend[0], needed, weights]))
    return np.hstack(found)
