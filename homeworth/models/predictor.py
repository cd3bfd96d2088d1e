"""What a fit leaves behind: plain arrays that turn a matrix into predictions."""

import numpy as np

from homeworth.archive import Stored


class Predictor(Stored):
    def predict(self, x: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def check(self, width: int) -> None:
        """Raise ValueError unless the arrays fit each other and a matrix of this many columns."""
        raise NotImplementedError
