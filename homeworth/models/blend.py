"""A weighted mean of the models, and the choice between it and the best single one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth.archive import Stored, require
from homeworth.numerics.regression import robust_weights
from homeworth.params.sections import Metric
from homeworth.scoring.metrics import FLOOR_SHARE, fold_errors

BLEND = "blend"
# The pull towards equal weights, in rows' worth of evidence: it matters only on small tables.
SHRINKAGE_ROWS = 50
SMALLEST_WEIGHT = 0.02


class Blend(Stored):
    weights: dict[str, float]
    on_logs: bool
    floor: float

    @model_validator(mode="after")
    def _has_weights(self) -> Self:
        require(self.weights and self.floor > 0, "the blend's weights")
        return self

    @classmethod
    def fit(cls, estimates: pd.DataFrame, prices: np.ndarray, metric: Metric) -> Self:
        """Non-negative weights that sum to one and minimise the metric's own loss."""
        floor, values = FLOOR_SHARE * float(np.median(prices)), estimates.to_numpy()
        if metric == "rmsle":
            misses = np.log(np.where(values > 0, values, floor) / prices[:, None])
        else:
            misses = values - prices[:, None]
        weights = _simplex_weights(misses)
        for _ in range(10 if metric == "mae" else 0):
            weights = _simplex_weights(
                misses * np.sqrt(robust_weights(misses @ weights, "absolute"))[:, None]
            )
        kept = weights >= min(SMALLEST_WEIGHT, weights.max())
        shares = dict(
            zip(estimates.columns[kept], weights[kept] / weights[kept].sum(), strict=True)
        )
        return cls(weights=shares, on_logs=metric == "rmsle", floor=floor)

    def of_one(self, name: str) -> Self:
        return type(self)(weights={name: 1.0}, on_logs=False, floor=self.floor)

    def logs(self, estimates: np.ndarray) -> np.ndarray:
        return np.log(np.where(estimates > 0, estimates, self.floor))

    def combine(self, estimates: pd.DataFrame | dict[str, np.ndarray]) -> np.ndarray:
        parts = [(weight, np.asarray(estimates[name])) for name, weight in self.weights.items()]
        if self.on_logs:
            return np.exp(np.sum([weight * self.logs(values) for weight, values in parts], axis=0))
        return np.sum([weight * values for weight, values in parts], axis=0)

    def disagreement(self, estimates: pd.DataFrame | dict[str, np.ndarray]) -> np.ndarray:
        return np.std([self.logs(np.asarray(estimates[name])) for name in self.weights], axis=0)


@dataclass(frozen=True)
class Contest:
    blend: Blend
    best: str
    # Every model's out-of-fold estimates, the blend's among them if there are several.
    estimates: pd.DataFrame

    @property
    def winner(self) -> Blend:
        return self.blend if self.best == BLEND else self.blend.of_one(self.best)


def hold_contest(
    estimates: pd.DataFrame, prices: np.ndarray, fold: np.ndarray, metric: Metric
) -> Contest:
    """Each fold is blended with weights fitted on the others. The lowest mean error wins."""
    blend, entrants = Blend.fit(estimates, prices, metric), estimates.copy()
    if len(estimates.columns) > 1:
        blended = np.empty(len(prices))
        for own in (fold == number for number in np.unique(fold)):
            blended[own] = Blend.fit(estimates[~own], prices[~own], metric).combine(estimates[own])
        entrants[BLEND] = blended
    errors = {
        name: fold_errors(metric, prices, values.to_numpy(), fold).mean()
        for name, values in entrants.items()
    }
    # Rounded, so that a blend that is one model does not beat that model by its last digit.
    return Contest(blend, min(errors, key=lambda name: float(f"{errors[name]:.10g}")), entrants)


def _simplex_weights(misses: np.ndarray) -> np.ndarray:
    from scipy.optimize import nnls

    count = misses.shape[1]
    products = misses.T @ misses / len(misses)
    products /= products.diagonal().min() or 1
    values, vectors = np.linalg.eigh(products + SHRINKAGE_ROWS / len(misses) * np.eye(count))
    # Minimising wᵀCw + (Σw − 1)² and rescaling gives the minimum of wᵀCw with Σw = 1.
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    weights = nnls(np.vstack([root, np.ones(count)]), np.eye(count + 1)[-1])[0]
    return weights / weights.sum()
