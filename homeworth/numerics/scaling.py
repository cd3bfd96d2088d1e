"""Scaling columns for models that assume smoothness: no long tails, outliers or missing values."""

from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import in_blocks, spread_sample

# Quantiles of this many rows are as good as those of all.
SAMPLE_ROWS = 20_000
# A column is skewed when its upper tail (median to 95%) is this many times its lower one.
SKEW_RATIO = 1.5
# A flag steps by 1 / this. A z-score would turn a rare flag into a spike.
FLAG_SCALE = 1.5


class SoftClipScaler(Stored):
    """A log-like transform of skewed columns, then z-scores, then a soft clip.

    t = asinh((x − origin) / knee) where knee > 0, else x;  z = (t − centre) / scale;
    the result is z / √(1 + (z / limit)²), and 0 where x is missing. Arrays are (n_features,).
    """

    origin: Array
    knee: Array
    centre: Array
    scale: Array
    # Ordinary values pass almost unchanged, and a typing error counts as four deviations at most.
    limit: float = 4.0

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        shapes = {array.shape for array in (self.origin, self.knee, self.centre, self.scale)}
        require(len(shapes) == 1 and self.origin.ndim == 1, "the scaler's arrays")
        return self

    @classmethod
    def fit(cls, x: np.ndarray) -> Self:
        sample = x[spread_sample(len(x), SAMPLE_ROWS)].astype(float)
        fitted = np.array([_fit_column(column[np.isfinite(column)]) for column in sample.T])
        origin, knee, centre, scale = fitted.reshape(-1, 4).T.copy()
        return cls(origin=origin, knee=knee, centre=centre, scale=scale)

    def transform(self, x: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        return in_blocks(lambda rows: self._scaled(x[rows]).astype(dtype, copy=False), len(x))

    def _scaled(self, x: np.ndarray) -> np.ndarray:
        values = x.astype(float, order="C")
        skewed = self.knee > 0
        values[:, skewed] = np.arcsinh(
            (values[:, skewed] - self.origin[skewed]) / self.knee[skewed]
        )
        scores = (values - self.centre) / self.scale
        scores[~np.isfinite(scores)] = 0
        return scores / np.sqrt(1 + (scores / self.limit) ** 2)


def _fit_column(values: np.ndarray) -> tuple[float, float, float, float]:
    """The origin, knee, centre and scale of one column's known values."""
    if not len(values):
        return 0, 0, 0, 1
    values = np.sort(values)
    positions = (np.array([0.002, 0.05, 0.5, 0.95, 0.998]) * len(values)).astype(int)
    least, low, middle, high, most = values[positions]
    if ((values == values[0]) | (values == values[-1])).all():
        return 0, 0, values.mean(), FLAG_SCALE * (values[-1] - values[0]) or 1
    origin = knee = 0.0
    below, above = middle - low, high - middle
    if above > SKEW_RATIO * below:
        # From this origin the three quantiles are evenly spaced on a log scale.
        origin = low - below**2 / (above - below)
        # asinh is a log above its knee, which lies well under the data. A column that is mostly
        # one value, as zero often is, takes its knee from the tail instead.
        mostly_one_value = below < 0.05 * above
        knee = max(0.2 * (low - origin), 0.1 * above if mostly_one_value else 0.02 * below)
    values = np.clip(values, least, most) if least < most else values
    values = np.arcsinh((values - origin) / knee) if knee else values
    return origin, knee, values.mean(), values.std() or 1


def unit_free(centred_logs: np.ndarray) -> np.ndarray:
    """Without the last digits, which differ with the price's unit and which trees magnify."""
    return centred_logs.round(7)
