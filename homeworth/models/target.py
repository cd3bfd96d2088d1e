"""From prices to what a model learns, and back."""

from typing import Literal, Self

import numpy as np

from homeworth.archive import Stored
from homeworth.numerics.scaling import unit_free
from homeworth.params.sections import Metric, TargetScale
from homeworth.sales.rows import Metadata

# How far outside the prices seen a log model may go (a factor of 1,100), so that exp() is finite.
_LOG_MARGIN = 7.0


class TargetTransformer(Stored):
    """It divides prices by the market index, then takes centred logs or z-scores."""

    kind: Literal["none", "log", "standard"]
    centre: float = 0.0
    scale: float = 1.0
    log_range: tuple[float, float] = (0.0, 0.0)
    # The mean of a price is above the exp of its mean log; this smearing factor makes up for it.
    smearing: float = 1.0

    @classmethod
    def fit(cls, kind: TargetScale, metric: Metric, meta: Metadata) -> Self:
        kind = ("standard" if metric == "rmse" else "log") if kind == "auto" else kind
        if kind == "standard":
            prices = meta.price / np.exp(meta.offset)
            return cls(kind=kind, centre=prices.mean(), scale=prices.std() or 1.0)
        logs = meta.deflated_log_price
        log_range = logs.min() - _LOG_MARGIN, logs.max() + _LOG_MARGIN
        return cls(kind=kind, centre=logs.mean() if kind == "log" else 0, log_range=log_range)

    def transform(self, meta: Metadata) -> np.ndarray:
        if self.kind == "log":
            return unit_free(meta.deflated_log_price - self.centre)
        return (meta.price / np.exp(meta.offset) - self.centre) / self.scale

    def inverse_transform(self, predictions: np.ndarray, meta: Metadata) -> np.ndarray:
        if self.kind == "log":
            logs = np.clip(predictions + self.centre, *self.log_range)
            return self.smearing * np.exp(logs + meta.offset)
        return (self.centre + self.scale * predictions) * np.exp(meta.offset)
