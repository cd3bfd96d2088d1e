"""Errors of estimates against prices, in the price's own units."""

import numpy as np

from homeworth.params.sections import Metric

# An estimate of zero or less has no log, so it counts as this share of the median price.
FLOOR_SHARE = 0.01


def floored(estimates: np.ndarray, prices: np.ndarray) -> np.ndarray:
    return np.where(estimates > 0, estimates, FLOOR_SHARE * np.median(prices))


def losses(metric: Metric, prices: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Each row's loss: ln²(estimate / price), the absolute error, or the squared error."""
    if metric == "rmsle":
        return np.log(floored(estimates, prices) / prices) ** 2
    return np.abs(estimates - prices) if metric == "mae" else (estimates - prices) ** 2


def error(metric: Metric, prices: np.ndarray, estimates: np.ndarray) -> float:
    mean = losses(metric, prices, estimates).mean()
    return float(mean if metric == "mae" else np.sqrt(mean))


def fold_errors(
    metric: Metric, prices: np.ndarray, estimates: np.ndarray, fold: np.ndarray
) -> np.ndarray:
    return np.array(
        [error(metric, prices[fold == each], estimates[fold == each]) for each in np.unique(fold)]
    )


def all_metrics(
    prices: np.ndarray, estimates: np.ndarray, fold: np.ndarray | None = None
) -> dict[str, float]:
    """With `fold`, the mean of each fold's figures. One that has no value is NaN."""
    fold = np.zeros(len(prices)) if fold is None else fold
    each = [
        _metrics(prices[fold == number], estimates[fold == number]) for number in np.unique(fold)
    ]
    means = {name: float(np.mean([figures[name] for figures in each])) for name in each[0]}
    return {**means, "goodness_of_fit": np.sqrt(means["r2"]) if means["r2"] >= 0 else np.nan}


def influences(
    metric: Metric, prices: np.ndarray, estimates: np.ndarray, fold: np.ndarray
) -> np.ndarray:
    """The influence function of the mean of the fold errors, (n,), by the delta method.

    A row's value is (g′(L) · (its loss − L) + E − mean E) / (rows in its fold · folds), where L is
    its fold's mean loss, E = g(L) that fold's error, and g the root for RMSE and RMSLE. The second
    term is all that is left where a fold is one group.
    """
    values, numbers = np.zeros(len(prices)), np.unique(fold)
    errors = fold_errors(metric, prices, estimates, fold)
    for number, own in zip(numbers, errors, strict=True):
        rows = fold == number
        loss = losses(metric, prices[rows], estimates[rows])
        slope = 1 if metric == "mae" else 0.5 / (own or 1)
        values[rows] = (
            (slope * (loss - loss.mean()) + own - errors.mean()) / len(loss) / len(numbers)
        )
    return values


def margin(influence: np.ndarray, group: np.ndarray, level: float = 0.95) -> float:
    """Half an interval: t · √(G / (G − 1) · Σ (a group's influence)²), for G groups.

    This is the cluster-robust standard error. One group gives no interval.
    """
    from scipy.special import stdtrit

    totals = np.bincount(np.unique(group, return_inverse=True)[1], influence)
    if len(totals) < 2:
        return np.nan
    variance = (totals**2).sum() * len(totals) / (len(totals) - 1)
    return float(stdtrit(len(totals) - 1, 0.5 + level / 2) * np.sqrt(variance))


def interval_score(prices: np.ndarray, low: np.ndarray, high: np.ndarray, level: float) -> float:
    """Winkler's score: the mean of the width + 2 · (how far the price is outside) / (1 − level)."""
    outside = np.maximum(low - prices, 0) + np.maximum(prices - high, 0)
    return float(np.mean(high - low + 2 * outside / (1 - level)))


def _metrics(prices: np.ndarray, estimates: np.ndarray) -> dict[str, float]:
    mse = float(np.mean((estimates - prices) ** 2))
    return {
        "rmse": np.sqrt(mse),
        "mae": error("mae", prices, estimates),
        "rmsle": error("rmsle", prices, estimates),
        "r2": 1 - mse / prices.var() if np.ptp(prices) else np.nan,
        "mdape": float(np.median(np.abs(estimates / prices - 1))),
        "mse": mse,
    }
