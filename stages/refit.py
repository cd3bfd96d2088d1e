"""Fit the winner's settings again on every sale, for the model that users price with."""

from homeworth.files import copy_whole
from homeworth.frames import read_parquet
from homeworth.params.file import Params
from homeworth.pricing.model import Model
from homeworth.sales.storage import read_splits
from homeworth.tables.writing import write_table
from homeworth.training.refit import refit
from homeworth.training.workers import open_workers
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    test_prices = read_parquet(paths.TEST_PRICES)["price"]
    model = Model.open(paths.TESTED_MODEL, is_trusted=True)
    if not len(test_prices):
        copy_whole(paths.TESTED_MODEL, paths.MODEL)
    else:
        with open_workers() as workers:
            model = refit(model, read_splits(paths.SPLITS), test_prices, params, workers)
        model.save(paths.MODEL)
    write_table(paths.MARKET_INDEX, model.market_index(), for_excel=True)


if __name__ == "__main__":
    run_stage(main)
