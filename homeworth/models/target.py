"""From prices to what a model learns, and back."""

from typing import Literal, Self

import numpy as np

from homeworth.archive import Stored
from homeworth.params.sections import Metric, TargetScale
from homeworth.sampling.rows import Facts

# How far outside the prices seen a log model may go, so that exp() stays finite.
_LOG_REACH = 7.0


class Target(Stored):
    """It takes the market index off, then takes logs or z-scores."""

    scale: Literal["none", "log", "standard"]
    centre: float = 0.0
    spread: float = 1.0
    log_range: tuple[float, float] = (0.0, 0.0)
    # The mean of a price is above the exp of its mean log; this factor makes up for it.
    smearing: float = 1.0

    @classmethod
    def fit(cls, scale: TargetScale, metric: Metric, facts: Facts) -> Self:
        scale = ("standard" if metric == "rmse" else "log") if scale == "auto" else scale
        if scale == "standard":
            prices = facts.price / np.exp(facts.offset)
            return cls(scale=scale, centre=prices.mean(), spread=prices.std() or 1.0)
        level = facts.level
        return cls(scale=scale, log_range=(level.min() - _LOG_REACH, level.max() + _LOG_REACH))

    def of(self, facts: Facts) -> np.ndarray:
        if self.scale == "log":
            return facts.level
        return (facts.price / np.exp(facts.offset) - self.centre) / self.spread

    def prices(self, predictions: np.ndarray, facts: Facts) -> np.ndarray:
        if self.scale == "log":
            return self.smearing * np.exp(np.clip(predictions, *self.log_range) + facts.offset)
        return (self.centre + self.spread * predictions) * np.exp(facts.offset)
