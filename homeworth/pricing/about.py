"""What a model file says of itself: how it was made, and how it did."""

from typing import Any, Self

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.frames import Frame
from homeworth.params import sections


class Measured(Stored):
    """How the estimates and the ranges did, on the test sales or else in cross-validation."""

    on_test: bool
    sales: int
    miss: float
    coverage: float

    @classmethod
    def of(cls, prices: np.ndarray, figures: pd.DataFrame, on_test: bool) -> Self:
        inside = (figures["low"] <= prices) & (prices <= figures["high"])
        miss = (figures["estimate"] / prices - 1).abs().median()
        return cls(on_test=on_test, sales=len(prices), miss=miss, coverage=inside.mean())


class About(Stored):
    # The version that trained the model.
    homeworth: str
    best: str
    metric: sections.Metric
    cv: dict[str, float | None]
    includes_test_sales: bool
    # A file of format 1 has neither.
    params: dict[str, Any] | None
    leaderboard: Frame | None
    # Files of formats 1 and 2 lack this.
    measured: Measured | None = None
