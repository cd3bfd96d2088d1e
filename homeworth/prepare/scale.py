"""Putting numbers on one scale, in the 32-bit floats that models work in."""

from typing import Self

import numpy as np

from homeworth.archive import Stored
from homeworth.params.sections import Encode
from homeworth.sampling.rows import Rows

_ZERO_OR_ONE = ("flag", "one_hot", "auto_one_hot")
# Squares of larger values would overflow 32-bit floats.
_LARGEST_SCORE = 1e15


class ColumnScaler(Stored):
    """(x − centre) / scale: the mean and standard deviation, or the median and the IQR."""

    centre: float
    scale: float
    # What replaces a missing value; null keeps it, for the models that take them.
    fill: float | None

    @classmethod
    def fit(cls, values: np.ndarray, settings: Encode, nullable: bool) -> Self:
        finite = np.isfinite(values)
        known = values[finite] if finite.any() else np.zeros(1)
        median = float(np.median(known))
        filled = known if nullable else np.where(finite, values, median)
        centre, scale = 0.0, 1.0
        if settings.scale == "standard":
            centre, scale = filled.mean(), filled.std()
        elif settings.scale == "robust":
            centre, scale = median, np.ptp(np.quantile(filled, [0.25, 0.75]))
        # Rounding leaves a constant column with a tiny spread, which must not be blown up.
        scale = scale if scale > 1e-12 * abs(centre) else 1.0
        return cls(centre=centre, scale=scale, fill=None if nullable else median)

    def transform(self, values: np.ndarray) -> np.ndarray:
        values = np.where(np.isfinite(values), values, np.nan if self.fill is None else self.fill)
        scores = (values - self.centre) / self.scale
        return np.minimum(np.maximum(scores, -_LARGEST_SCORE), _LARGEST_SCORE).astype(np.float32)


class Scaler(Stored):
    columns: dict[str, ColumnScaler]

    @classmethod
    def fit(cls, rows: Rows, settings: Encode) -> Self:
        return cls(
            columns={
                name: ColumnScaler.fit(rows.columns[name], settings, nullable=tag == "nullable")
                for name, tag in rows.tags.items()
                if tag not in _ZERO_OR_ONE
            }
        )

    def transform(self, rows: Rows) -> Rows:
        scaled = {name: each.transform(rows.columns[name]) for name, each in self.columns.items()}
        return Rows(rows.columns | scaled, rows.tags, rows.meta)
