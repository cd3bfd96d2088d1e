"""Read, type and split the sales, and stop if a column gives the price away."""

from pathlib import Path

from homeworth.console import log
from homeworth.files import write_parquet
from homeworth.ingestion.decisions import read_decisions
from homeworth.ingestion.ingest import ingest
from homeworth.ingestion.published import read_index
from homeworth.params.file import Params
from homeworth.params.sections import Data, Split
from homeworth.reading.table import Table
from homeworth.sampling.storage import write_splits
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    data = params.section(Data)
    table = Table.read(Path(data.path), data, wanted=[data.target])
    ingested = ingest(
        table,
        data,
        params.section(Split),
        params.seed,
        read_decisions(data.decisions),
        read_index(data),
    )
    write_splits(paths.SPLITS, ingested.splits)
    write_parquet(paths.TEST_PRICES, ingested.test_prices.to_frame())
    ingested.account.save(paths.ACCOUNT)
    log.info("\n".join(ingested.account.lines()))


if __name__ == "__main__":
    run_stage(main)
