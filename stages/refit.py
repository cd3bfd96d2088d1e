"""Fit the winner's settings again on every sale, for the model that users price with."""

import shutil

import pandas as pd

from homeworth.files import read_parquet, written_whole
from homeworth.params.file import Params
from homeworth.params.sections import Encode, Features, Impute, Train
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    test_prices = read_parquet(paths.TEST_PRICES)
    if params.section(Train).refit and len(test_prices):
        refit(params, test_prices)
    else:
        with paths.TESTED_MODEL.open("rb") as tested, written_whole(paths.MODEL) as copy:
            shutil.copyfileobj(tested, copy)


def refit(params: Params, test_prices: pd.DataFrame) -> None:
    # Imported here, since a copy needs none of it.
    from homeworth.models.workers import open_workers
    from homeworth.prepare.preparation import fit_preparation
    from homeworth.sampling.rows import Rows
    from homeworth.valuation.assembly import refitted_model
    from homeworth.valuation.model import Model
    from homeworth.valuation.sales import KnownSales, stacked

    tested = Model.open(paths.TESTED_MODEL)
    schema = tested.sales.columns
    homes = stacked(read_parquet(paths.TRAINING_HOMES), read_parquet(paths.TEST_HOMES))
    sales = pd.concat(
        [read_parquet(paths.TRAINING_SALES), read_parquet(paths.TEST_ROLES).join(test_prices)]
    )
    steps = params.section(Impute), params.section(Features), params.section(Encode)
    preparation, prepared = fit_preparation(*steps, params.seed, Rows.of(schema, homes, sales))
    known = KnownSales.of(schema, homes, sales["price"].to_numpy())
    with open_workers() as workers:
        model = refitted_model(
            tested, known, preparation, prepared, params.section(Train), params.seed, workers
        )
    model.save(paths.MODEL)


if __name__ == "__main__":
    run_stage(main, uses_xgboost=True)
