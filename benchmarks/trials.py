"""Twenty trials over ranges against a grid of twenty over the same ranges, for boosted trees."""

import argparse
from typing import Any

import pandas as pd

import homeworth
from benchmarks.accuracy import Task
from homeworth.numerics.metrics import error

TREES = {"kind": "xgboost", "learning_rate": 0.1, "subsample": 0.8, "early_stopping_rounds": 30}
GRID = {"max_depth": [3, 4, 5, 6, 8], "min_child_weight": [1, 30], "colsample_bynode": [0.1, 1.0]}
RANGES = {
    "max_depth": {"min": 3, "max": 8},
    "min_child_weight": {"min": 1, "max": 30, "log": True},
    "colsample_bynode": {"min": 0.1, "max": 1.0, "log": True},
}
SEARCHES: dict[str, dict[str, Any]] = {
    "grid": {"search": GRID},
    "trials": {"search": RANGES, "trials": 20},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Task.parse, metavar="FOLDER:TARGET:METRIC")
    for task in parser.parse_args().tasks:
        test = pd.read_csv(task.folder / "test.csv", keep_default_na=False)
        for name, search in SEARCHES.items():
            params = {
                "split": {"test_size": 0},
                "train": {"metric": task.metric},
                "models": {name: TREES | search},
            }
            model = homeworth.fit(task.folder / "train.csv", task.target, params, verbose=False)
            estimates = model.predict(test)["estimate"].to_numpy()
            tested = error(task.metric, test[task.target].to_numpy(float), estimates)
            validated = model.info["cv"][task.metric]
            print(f"{task.folder.name}, {name}: cv {validated:.5g}, test {tested:.5g}", flush=True)


if __name__ == "__main__":
    main()
