"""The values that a category had in training."""

from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.reading.labels import label_key

UNSEEN = -1
_key = lru_cache(maxsize=1 << 18)(label_key)


class Levels(Stored):
    names: list[str]

    @classmethod
    def seen_in(cls, labels: pd.Categorical, at_least: int = 1) -> Self:
        counts = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.categories))
        return cls(names=sorted(labels.categories[counts >= at_least].tolist(), key=_key))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _codes_by_key(self) -> dict[str, int]:
        return {_key(name): code for code, name in enumerate(self.names)}

    def code_of(self, label: str) -> int:
        return self._codes_by_key.get(_key(label), UNSEEN)

    def codes(self, labels: pd.Categorical) -> np.ndarray:
        """Each row's place among the levels; UNSEEN for a gap or a new value."""
        known = [self.code_of(name) for name in labels.categories.tolist()]
        return np.array([*known, UNSEEN])[labels.codes]
