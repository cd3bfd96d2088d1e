"""What monotone columns and equity do on later sales, and how good the comparables are."""

import argparse

import numpy as np
import pandas as pd

import homeworth
from benchmarks.accuracy import Task
from homeworth.numerics.metrics import error

RISES, N_HOMES = (1.01, 1.1, 1.5), 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Task.parse, metavar="FOLDER:TARGET:METRIC")
    parser.add_argument("up", nargs="+", help="the columns in which more is never worth less")
    arguments = parser.parse_args()

    task, homes = arguments.task, pd.read_csv(arguments.task.folder / "test.csv")
    prices = homes.pop(task.target).to_numpy(float)
    plain = {"split": {"test_size": 0}, "features": {"own_sales": False}}
    fair = plain | {"train": {"monotone": {"up": arguments.up}}, "roll": {"equity": True}}
    for name, params in {"plain": plain, "monotone, with equity": fair}.items():
        model = homeworth.fit(task.folder / "train.csv", task.target, params, verbose=False)
        values = model.predict(homes)["estimate"]
        study = homeworth.ratio_study(values, prices).query("by == 'all'").set_index("statistic")
        falls = [
            (
                model.predict(homes.assign(**{column: rise * homes[column]}))["estimate"] < values
            ).mean()
            for column in arguments.up
            for rise in RISES
        ]
        print(
            f"{name}: RMSLE {error('rmsle', prices, values.to_numpy()):.4f}, "
            f"{study['value'][['median_ratio', 'cod', 'prd', 'prb']].round(3).to_dict()}; "
            f"at most {max(falls):.1%} of the values fall"
        )
    sample = homes.sample(N_HOMES, random_state=0)
    found = pd.concat(model.comparables(sample.iloc[[row]]) for row in range(N_HOMES))
    print(f"{np.mean(found['net_adjustment'].abs() < 0.25):.1%} of comparables need under 25% net")


if __name__ == "__main__":
    main()
