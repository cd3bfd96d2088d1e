"""The models that `init` writes, sized to the table."""

from typing import Any

TINY_ROWS = 1_000
SMALL_ROWS = 5_000
# Up to here, 1,000 centres serve a kernel model as well as 2,000, in a third of the time.
FEW_CENTRES_ROWS = 12_000
LARGE_ROWS = 60_000
# A network has learned what it can once it has been shown about this many rows.
NETWORK_ROWS_SEEN = 3_000_000
MANY_CELLS = 1_500_000
REMARKS = {
    "boosted": "boosted trees, on the squared loss",
    "boosted_linear": "boosted trees on a linear model's residual",
    "kernel": "similar homes get similar prices",
    "kernel_linear": "similar homes get similar corrections to a linear model",
    "forest": "the mean of many trees",
    "network": "a small neural network on a linear model's residual",
}


def portfolio(rows: int, columns: int) -> dict[str, dict[str, Any]]:
    """Unlike models make unlike errors, which a blend then cancels.

    Their losses differ too, so that cross-validation decides how much each loss counts.
    """
    small, large = rows < SMALL_ROWS, rows > LARGE_ROWS
    # Boosting's time goes with the cells, the made columns' included; larger steps hold it down.
    many_cells = rows * (columns + 25) > MANY_CELLS
    trees = {
        "kind": "xgboost",
        "loss": "huber",
        "learning_rate": 0.03 if small else 0.12 if large else 0.08 if many_cells else 0.045,
        "max_depth": 4 if small else 7,
        "min_child_weight": 3 if small else 50 if large else 8,
        "subsample": 0.7 if small else 0.8,
        "colsample_bytree": 1.0 if small else 0.6,
        "colsample_bynode": 0.25,
        "reg_lambda": 5 if small else 30,
        "max_bin": 64 if small else 128,
        "n_estimators": 300 if large else 500 if many_cells else 1_000,
        "early_stopping_rounds": 20 if large else 50,
    }
    models: dict[str, dict[str, Any]] = {
        "boosted": trees | {"loss": "auto"},
        "boosted_linear": trees
        | {"max_depth": 4 if small else 7 if large else 6, "start": "linear", "target": "log"},
        "kernel": {
            "kind": "kernel",
            "length": 4 if small else 2,
            "alpha": 0.015 if small else 0.03,
        }
        # The search doubles this model's time, which only small tables do not notice.
        | ({"search": {"loss": ["huber", "squared"]}} if small else {"loss": "huber"}),
        "kernel_linear": {
            "kind": "kernel",
            "loss": "huber",
            "start": "linear",
            "length": 1.4,
            "alpha": 0.1,
        },
        "forest": {
            "kind": "random_forest",
            "n_estimators": 80,
            "max_features": 0.3,
            "min_samples_leaf": 3,
        },
        "network": {
            "kind": "network",
            "loss": "huber",
            "start": "linear",
            "epochs": min(max(NETWORK_ROWS_SEEN // rows, 3), 10) if large else 25,
            "batch_size": 1_024 if large else 256,
        },
    }
    if SMALL_ROWS <= rows < FEW_CENTRES_ROWS:
        models["kernel"]["centres"] = 1_000
    # At each size, the others cost more time than they win back in error.
    kept = {"boosted_linear", "network"}
    if not large:
        kept |= {"kernel"} if rows < TINY_ROWS else set(models) if small else {"kernel", "boosted"}
    return {name: entry for name, entry in models.items() if name in kept}
