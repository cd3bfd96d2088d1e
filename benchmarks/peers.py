"""Fit one peer on a training file and price a test file.

This script runs in the peer's own environment, so it imports nothing from homeworth.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

Peer = Callable[[pd.DataFrame, pd.Series, pd.DataFrame, str], Any]


def autogluon(
    homes: pd.DataFrame, prices: pd.Series, to_price: pd.DataFrame, loss: str, **preset: Any
) -> Any:
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(
            label=prices.name, problem_type="regression", eval_metric=loss, path=folder
        )
        return predictor.fit(homes.join(prices), **preset).predict(to_price)


def flaml(homes: pd.DataFrame, prices: pd.Series, to_price: pd.DataFrame, loss: str) -> Any:
    from flaml import AutoML

    search = AutoML()
    search.fit(homes, prices, task="regression", metric=loss, time_budget=60, seed=0, verbose=1)
    return search.predict(to_price)


def skrub(homes: pd.DataFrame, prices: pd.Series, to_price: pd.DataFrame, loss: str) -> Any:
    from skrub import tabular_pipeline

    return tabular_pipeline("regressor").fit(homes, prices).predict(to_price)


PEERS: dict[str, Peer] = {
    "autogluon-best": partial(
        autogluon, presets="best_quality", time_limit=600, dynamic_stacking=False
    ),
    "autogluon-default": autogluon,
    "flaml": flaml,
    "skrub": skrub,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    for name in ("train", "to_price", "target", "metric", "output"):
        parser.add_argument(name)
    arguments = parser.parse_args()

    homes = pd.read_csv(arguments.train)
    prices = homes.pop(arguments.target)
    on_logs = arguments.metric == "rmsle"
    estimates = PEERS[arguments.peer](
        homes,
        np.log(prices) if on_logs else prices,
        pd.read_csv(arguments.to_price),
        "mae" if arguments.metric == "mae" else "rmse",
    )
    estimates = np.exp(estimates) if on_logs else estimates
    pd.DataFrame({"estimate": np.asarray(estimates)}).to_csv(arguments.output, index=False)


if __name__ == "__main__":
    main()
