"""How much of the coordinates' worth made-up, block-wise parcel numbers recover.

A parcel's number is its district, its block and its lot. Districts and blocks are squares of the
map, and all three are numbered at random, so the order says no more than which ones homes share.
"""

import argparse

import numpy as np
import pandas as pd

import homeworth
from benchmarks.accuracy import Task
from homeworth.numerics.metrics import error

DISTRICT_KM, BLOCK_KM, KM_A_DEGREE = 1.6, 0.2, 111.2


def parcel_numbers(latitude: pd.Series, longitude: pd.Series) -> pd.Series:
    random, number = np.random.default_rng(0), pd.Series("", latitude.index)
    north = KM_A_DEGREE * latitude
    east = KM_A_DEGREE * longitude * np.cos(np.radians(latitude.mean()))
    for side in (DISTRICT_KM, BLOCK_KM, 1e-6):
        squares = north.groupby([north // side, east // side]).ngroup()
        shuffled = squares.map(pd.Series(random.permutation(squares.max() + 1)))
        number += shuffled.groupby(number).rank(method="dense").map("{:03.0f}-".format)
    return number.str.rstrip("-")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Task.parse, metavar="FOLDER:TARGET:METRIC")
    parser.add_argument("coordinates", nargs=2, help="the columns of latitude and longitude")
    parser.add_argument("--drop", nargs="*", default=[], help="the table's own ids")
    arguments = parser.parse_args()

    task, coordinates = arguments.task, arguments.coordinates
    files = {name: pd.read_csv(task.folder / f"{name}.csv") for name in ("train", "test")}
    sales = pd.concat(files).drop(columns=arguments.drop)
    neither = sales.drop(columns=coordinates)
    numbered = neither.assign(parcel=parcel_numbers(*(sales[name] for name in coordinates)))
    # Earlier sales are off, or the numbers would also be credited with telling which are resales.
    params = {
        "split": {"test_size": 0},
        "features": {"own_sales": False},
        "train": {"metric": task.metric},
    }
    errors = {}
    for name, table in {"coordinates": sales, "neither": neither, "numbers": numbered}.items():
        model = homeworth.fit(table.loc["train"], task.target, params, verbose=False)
        estimates = model.predict(table.loc["test"])["estimate"].to_numpy()
        errors[name] = error(task.metric, files["test"][task.target].to_numpy(), estimates)
        print(f"{name}: {errors[name]:.5g}", flush=True)
    share = (errors["neither"] - errors["numbers"]) / (errors["neither"] - errors["coordinates"])
    print(f"The numbers recover {share:.0%} of what the coordinates are worth.")


if __name__ == "__main__":
    main()
