"""Putting numbers on one scale, in the 32-bit floats that models work in."""

from functools import cached_property
from typing import Self

import numpy as np

from homeworth.archive import Stored
from homeworth.numerics.blocks import blocks
from homeworth.params.sections import Encode
from homeworth.sales.rows import Rows

_ZERO_OR_ONE = ("flag", "one_hot", "auto_one_hot")
# Squares of larger values would overflow 32-bit floats.
_LARGEST_SCORE = 1e15
_CELLS_AT_ONCE = 50_000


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

    @cached_property
    def _arrays(self) -> np.ndarray:
        """Every column's centre, scale and fill: (3, columns, 1)."""
        table = [(each.centre, each.scale, each.fill) for each in self.columns.values()]
        return np.array(table, dtype=float).reshape(-1, 3).T[:, :, None]

    def transform(self, rows: Rows) -> Rows:
        names, scaled = list(self.columns), dict[str, np.ndarray]()
        # Many columns at once where the rows are few, and one at a time where they are many.
        for some in blocks(len(names), _CELLS_AT_ONCE // (len(rows) + 1) + 1):
            (centre, scale, fill), values = self._arrays[:, some], rows.matrix(names[some]).T
            scores = (np.where(np.isfinite(values), values, fill) - centre) / scale
            scores = scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE).astype(np.float32)
            scaled |= dict(zip(names[some], scores, strict=True))
        return Rows(rows.columns | scaled, rows.tags, rows.meta)
