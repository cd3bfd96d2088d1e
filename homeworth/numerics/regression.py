"""Least squares from the normal equations, and the weights that make it robust."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from homeworth.numerics.blocks import blocks, spread_sample

Loss = Literal["squared", "huber", "absolute"]
# Huber's δ, in median absolute residuals. Four is 2.7 deviations of normal noise, so only wild
# sales are discounted; a half makes the loss absolute in all but name, and keeps it smooth.
_HUBER_DELTAS = {"huber": 4.0, "absolute": 0.5}
# The ridge penalties tried: from next to none, to more than standardised columns ever need.
PENALTIES = np.logspace(-1, 4, 21)
# Plain generalised cross-validation undersmooths; counting each degree of freedom 1.4 times is
# the usual cure.
GCV_INFLATION = 1.4
# Chance reaches so many standard errors once in 30,000 tries.
SURE = 4.0
# Relative eigenvalues under this are the rounding noise of 32-bit inputs.
_RANK_TOLERANCE = 1e-11


@dataclass(frozen=True)
class NormalEquations:
    """XᵀWX (p, p), XᵀWy (p,), yᵀWy and n: all that a linear fit needs to know of its rows."""

    xx: np.ndarray
    xy: np.ndarray
    yy: float
    n_rows: float

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None = None,
        centre: np.ndarray | float = 0.0,
    ) -> "NormalEquations":
        """From x (n, p), less `centre`, and y (n,)."""
        roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
        xx, xy = np.zeros((x.shape[1],) * 2), np.zeros(x.shape[1])
        for rows in blocks(len(y)):
            block = (x[rows].astype(float) - centre) * roots[rows, None]
            xx += block.T @ block
            xy += block.T @ (y[rows] * roots[rows])
        return cls(xx, xy, float(((y * roots) ** 2).sum()), len(y))

    def __sub__(self, some: "NormalEquations") -> "NormalEquations":
        """The equations without some of their rows."""
        return NormalEquations(
            self.xx - some.xx, self.xy - some.xy, self.yy - some.yy, self.n_rows - some.n_rows
        )

    def solve(self, penalty: float) -> np.ndarray:
        """Ridge coefficients, (XᵀWX + λI)⁺ XᵀWy. Directions that no row spans get none."""
        matrix = self.xx + penalty * np.eye(len(self.xy))
        # With such a penalty every direction is spanned, and LU is ten times as quick.
        if penalty > _RANK_TOLERANCE * len(matrix) * np.diag(matrix).max(initial=0):
            return np.linalg.solve(matrix, self.xy)
        scale = np.sqrt(np.diag(matrix))
        scale[scale <= 1e-12 * scale.max(initial=0)] = np.inf
        values, vectors = np.linalg.eigh(matrix / np.outer(scale, scale))
        spanned = values > _RANK_TOLERANCE * values.max(initial=0)
        vectors = vectors[:, spanned]
        return vectors @ (vectors.T @ (self.xy / scale) / values[spanned]) / scale

    def best_penalty(self) -> float:
        """The ridge penalty λ by generalised cross-validation (GCV).

        It minimises RSS(λ) / (n − 1 − 1.4 df(λ))², where df(λ) = Σ d / (d + λ) over the
        eigenvalues d of XᵀWX.
        """
        values, vectors = np.linalg.eigh(self.xx)
        values, projections = np.maximum(values, 0), (vectors.T @ self.xy) ** 2
        shifted = values + PENALTIES[:, None]
        explained = (projections * (values + 2 * PENALTIES[:, None]) / shifted**2).sum(axis=1)
        spare = self.n_rows - 1 - GCV_INFLATION * (values / shifted).sum(axis=1)
        if not (spare > 0).any():
            return float(PENALTIES[-1])
        scores = np.maximum(self.yy - explained, 0) / np.maximum(spare, 1e-9) ** 2
        return float(PENALTIES[np.where(spare > 0, scores, np.inf).argmin()])


def huber_delta(residuals: np.ndarray, loss: Loss) -> float:
    """The size of residual at which the loss turns from a parabola into a line."""
    if loss == "squared":
        return np.inf
    sizes = np.abs(residuals[spread_sample(len(residuals), 2_000)])
    return _HUBER_DELTAS[loss] * float(np.median(sizes) or sizes.mean() or 1)


def robust_weights(residuals: np.ndarray, loss: Loss) -> np.ndarray:
    """The weights of iteratively reweighted least squares (IRLS): min(1, δ / |residual|)."""
    return 1 / np.maximum(np.abs(residuals) / huber_delta(residuals, loss), 1)


def rowwise_dot(matrix: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """matrix @ coefficients, with digits that do not depend on the other rows."""
    return np.concatenate(
        [
            (np.ascontiguousarray(matrix[rows], dtype=float) * coefficients).sum(axis=1)
            for rows in blocks(len(matrix))
        ]
    )


def likeness_along(residuals: np.ndarray) -> float:
    """How alike neighbours in a series are: its autocorrelation, in standard errors."""
    centred = residuals - np.median(residuals)
    limit = huber_delta(centred, "huber")
    centred = np.clip(centred, -limit, limit)
    centred -= centred.mean()
    products = centred[1:] * centred[:-1]
    return float(products.sum() / (np.sqrt(products @ products) or np.inf))
