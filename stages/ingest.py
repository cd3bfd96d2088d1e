"""Read and type the sales, give each its role, and stop if a column gives the price away."""

from dataclasses import asdict
from pathlib import Path

from homeworth.console import log
from homeworth.files import write_json, write_parquet
from homeworth.params.file import Params
from homeworth.params.sections import Data, Split
from homeworth.reading.table import Table
from homeworth.sampling.ingestion import ingest, summary_lines, unused_columns
from homeworth.scoring.leaks import excluded_leaks, refuse_leaks, scan_for_leaks
from stages import paths
from stages.running import run_stage


def main(params: Params) -> None:
    data, split = params.section(Data), params.section(Split)
    table = Table.read(Path(data.path), data, wanted=[data.target])
    ingested = ingest(table, data, split, params.seed)
    homes, sales = ingested.part(test=False)
    prices = sales["price"].to_numpy()
    trusted = [table.find(name, "data.trust") for name in data.trust]
    scan = scan_for_leaks(ingested.schema, homes, prices, trusted)
    refuse_leaks(scan)

    ingested.schema.save(paths.SCHEMA)
    write_json(
        paths.PLAN, {"folds": ingested.account["split"]["folds"], "by_time": split.kind == "time"}
    )
    write_parquet(paths.TRAINING_HOMES, homes)
    write_parquet(paths.TRAINING_SALES, sales)
    test_homes, test_sales = ingested.part(test=True)
    write_parquet(paths.TEST_HOMES, test_homes)
    write_parquet(paths.TEST_ROLES, test_sales[["fold", "unit"]])
    write_parquet(paths.TEST_PRICES, test_sales[["price"]])
    write_parquet(paths.UNUSED_COLUMNS, unused_columns(table, ingested))
    write_json(paths.ACCOUNT, ingested.account)
    write_json(paths.STRATUM_SHARES, ingested.stratum_shares().to_dict("list"))
    left_out = excluded_leaks(
        table, ingested.account["columns"]["excluded"], ingested.schema, homes, prices
    )
    findings = {
        "unreadable_examples": ingested.unreadable_examples,
        "leaks": [asdict(finding) for finding in left_out],
        "trusted": trusted,
        "strong": [asdict(finding) for finding in scan.strong],
    }
    write_json(paths.FINDINGS, findings)
    log.info("\n".join(summary_lines(ingested)))


if __name__ == "__main__":
    run_stage(main)
