"""The categories that a column had in training."""

from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.tables.text import category_key

UNKNOWN = -1
# Every fold and every step asks for the keys of the same names.
_key = lru_cache(maxsize=1 << 18)(category_key)


class Categories(Stored):
    names: list[str]

    @classmethod
    def seen_in(cls, values: pd.Categorical, min_count: int = 1) -> Self:
        counts = np.bincount(values.codes[values.codes >= 0], minlength=len(values.categories))
        return cls(names=sorted(values.categories[counts >= min_count].tolist(), key=_key))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _codes_by_key(self) -> dict[str, int]:
        return {_key(name): code for code, name in enumerate(self.names)}

    def code_of(self, name: str) -> int:
        return self._codes_by_key.get(_key(name), UNKNOWN)

    def codes(self, values: pd.Categorical) -> np.ndarray:
        """Each row's position among the categories; UNKNOWN for a missing or a new value."""
        known = [self.code_of(name) for name in values.categories.tolist()]
        return np.array([*known, UNKNOWN])[values.codes]
