"""Kernel ridge regression with a Matérn kernel."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from homeworth.archive import Array, require
from homeworth.libraries import import_in_turn
from homeworth.models.estimator import Fit, FlexibleEstimator, Task
from homeworth.models.linear import ResidualPredictor, Start
from homeworth.models.predictor import Predictor
from homeworth.numerics.blocks import blocks, spread_sample
from homeworth.numerics.regression import robust_weights
from homeworth.params.section import Positive, key


class KernelModel(ResidualPredictor):
    """f(x) = Σ dual_coefficients[j] · k(x ∘ feature_weights, centres[j])."""

    feature_weights: Array
    centres: Array
    dual_coefficients: Array

    @cached_property
    def _precise_centres(self) -> np.ndarray:
        return self.centres.astype(float)

    def correction(self, scaled: np.ndarray) -> np.ndarray:
        return matern(scaled * self.feature_weights, self._precise_centres) @ self.dual_coefficients

    def check(self, width: int) -> None:
        super().check(width)
        require(self.feature_weights.shape == (width,), "the kernel's columns")
        require(
            self.centres.shape == (*self.dual_coefficients.shape, width), "the kernel's centres"
        )
        require(self.dual_coefficients.ndim == 1, "the kernel's centres")


class Kernel(FlexibleEstimator):
    """Similar homes get similar prices; columns count by their importance."""

    centres: Annotated[int, Field(ge=1, le=10_000)] = key(
        2_000, "how many sales the others are compared with; more is slower and more exact"
    )
    length: Positive = key(2.0, "how far similarity reaches, in usual distances between sales")
    alpha: Positive = key(0.1, "the penalty: higher is smoother")

    @classmethod
    def predictor_type(cls) -> type[Predictor]:
        return KernelModel

    def fit(self, task: Task) -> Fit:
        loss = self.loss_for(task.metric)
        start = Start.fit(task, self, loss)
        weights = robust_weights(start.ridge_residuals, loss)
        relevance = _relevance(start.scaled, task.y, start.ridge.coefficients) / self.length
        points = start.scaled * relevance.astype(np.float32)
        if len(points) <= self.centres:
            centres, dual = points, self._exact(points, start.residuals, weights)
        else:
            random = np.random.default_rng(task.seed)
            centres = points[random.choice(len(points), self.centres, replace=False)]
            dual = self._nystroem(points, centres, start.residuals, weights)
        model = KernelModel(
            baseline=start.baseline,
            feature_weights=relevance,
            centres=centres,
            dual_coefficients=dual,
        )
        return Fit(model, importances=relevance**2 / ((relevance**2).sum() or 1))

    def _exact(self, points: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Solve (K + α W⁻¹) a = y."""
        matrix = matern(points.astype(float), points.astype(float))
        matrix[np.diag_indices_from(matrix)] += self.alpha / weights
        return _solve(matrix, y)

    def _nystroem(
        self, points: np.ndarray, centres: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The Nyström method: solve (Kₘₙ W Kₙₘ + α Kₘₘ) a = Kₘₙ W y, in memory of m² for n rows."""
        roots = np.sqrt(weights).astype(np.float32)
        matrix = self.alpha * matern(centres.astype(float), centres.astype(float))
        right, totals = np.zeros(len(centres)), np.zeros(len(centres))
        # Sums of centred values keep their digits in 32 bits; the mean is added back exactly.
        mean = matern(points[spread_sample(len(points), 1_024)], centres).mean(axis=0)
        for rows in blocks(len(points)):
            block = matern(points[rows], centres)
            block -= mean
            block *= roots[rows, None]
            matrix += block.T @ block
            totals += roots[rows] @ block
            right += (roots[rows] * y[rows]).astype(np.float32) @ block
        mean = mean.astype(float)
        across = np.outer(mean, totals + 0.5 * (roots.astype(float) ** 2).sum() * mean)
        matrix += across
        matrix += across.T
        return _solve(matrix, right + mean * (roots**2 * y).sum())


def matern(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Matérn 3/2 kernel of (n, p) against (m, p): (1 + √3 d) exp(−√3 d), as (n, m)."""
    distance = (-6 * first) @ second.T
    distance += 3 * np.einsum("ij,ij->i", first, first)[:, None]
    distance += 3 * np.einsum("ij,ij->i", second, second)
    np.sqrt(np.maximum(distance, 0, out=distance), out=distance)
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    return distance


def _solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By Cholesky factors, with as little jitter on the diagonal as will do."""
    linalg = import_in_turn("scipy.linalg")
    jitter = 1e-8 * matrix.diagonal().mean()
    while True:
        matrix[np.diag_indices_from(matrix)] += jitter
        try:
            return linalg.cho_solve(linalg.cho_factor(matrix), right)
        except np.linalg.LinAlgError:
            # Repeated centres make the matrix singular to rounding.
            jitter *= 10


def _relevance(scaled: np.ndarray, y: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Feature weights, (p,), under which the usual distance between two sales is one.

    A weight's square is the feature's share of the covariances with y, plus its share of the
    ridge model's standardised coefficients.
    """
    sample = spread_sample(len(y), 20_000)
    x, y = scaled[sample].astype(float), y[sample] - y[sample].mean()
    deviation = x.std(axis=0)
    alone = np.abs(y @ x) / (len(y) * np.maximum(deviation, 1e-9))
    beside_others = np.abs(coefficients) * deviation
    weights = np.sqrt(alone / (alone.sum() or 1) + beside_others / (beside_others.sum() or 1))
    return weights / (np.sqrt(2 * ((weights * deviation) ** 2).sum()) or 1)
