"""The models that `init` writes, sized to the table."""

from typing import Any

REMARKS = {
    "ridge": "a linear model: steady where sales are few",
    "boosted": "boosted trees",
    "boosted_linear": "boosted trees on a linear model's residual",
    "kernel": "similar homes get similar corrections",
    "network": "a small neural network",
}


def portfolio(rows: int, columns: int) -> dict[str, dict[str, Any]]:
    small, large = rows < 5_000, rows > 60_000
    trees = {
        "kind": "xgboost",
        "loss": "huber",
        "learning_rate": 0.03 if small else 0.1 if large else 0.05,
        "max_depth": 4 if small else 8 if large else 6,
        "min_child_weight": 3 if small else 30 if large else 10,
        "subsample": 0.7,
        "colsample_bynode": 0.25,
        "reg_lambda": 5,
        "max_bin": 64 if small else 128,
        "n_estimators": 1_000,
        "early_stopping_rounds": 50,
    }
    models: dict[str, dict[str, Any]] = {
        "ridge": {"kind": "ridge", "alpha": "auto", "smooth": True, "loss": "huber"},
        "boosted": trees,
        "boosted_linear": {**trees, "start": "linear", "target": "log"},
        "kernel": {"kind": "kernel", "loss": "huber"},
        "network": {"kind": "network", "loss": "huber"},
    }
    return models
