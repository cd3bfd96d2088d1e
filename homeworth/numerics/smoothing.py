"""Reshaping columns for models that assume smoothness: no long tails, no wild values, no gaps."""

from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import in_blocks, spread_sample

SOFT_LIMIT = 4.0
SAMPLE_ROWS = 20_000


class Smoother(Stored):
    """The log of skewed columns, z-scores, and a soft clip."""

    # A skewed column's log starts from `origin`; other columns have a `knee` of zero.
    origin: Array
    knee: Array
    centre: Array
    spread: Array

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        shapes = {array.shape for array in (self.origin, self.knee, self.centre, self.spread)}
        require(len(shapes) == 1 and self.origin.ndim == 1, "the smoothing arrays")
        return self

    @classmethod
    def fit(cls, matrix: np.ndarray) -> Self:
        sample = matrix[spread_sample(len(matrix), SAMPLE_ROWS)].astype(float)
        shapes = np.array([_shape_of(column[np.isfinite(column)]) for column in sample.T])
        origin, knee, centre, spread = shapes.reshape(-1, 4).T.copy()
        return cls(origin=origin, knee=knee, centre=centre, spread=spread)

    def transform(self, matrix: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        return in_blocks(
            lambda rows: self._smoothed(matrix[rows]).astype(dtype, copy=False), len(matrix)
        )

    def _smoothed(self, matrix: np.ndarray) -> np.ndarray:
        values = matrix.astype(float, order="C")
        skewed = self.knee > 0
        values[:, skewed] = _log_like(values[:, skewed], self.origin[skewed], self.knee[skewed])
        scores = (values - self.centre) / self.spread
        scores[~np.isfinite(scores)] = 0
        return scores / np.sqrt(1 + (scores / SOFT_LIMIT) ** 2)


def _log_like(
    values: np.ndarray, origin: np.ndarray | float, knee: np.ndarray | float
) -> np.ndarray:
    """A log that carries on smoothly below its origin."""
    return np.arcsinh((values - origin) / knee)


def _shape_of(values: np.ndarray) -> tuple[float, float, float, float]:
    if not len(values):
        return 0, 0, 0, 1
    values = np.sort(values)
    least, low, middle, high, most = values[
        (np.array([0.002, 0.05, 0.5, 0.95, 0.998]) * len(values)).astype(int)
    ]
    if ((values == values[0]) | (values == values[-1])).all():
        # A flag gets a small step: a z-score would make a rare one a spike.
        return 0, 0, values.mean(), 1.5 * (values[-1] - values[0]) or 1
    origin = knee = 0.0
    below, above = middle - low, high - middle
    if above > 1.5 * below:
        # From this origin the three quantiles are evenly spaced on a log scale.
        origin = low - below**2 / (above - below)
        knee = max(0.2 * (low - origin), 0.1 * above if below < 0.05 * above else 0.02 * below)
    values = np.clip(values, least, most) if least < most else values
    values = _log_like(values, origin, knee) if knee else values
    return origin, knee, values.mean(), values.std() or 1
