"""Least squares from sums of products, and the weights that make it robust."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from homeworth.numerics.blocks import blocks, spread_sample

Loss = Literal["squared", "huber", "absolute"]
# Where each loss turns from a parabola to a line, in median absolute residuals.
_TURNING_POINTS = {"huber": 4.0, "absolute": 0.5}


@dataclass(frozen=True)
class Moments:
    """XᵀWX, XᵀWy and yᵀWy: all that a linear fit needs to know of its rows."""

    xx: np.ndarray
    xy: np.ndarray
    yy: float
    count: float

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None = None,
        centre: np.ndarray | float = 0.0,
    ) -> "Moments":
        roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
        xx, xy = np.zeros((x.shape[1],) * 2), np.zeros(x.shape[1])
        for rows in blocks(len(y)):
            block = (x[rows].astype(float) - centre) * roots[rows, None]
            xx += block.T @ block
            xy += block.T @ (y[rows] * roots[rows])
        return cls(xx, xy, float(((y * roots) ** 2).sum()), len(y))

    def __sub__(self, part: "Moments") -> "Moments":
        return Moments(
            self.xx - part.xx, self.xy - part.xy, self.yy - part.yy, self.count - part.count
        )

    def solve(self, penalty: float) -> np.ndarray:
        """Ridge coefficients. XᵀX may be singular: directions that no row spans get none."""
        matrix = self.xx + penalty * np.eye(len(self.xy))
        scale = np.sqrt(np.diag(matrix))
        scale[scale <= 1e-12 * scale.max(initial=0)] = np.inf
        values, vectors = np.linalg.eigh(matrix / np.outer(scale, scale))
        # The cut-off is above the noise of 32-bit inputs.
        spanned = values > 1e-11 * values.max(initial=0)
        vectors = vectors[:, spanned]
        return vectors @ (vectors.T @ (self.xy / scale) / values[spanned]) / scale

    def best_penalty(self) -> float:
        """The ridge penalty with the lowest generalised cross-validation error."""
        values, vectors = np.linalg.eigh(self.xx)
        values, along = np.maximum(values, 0), (vectors.T @ self.xy) ** 2
        penalties = np.logspace(-1, 4, 21)[:, None]
        explained = (along * (values + 2 * penalties) / (values + penalties) ** 2).sum(axis=1)
        # Counting each degree of freedom 1.4 times cures GCV's habit of overfitting.
        freedom = self.count - 1 - 1.4 * (values / (values + penalties)).sum(axis=1)
        errors = np.maximum(self.yy - explained, 0) / np.maximum(freedom, 1e-9) ** 2
        return float(
            penalties[
                np.where(freedom > 0, errors, np.inf).argmin() if (freedom > 0).any() else -1, 0
            ]
        )


def turning_point(residuals: np.ndarray, loss: Loss) -> float:
    if loss == "squared":
        return np.inf
    sizes = np.abs(residuals[spread_sample(len(residuals), 2_000)])
    return _TURNING_POINTS[loss] * float(np.median(sizes) or sizes.mean() or 1)


def robust_weights(residuals: np.ndarray, loss: Loss) -> np.ndarray:
    """Weights under which least squares takes one step towards minimising `loss`."""
    return 1 / np.maximum(np.abs(residuals) / turning_point(residuals, loss), 1)


def rowwise_dot(matrix: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """matrix @ coefficients, with digits that do not depend on the other rows."""
    return np.concatenate(
        [
            (np.ascontiguousarray(matrix[rows], dtype=float) * coefficients).sum(axis=1)
            for rows in blocks(len(matrix))
        ]
    )
