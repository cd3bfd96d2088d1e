"""Whether one set of out-of-fold estimates is really better than another."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from homeworth.numerics.metrics import fold_errors, influences, margin
from homeworth.params.sections import Metric

# The folds share training rows, so their errors move together, and a plain interval is too narrow.
# Nadeau and Bengio's (2003) correction for k folds is √(1 + k / (k − 1)): 1.5 for five.
SHARED_TRAINING = 1.5


@dataclass(frozen=True)
class Difference:
    """The second set's error less the first's, with a paired interval."""

    sales: int
    first: float
    second: float
    difference: float
    low: float
    high: float

    @classmethod
    def of(
        cls,
        metric: Metric,
        prices: np.ndarray,
        estimates: tuple[np.ndarray, np.ndarray],
        fold: np.ndarray,
        group: np.ndarray,
        level: float = 0.95,
        widening: float = SHARED_TRAINING,
    ) -> Self:
        """Two finished models on fresh sales share no training rows, and need no `widening`."""
        first, second = (
            float(fold_errors(metric, prices, each, fold).mean()) for each in estimates
        )
        before, after = (influences(metric, prices, each, fold) for each in estimates)
        width, gap = widening * margin(after - before, group, level), second - first
        # No error can fall below zero.
        return cls(len(prices), first, second, gap, max(gap - width, -first), gap + width)

    @property
    def is_real(self) -> bool:
        """A gap in the last digits is rounding, however steady it is."""
        return (self.low > 0 or self.high < 0) and abs(self.difference) > 1e-6 * self.first
