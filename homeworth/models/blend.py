"""A weighted mean of the models' estimates."""

from collections.abc import Mapping
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth.archive import Stored, require
from homeworth.numerics.metrics import FLOOR_SHARE
from homeworth.numerics.regression import robust_weights
from homeworth.params.sections import Metric

# The pull towards equal weights, in rows' worth of evidence: it matters only on small tables.
SHRINKAGE_ROWS = 50
# A lighter model is not worth its time and its place in the file.
MIN_WEIGHT = 0.02
Estimates: TypeAlias = pd.DataFrame | Mapping[str, np.ndarray]


class Blend(Stored):
    weights: dict[str, float]
    on_logs: bool
    # What stands in for an estimate of zero or less, which has no log.
    floor: float

    @model_validator(mode="after")
    def _has_weights(self) -> Self:
        require(self.weights and self.floor > 0, "the blend's weights")
        return self

    @classmethod
    def fit(cls, estimates: pd.DataFrame, prices: np.ndarray, metric: Metric) -> Self:
        """Stacking: non-negative weights that sum to one and minimise the metric's own loss."""
        floor, values = FLOOR_SHARE * float(np.median(prices)), estimates.to_numpy()
        if metric == "rmsle":
            errors = np.log(np.where(values > 0, values, floor) / prices[:, None])
        else:
            errors = values - prices[:, None]
        weights = _simplex_weights(errors)
        for _ in range(10 if metric == "mae" else 0):
            row_weights = robust_weights(errors @ weights, "absolute")
            weights = _simplex_weights(errors * np.sqrt(row_weights)[:, None])
        kept = weights >= min(MIN_WEIGHT, weights.max())
        shares = zip(estimates.columns[kept], weights[kept] / weights[kept].sum(), strict=True)
        return cls(weights=dict(shares), on_logs=metric == "rmsle", floor=floor)

    def of_one(self, name: str) -> Self:
        return type(self)(weights={name: 1.0}, on_logs=False, floor=self.floor)

    def logs(self, estimates: np.ndarray) -> np.ndarray:
        return np.log(np.where(estimates > 0, estimates, self.floor))

    def combine(self, estimates: Estimates) -> np.ndarray:
        terms = [(weight, np.asarray(estimates[name])) for name, weight in self.weights.items()]
        if self.on_logs:
            return np.exp(np.sum([weight * self.logs(values) for weight, values in terms], axis=0))
        return np.sum([weight * values for weight, values in terms], axis=0)

    def disagreement(self, estimates: Estimates) -> np.ndarray:
        """The standard deviation of the members' log estimates."""
        return np.std([self.logs(np.asarray(estimates[name])) for name in self.weights], axis=0)


def blend_out_of_fold(
    estimates: pd.DataFrame, prices: np.ndarray, fold: np.ndarray, metric: Metric
) -> np.ndarray:
    """Each fold's estimates, blended with weights that were fitted on the other folds."""
    blended = np.empty(len(prices))
    for own in (fold == number for number in np.unique(fold)):
        blended[own] = Blend.fit(estimates[~own], prices[~own], metric).combine(estimates[own])
    return blended


def _simplex_weights(errors: np.ndarray) -> np.ndarray:
    """The w ≥ 0 with Σw = 1 that minimises wᵀCw, where C = EᵀE / n for errors E (n, models)."""
    from scipy.optimize import nnls

    n_rows, n_models = errors.shape
    products = errors.T @ errors / n_rows
    products /= products.diagonal().min() or 1
    values, vectors = np.linalg.eigh(products + SHRINKAGE_ROWS / n_rows * np.eye(n_models))
    # Minimising wᵀCw + (Σw − 1)² and rescaling gives the minimum of wᵀCw with Σw = 1.
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    weights = nnls(np.vstack([root, np.ones(n_models)]), np.eye(n_models + 1)[-1])[0]
    return weights / weights.sum()
