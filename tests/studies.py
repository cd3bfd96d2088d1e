"""Studies through the library, with settings as given rather than as `init` would decide them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.checks.eligibility import find_sales
from homeworth.checks.ingest import Ingested, account_of, ingest
from homeworth.checks.splitting import Cut
from homeworth.checks.typed_sales import type_sales
from homeworth.files import read_json
from homeworth.params.file import Params
from homeworth.params.sections import Data, Report
from homeworth.pricing.known_sales import KnownSales
from homeworth.reports.outputs import write_metrics, write_series
from homeworth.reports.pictures import write_pictures
from homeworth.reports.study_page import study_page
from homeworth.sales.folds import Sales
from homeworth.sales.identity import decide_identity, number_homes
from homeworth.sales.inference import infer_schema
from homeworth.sales.parcels import join_parcels
from homeworth.sales.roles import Roles
from homeworth.sales.sources import Sources, read_parcel_files
from homeworth.study import Study, run_study
from homeworth.tables.table import Table

ROOT = Path(__file__).parent.parent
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


@dataclass(frozen=True)
class Run(Study):
    ingested: Ingested
    params: Params

    @classmethod
    def of(cls, ingested, params):
        return cls(**vars(run_study(ingested, params)), ingested=ingested, params=params)

    def out_of_fold(self, model):
        estimates = self.selection.estimates[model]
        meta = self.ingested.splits.train.meta.loc[estimates.index]
        return meta[["fold", "price"]].assign(estimate=estimates)

    def fold_rmse(self, model):
        rows = self.out_of_fold(model)
        return ((rows["estimate"] - rows["price"]) ** 2).groupby(rows["fold"]).mean() ** 0.5

    def page(self):
        splits, account = self.ingested.splits, self.ingested.account
        return study_page(
            self.tested, self.evaluation, splits, account, self.params.section(Report)
        )

    def written_to(self, folder):
        write_metrics(self.evaluation, self.ingested.account.counts, folder / "metrics")
        results = [each.result for each in self.trained.values()]
        write_series(self.evaluation, results, folder / "plots")
        write_pictures(self.evaluation, self.tested, results, folder / "plots")
        return Outputs(folder)


@dataclass(frozen=True)
class Outputs:
    folder: Path

    def json(self, path):
        return read_json(self.folder / path)

    def table(self, path):
        return pd.read_csv(self.folder / path)


def params_with(**sections):
    return Params.partly_given({"models": {"line": {"kind": "ridge"}}} | sections)


def table_of(sales, data):
    """`sales` is a frame, or the path of a file."""
    if isinstance(sales, pd.DataFrame):
        return Table.of(sales, data)
    return Table.read(sales, data, [data.target])


def ingest_with(sales, params):
    params.check()
    data = params.section(Data)
    return ingest(Sources(table_of(sales, data), read_parcel_files(data)), params)


def study_of(sales, **sections):
    params = params_with(**sections)
    return Run.of(ingest_with(sales, params), params)


def ingested(sales, split=None, **settings):
    params = params_with(data=settings, split=split)
    data = params.section(Data)
    joined = join_parcels(table_of(sales, data), [], data)
    roles = Roles.find(joined.table, data)
    cut = Cut.of(joined.table, roles, find_sales(joined, roles, data), params)
    typed = type_sales(joined, roles, cut, params)
    return Ingested(
        typed.splits, typed.test_prices, account_of(joined.table, roles, cut, typed, params)
    )


def typed(table, **settings):
    """The schema and the typed homes of a whole table, with no split."""
    data = Data.parse(settings, "data")
    schema, _ = infer_schema(table, Roles.find(table, data), data, np.arange(len(table)))
    read = schema.read(table)
    return schema.model_copy(update={"identity": decide_identity(schema, read.homes)}), read


def rows_of(frame, to_price=None, **data):
    """A frame's rows with their prices, and another's typed by the same schema."""
    schema, read = typed(Table.of(frame), **data)
    meta = {
        "price": frame["price"].to_numpy(float),
        "group": np.arange(len(frame)),
        "home": number_homes(schema, read.homes),
    }
    sales = Sales(schema, read.homes, pd.DataFrame(meta))
    if to_price is None:
        return sales.rows()
    return sales.rows(), KnownSales.of(sales).rows_of(schema.read(Table.of(to_price)).homes)
