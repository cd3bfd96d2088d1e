"""Kernel ridge regression with a Matérn kernel."""

from typing import Annotated

import numpy as np
from pydantic import Field

from homeworth.archive import Array, require
from homeworth.models.estimator import Fit, FlexibleEstimator, Task
from homeworth.models.linear import Plane, fit_baseline
from homeworth.models.predictor import Predictor
from homeworth.numerics.blocks import blocks, in_blocks, spread_sample
from homeworth.numerics.regression import robust_weights
from homeworth.params.section import Positive, key

BLOCK_ROWS = 1024


class KernelSum(Predictor):
    baseline: Plane
    # Each column's weight in distances, over the length scale.
    stretch: Array
    centres: Array
    weights: Array

    def predict(self, x: np.ndarray) -> np.ndarray:
        assert self.baseline.smoother
        smoother, centres = self.baseline.smoother, self.centres.astype(float)

        def predict_block(rows: slice) -> np.ndarray:
            smoothed = smoother.transform(x[rows])
            return (
                self.baseline.of_smoothed(smoothed)
                + _matern(smoothed * self.stretch, centres) @ self.weights
            )

        return in_blocks(predict_block, len(x), 256)

    def check(self, width: int) -> None:
        self.baseline.check(width)
        require(self.baseline.smoother and self.stretch.shape == (width,), "the kernel's columns")
        require(
            self.weights.ndim == 1 and self.centres.shape == (len(self.weights), width),
            "the kernel's centres",
        )


class Kernel(FlexibleEstimator):
    """Similar homes get similar prices; columns count by their importance."""

    centres: Annotated[int, Field(ge=1, le=10_000)] = key(
        2_000, "the sales that others are compared with; exact if that is all"
    )
    length: Positive = key(2.0, "how far likeness reaches, in usual distances between sales")
    alpha: Positive = key(0.1, "the penalty: higher is smoother")

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return KernelSum

    def fit(self, task: Task) -> Fit:
        loss = self.loss_for(task.metric)
        ridge, smoothed = fit_baseline(task.x, task.y, loss)
        trust = robust_weights(task.y - ridge.of_smoothed(smoothed), loss)
        baseline = ridge if self.start == "linear" else ridge.flattened(task.y)
        residuals = task.y - baseline.of_smoothed(smoothed)
        stretch = _relevance(smoothed, task.y, ridge) / self.length
        points = smoothed * stretch.astype(np.float32)
        if len(points) <= self.centres:
            centres, weights = points, self._exact(points, residuals, trust)
        else:
            centres = points[
                np.random.default_rng(task.seed).choice(len(points), self.centres, replace=False)
            ]
            weights = self._through_centres(points, centres, residuals, trust)
        predictor = KernelSum(baseline=baseline, stretch=stretch, centres=centres, weights=weights)
        return Fit(predictor, importances=stretch**2 / ((stretch**2).sum() or 1))

    def _exact(self, points: np.ndarray, residuals: np.ndarray, trust: np.ndarray) -> np.ndarray:
        matrix = _matern(points.astype(float), points.astype(float))
        matrix[np.diag_indices_from(matrix)] += self.alpha / trust
        return _solve(matrix, residuals)

    def _through_centres(
        self, points: np.ndarray, centres: np.ndarray, residuals: np.ndarray, trust: np.ndarray
    ) -> np.ndarray:
        """The Nyström method: memory depends on the centres, not on the rows."""
        roots = np.sqrt(trust).astype(np.float32)
        matrix = self.alpha * _matern(centres.astype(float), centres.astype(float))
        right = np.zeros(len(centres))
        # Sums of centred values keep their digits in 32 bits; the centre is added back exactly.
        usual = _matern(points[spread_sample(len(points), BLOCK_ROWS)], centres).mean(axis=0)
        totals = np.zeros(len(centres))
        for rows in blocks(len(points), 4 * BLOCK_ROWS):
            block = _matern(points[rows], centres)
            block -= usual
            block *= roots[rows, None]
            matrix += block.T @ block
            totals += roots[rows] @ block
            right += (roots[rows] * residuals[rows]).astype(np.float32) @ block
        usual = usual.astype(float)
        across = np.outer(usual, totals + 0.5 * (roots.astype(float) ** 2).sum() * usual)
        matrix += across
        matrix += across.T
        return _solve(matrix, right + usual * (roots**2 * residuals).sum())


def _solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    from scipy.linalg import cho_factor, cho_solve

    jitter = 1e-8 * matrix.diagonal().mean()
    while True:
        matrix[np.diag_indices_from(matrix)] += jitter
        try:
            return cho_solve(cho_factor(matrix), right)
        except np.linalg.LinAlgError:
            # Repeated centres make the matrix singular to rounding.
            jitter *= 10


def _relevance(smoothed: np.ndarray, y: np.ndarray, baseline: Plane) -> np.ndarray:
    """Column weights under which the usual distance between two sales is one."""
    sample = spread_sample(len(y), 20_000)
    x, y = smoothed[sample].astype(float), y[sample] - y[sample].mean()
    spread = x.std(axis=0)
    alone = np.abs(y @ x) / (len(y) * np.maximum(spread, 1e-9))
    beside_others = np.abs(baseline.coefficients) * spread
    weights = np.sqrt(alone / (alone.sum() or 1) + beside_others / (beside_others.sum() or 1))
    return weights / (np.sqrt(2 * ((weights * spread) ** 2).sum()) or 1)


def _matern(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distance = first @ (-6 * second.T)
    distance += 3 * (first**2).sum(axis=1)[:, None]
    distance += 3 * (second**2).sum(axis=1)
    np.sqrt(np.maximum(distance, 0, out=distance), out=distance)
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    return distance
