"""A published index of prices, such as a national one."""

from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require


class PublishedIndex(Stored):
    """Its log on rising days."""

    days: Array
    logs: Array

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        is_line = self.days.ndim == 1 and len(self.days)
        require(is_line and self.days.shape == self.logs.shape, "the index and its days")
        return self

    def at(self, days: np.ndarray) -> np.ndarray:
        return np.interp(days, self.days, self.logs)
