"""A model of the price of lots: a curve for their size, and their place."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from homeworth.numerics.regression import huber_delta, robust_weights
from homeworth.preparation.features.nearby import point_tree, query
from homeworth.sales.rows import RowArrays

# Before any sale, a lot's price is taken to go with this power of its size, and with this power of
# the premium that homes fetch there: a building costs the same anywhere, so land has all of that.
USUAL_ELASTICITY, USUAL_LEVERAGE = 0.4, 1.5
# How many sales those expectations are worth; and that a place has no premium of its own.
PRIOR_SALES, AREA_SALES, NEAR_SALES = 3.0, 10.0, 1.0
SALES_PER_PIECE, MAX_PIECES = 60, 4
NEIGHBOURS, FOLDS = 6, 5
# A sale's weight halves in so many years.
HALF_LIFE = 6.0


@dataclass(frozen=True)
class Lots(RowArrays):
    log_size: np.ndarray
    # What homes fetch there, in logs.
    premium: np.ndarray
    points: np.ndarray
    # (lots, kinds of area)
    areas: np.ndarray


@dataclass(frozen=True)
class LotModel:
    knots: np.ndarray
    # The slope on each piece of the curve, then those of the premium and the age, and a constant.
    coefficients: np.ndarray
    area_effects: list[np.ndarray]
    # The sales, and what is left of their prices.
    points: np.ndarray
    residuals: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, sold: Lots, logs: np.ndarray, ages: np.ndarray) -> Self:
        """Huber's regression, in which no slope of the curve is below 0 or above 1."""
        from scipy.optimize import lsq_linear

        pieces = int(np.clip(len(logs) // SALES_PER_PIECE, 1, MAX_PIECES))
        knots = np.quantile(sold.log_size, np.arange(1, pieces) / pieces)
        x, recency = _design(sold, knots, ages), 0.5 ** ((ages - ages.min()) / HALF_LIFE)
        usual = np.array([*[USUAL_ELASTICITY] * pieces, USUAL_LEVERAGE, 0])
        prior = (
            np.sqrt(PRIOR_SALES)
            * np.eye(len(usual), x.shape[1])
            * np.append([0.5] * pieces, [0.3, 10, 0])
        )
        bounds = [0] * (pieces + 1) + [-np.inf] * 2, [1] * pieces + [np.inf] * 3
        residuals = logs - np.median(logs)
        for _ in range(5):
            roots = np.sqrt(recency * robust_weights(residuals, "huber"))
            rows = np.vstack([x * roots[:, None], prior])
            coefficients = lsq_linear(
                rows, np.append(logs * roots, prior[:, :-1] @ usual), bounds
            ).x
            residuals = logs - x @ coefficients
        limit = huber_delta(residuals, "huber")
        residuals, effects = residuals.clip(-1.5 * limit, 1.5 * limit), []
        for codes in sold.areas.T:
            sums, counts = np.bincount(codes, recency * residuals), np.bincount(codes, recency)
            effects.append(np.append(sums / (counts + AREA_SALES), 0))
            residuals = residuals - effects[-1][codes]
        known = np.isfinite(sold.points[:, 0])
        return cls(
            knots, coefficients, effects, sold.points[known], residuals[known], recency[known]
        )

    def logs(self, lots: Lots, ages: np.ndarray | float = 0.0) -> np.ndarray:
        found = _design(lots, self.knots, ages) @ self.coefficients
        for effects, codes in zip(self.area_effects, lots.areas.T, strict=True):
            found += effects[np.minimum(codes, len(effects) - 1)]
        if len(self.points) <= NEIGHBOURS:
            return found
        tree = point_tree(self.points)
        reach = np.median(query(tree, self.points, NEIGHBOURS).km[:, -2]) or 1
        near = query(tree, lots.points, NEIGHBOURS)
        weights = np.nan_to_num(np.exp(-near.km / reach)) * self.weights[near.sales]
        return found + (weights * self.residuals[near.sales]).sum(axis=1) / (
            weights.sum(axis=1) + NEAR_SALES
        )

    @classmethod
    def misses(cls, sold: Lots, logs: np.ndarray, ages: np.ndarray) -> np.ndarray:
        """Each log price less its value by a fit that left it out."""
        found, folds = np.empty(len(logs)), np.arange(len(logs)) % FOLDS
        for own in (folds == fold for fold in range(FOLDS)):
            model = cls.fit(sold.take(~own), logs[~own], ages[~own])
            found[own] = logs[own] - model.logs(sold.take(own), ages[own])
        return found


def _design(lots: Lots, knots: np.ndarray, ages: np.ndarray | float) -> np.ndarray:
    pieces = lots.log_size[:, None].clip([-np.inf, *knots], [*knots, np.inf])
    ones = np.ones(len(pieces))
    return np.column_stack([pieces, lots.premium, ages * ones, ones])
