"""Running the real stages in this process, which is many times quicker than through DVC."""

from contextlib import chdir
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

import homeworth
from homeworth.files import read_json, read_parquet
from homeworth.params.file import TOP_LEVEL, Params
from homeworth.params.sections import Data, Split
from homeworth.reading.inference import Roles, infer_schema
from homeworth.reading.table import Table
from homeworth.sampling.ingestion import ingest
from homeworth.sampling.rows import Rows

ROOT = Path(__file__).parent.parent
STAGES = [
    "check",
    "ingest",
    "impute",
    "features",
    "encode",
    "split",
    "train",
    "blend",
    "refit",
    "evaluate",
    "report",
]
QUICK_MODELS = {
    "ridge": {"kind": "ridge", "alpha": "auto", "smooth": True},
    "forest": {"kind": "random_forest", "n_estimators": 8, "min_samples_leaf": 5},
    "boosted": {
        "kind": "xgboost",
        "start": "linear",
        "loss": "huber",
        "max_depth": 3,
        "learning_rate": 0.15,
        "early_stopping_rounds": 5,
    },
    "kernel": {"kind": "kernel", "centres": 200},
    "network": {"kind": "network", "start": "linear", "hidden": [16], "epochs": 5},
}


@dataclass
class Study:
    folder: Path
    params: Params

    def run(self, first="check", until="blend"):
        with chdir(self.folder):
            for stage in STAGES[STAGES.index(first) : STAGES.index(until) + 1]:
                for name in (
                    [[name] for name in self.params.model_names()] if stage == "train" else [[]]
                ):
                    import_module(f"stages.{stage}").main(self.params, *name)
        return self

    def json(self, path):
        return read_json(self.folder / path)

    def table(self, path):
        return (read_parquet if path.endswith(".parquet") else pd.read_csv)(self.folder / path)

    def out_of_fold(self, model):
        return self.table(f"models/trained/{model}/out_of_fold.parquet")

    def model(self, name="tested"):
        return homeworth.load(self.folder / f"models/{name}.homeworth")


def params_with(**sections):
    defaults = {name: {} for name in TOP_LEVEL} | {
        "seed": 42,
        "models": {"line": {"kind": "ridge"}},
    }
    return Params(defaults | sections)


def run_study(folder, sales, until="blend", **sections):
    """`sales` is a frame, or the path of a file."""
    folder.mkdir(exist_ok=True)
    if isinstance(sales, pd.DataFrame):
        sales.to_csv(folder / "sales.csv", index=False)
        sales = folder / "sales.csv"
    sections["data"] = {"path": str(sales), **sections.get("data", {})}
    return Study(folder, params_with(**sections)).run(until=until)


def ingested(frame, split=None, **data):
    return ingest(Table.of(frame), Data.parse(data, "data"), Split.parse(split, "split"), seed=42)


def typed(table, **settings):
    """The schema and the typed homes of a whole table, with no split."""
    data = Data.parse(settings, "data")
    schema, _ = infer_schema(table, Roles.find(table, data), data, np.arange(len(table)))
    return schema, schema.read(table)


def rows_of(frame, to_price=None, **data):
    """A frame's rows with their prices, and another's typed by the same schema."""
    schema, homes = typed(Table.of(frame), **data)
    sales = pd.DataFrame({"price": frame["price"].to_numpy(float), "unit": np.arange(len(frame))})
    rows = Rows.of(schema, homes.homes, sales)
    return (
        rows if to_price is None else (rows, Rows.of(schema, schema.read(Table.of(to_price)).homes))
    )
