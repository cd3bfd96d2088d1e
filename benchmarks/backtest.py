"""Backtests of the whole model: fit on the sales before an origin, and price those after it.

Each is compared with holding the last level, which is the same model asked as of the origin.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import homeworth
from benchmarks.accuracy import Task
from homeworth.tables.dates import DAYS_PER_YEAR, as_days
from homeworth.tables.table import Table

# The origins lie evenly between these shares of the sales, in order of date.
FIRST_SHARE, LAST_SHARE, N_ORIGINS = 0.3, 0.85, 6
HORIZON_YEARS = 3


def backtest(task: Task) -> Iterator[pd.DataFrame]:
    """For each origin, a row for each later sale. Only train.csv is read."""
    sales = pd.read_csv(task.folder / "train.csv", dtype=str)
    first_look = {"models": {"line": {"kind": "ridge"}}, "split": {"test_size": 0, "folds": 1}}
    model = homeworth.fit(sales, task.target, first_look, verbose=False)
    date = model.sales.columns.date
    assert date, f"{task.folder} has no dates"
    days = as_days(model.read(Table.of(sales))[0].homes[date.name])
    # What the rules that need no model leave out is no sale, at any origin.
    ruled_out = model.review.loc[model.review["estimate"].isna(), "line"].to_numpy()
    is_sale = ~np.isin(Table.of(sales).sources["line"], ruled_out)
    for origin in np.nanquantile(days, np.linspace(FIRST_SHARE, LAST_SHARE, N_ORIGINS)):
        params = {"split": {"test_size": 0}, "train": {"metric": task.metric}}
        model = homeworth.fit(sales[days <= origin], task.target, params, verbose=False)
        years = (days - origin) / DAYS_PER_YEAR
        is_later = (years > 0) & (years <= HORIZON_YEARS) & is_sale
        later, as_of = sales[is_later], pd.to_datetime(origin, unit="D").date()
        prices, priced = later[task.target].astype(float), model.predict(later)
        figures = {
            "origin": str(as_of),
            "year": np.ceil(years[is_later]).astype(int),
            "carried": np.log(priced["estimate"] / prices) ** 2,
            "held": np.log(model.predict(later, as_of=as_of)["estimate"] / prices) ** 2,
            "coverage": prices.between(priced["low"], priced["high"]),
        }
        yield pd.DataFrame(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Task.parse, metavar="FOLDER:TARGET:METRIC")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "results")
    arguments = parser.parse_args()

    path = arguments.output / "backtest.csv"
    for task in arguments.tasks:
        groups = pd.concat(backtest(task)).groupby(["origin", "year"])
        lines = groups.mean().assign(sales=groups.size()).reset_index()
        lines[["carried", "held"]] **= 0.5
        lines.insert(0, "table", task.folder.name)
        print(lines.round(4).to_string(index=False), flush=True)
        earlier = [pd.read_csv(path).query("table != @task.folder.name")] if path.exists() else []
        results = pd.concat([*earlier, lines.round(4)])
        results.to_csv(path, index=False)
    figures = ["carried", "held", "coverage"]
    print(results.groupby(["table", "year"])[figures].mean().round(4).to_string())
    print(results.groupby("year")[figures].mean().round(4).to_string())


if __name__ == "__main__":
    main()
