"""Describe the training rows: columns, histograms, correlations and strata."""

import pandas as pd

from homeworth.charts.canvas import save_png
from homeworth.charts.exploration import strata
from homeworth.files import read_json, read_parquet
from homeworth.params.file import Params
from homeworth.params.sections import Features, Report
from homeworth.reading.labels import find_column
from homeworth.reading.schema import Schema
from homeworth.report.exploration import explore
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    homes, prices = read_parquet(paths.TRAINING_HOMES), read_parquet(paths.TRAINING_SALES)["price"]
    # `evaluate` needs this column only after all the training, which is late to learn of a slip.
    if by := params.section(Report).by:
        find_column(by, [*homes, *read_parquet(paths.UNUSED_COLUMNS)], "report.by", "the table")
    explore(
        Schema.open(paths.SCHEMA),
        homes,
        prices.to_numpy(),
        params.section(Features),
        paths.EXPLORED,
    )
    save_png(strata(pd.DataFrame(read_json(paths.STRATUM_SHARES))), paths.EXPLORED / "strata.png")


if __name__ == "__main__":
    run_stage(main)
