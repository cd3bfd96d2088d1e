"""How often `homeworth compare` calls a change real, on made-up markets with known effects."""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.market import made_up_market
from homeworth.checks.ingest import ingest
from homeworth.evaluation.comparison import Pair
from homeworth.evaluation.runs import Run
from homeworth.params.file import Params
from homeworth.planning.planner import make_plan
from homeworth.sales.sources import Sources
from homeworth.study import run_study
from homeworth.tables.table import Table

SIZES = (400, 1_200, 3_000)


def run(sales: pd.DataFrame, values: dict[str, Any]) -> Run:
    params = Params(values)
    ingested = ingest(Sources(Table.of(sales)), params)
    return Run.of("", run_study(ingested, params).selection, ingested.splits.train)


def verdicts(seed: int) -> Iterator[tuple[str, bool]]:
    """On one market, with what `init` writes; every other one has the boosted trees alone."""
    sales = made_up_market(SIZES[seed % len(SIZES)], seed)
    given = {"data": {"target": "price"}, "train": {"refit": False}}
    values = make_plan(Sources(Table.of(sales)), given).params.values
    trees = values["models"]["boosted_linear"]
    values["models"] = {"boosted_linear": trees} if seed % 2 else values["models"]
    reseeded = values["models"] | {"boosted_linear": trees | {"random_state": 1}}
    noise = np.random.default_rng([seed, 1]).normal(size=len(sales)).round(3)
    changes = {
        "another seed for one model": (sales, values | {"models": reseeded}),
        "a column of noise": (sales.assign(noise=noise), values),
        "a true effect dropped": (sales.drop(columns="pool"), values),
    }
    before = run(sales, values)
    for name, (table, settings) in changes.items():
        yield name, Pair.of(before, run(table, settings)).overall.is_real


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markets", type=int, default=30)
    lines = [dict(verdicts(seed)) for seed in range(parser.parse_args().markets)]
    print(f"Called real, of {len(lines)} markets:\n{pd.DataFrame(lines).sum().to_string()}")


if __name__ == "__main__":
    main()
