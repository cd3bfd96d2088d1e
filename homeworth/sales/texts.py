"""A column of descriptions that rows can be taken from without copying the text."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Texts:
    """Descriptions outweigh all other columns, and each fold and screen takes its own rows."""

    source: Any
    positions: np.ndarray

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: Any) -> "Texts":
        return Texts(self.source, self.positions[rows])

    @property
    def dtype(self) -> Any:
        return self.source.dtype

    def equals(self, other: "Texts") -> bool:
        return self.source is other.source and np.array_equal(self.positions, other.positions)

    def read(self) -> Any:
        # Arrow copies all of a chunked array to take from it, so cut it down first.
        first, last = (self.positions.min(), self.positions.max()) if len(self) else (0, 0)
        return self.source[first : last + 1][self.positions - first]
