"""Read, type and split the sales, and stop if a column gives the price away."""

from homeworth.checks.ingest import ingest
from homeworth.console import log
from homeworth.frames import write_parquet
from homeworth.params.file import Params
from homeworth.params.sections import Data
from homeworth.sales.sources import Sources
from homeworth.sales.storage import write_splits
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    ingested = ingest(Sources.read(params.section(Data)), params)
    write_splits(paths.SPLITS, ingested.splits)
    write_parquet(paths.TEST_PRICES, ingested.test_prices.to_frame())
    ingested.account.save(paths.ACCOUNT)
    log.info("\n".join([*ingested.account.warnings, *ingested.account.lines()]))


if __name__ == "__main__":
    run_stage(main)
