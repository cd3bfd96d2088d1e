"""Time every stage and command on made-up markets of growing size, with the defaults of `init`.

Each market's results are saved as they arrive, and replace earlier ones for that market.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from timeit import repeat

import numpy as np
import pandas as pd

import homeworth
from benchmarks.market import made_up_market
from benchmarks.measure import PROGRAMS, Cost, edit_params, measure
from benchmarks.town import made_up_descriptions
from homeworth.files import read_json
from homeworth.params.file import Params

# Rows, extra columns and districts; fourteen extra columns make twenty-five in all.
MARKETS = {
    "300": (300, 14, 25),
    "10k": (10_000, 14, 25),
    "100k": (100_000, 14, 25),
    "1m": (1_000_000, 14, 25),
    "1m-described": (1_000_000, 14, 25),
    "wide": (20_000, 489, 25),
    "many-labels": (20_000, 14, 50_176),
}
IN_DETAIL, MAX_ROWS_TO_FIT = ("10k", "1m"), 100_000
PREPARING = ("ingest", "explore", "impute", "features", "encode", "split")
FINISHING = ("blend", "refit", "evaluate", "report")


def measure_market(name: str, scratch: Path, log: Path) -> Iterator[tuple[str, Cost | float]]:
    rows, extra_columns, districts = MARKETS[name]
    market = made_up_market(rows, extra_columns=extra_columns, districts=districts)
    if name.endswith("described"):
        market["remarks"], effects = made_up_descriptions(rows, np.random.default_rng(1), 60)
        market["price"] = (market["price"] * np.exp(effects)).round(-1)
    market.to_csv(scratch / "sales.csv", index=False)
    one = market.head(1).copy()
    one.to_csv(scratch / "one.csv", index=False)
    del market
    study = scratch / "study"

    def run(program: str, *arguments: str) -> Cost:
        return measure([PROGRAMS / program, *arguments], study if study.exists() else scratch, log)

    yield "init", run("homeworth", "init", "study", "--data", "sales.csv", "--target", "price")
    # Declared, or a category with more values than sales would be set aside as free text.
    edit_params(study, "data", "categories", ["district"])
    yield "dvc repro", run("dvc", "repro")
    yield "test rmsle", read_json(study / "metrics/summary.json")["test"]["rmsle"]
    yield "disk megabytes", round(sum(path.stat().st_size for path in study.rglob("*")) / 1e6)
    for command in (["add", "--all"], ["commit", "--message", "Run the study"]):
        measure(["git", *command], study, log)
    yield "compare", run("homeworth", "compare")
    if name in IN_DETAIL:
        models = Params.read(study / "params.yaml").model_names()
        for stage in (*PREPARING, *(f"train {each}" for each in models), *FINISHING):
            yield stage, run("python", "-m", *f"stages.{stage}".split())
    if rows <= MAX_ROWS_TO_FIT:
        yield "fit", run("python", "-c", "import homeworth; homeworth.fit('data/raw', 'price')")
    yield "predict all", run("homeworth", "predict", "../sales.csv", "-o", "../all.csv")
    yield "predict one", run("homeworth", "predict", "../one.csv", "-o", "../priced.csv")
    yield "explain", run("homeworth", "explain", "../one.csv", "--row", "1", "-o", "../one.html")
    yield "help", run("homeworth", "--help")
    model = homeworth.load(study / "models/model.homeworth")
    yield "one row, loaded", Cost(median(repeat(lambda: model.predict(one), number=1, repeat=21)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markets", nargs="+", choices=MARKETS, default=list(MARKETS))
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "results")
    arguments = parser.parse_args()

    path, logs = arguments.output / "scale.csv", arguments.output.resolve() / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    for name in arguments.markets:
        lines = []
        with tempfile.TemporaryDirectory() as scratch:
            for work, result in measure_market(name, Path(scratch), logs / f"scale-{name}.log"):
                figures = (
                    {
                        "seconds": round(result.seconds, 3),
                        "megabytes": round(result.megabytes) or None,
                    }
                    if isinstance(result, Cost)
                    else {"value": result}
                )
                lines.append({"market": name, "work": work, **figures})
                print(lines[-1], flush=True)
        earlier = [pd.read_csv(path).query("market != @name")] if path.exists() else []
        pd.concat([*earlier, pd.DataFrame(lines)]).to_csv(path, index=False)


if __name__ == "__main__":
    main()
