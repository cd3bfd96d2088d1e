"""Write the prepared training rows and test rows as two tables, and each stratum's share."""

from homeworth.checks.account import Account
from homeworth.params.file import Params
from homeworth.sales.prepared import write_prepared
from homeworth.sales.storage import read_splits
from homeworth.tables.writing import write_figures
from stages.common import paths
from stages.common.folds import prepared_folds
from stages.common.running import run_stage


def main(params: Params) -> None:
    splits = read_splits(paths.SPLITS)
    final = prepared_folds(splits)[-1]
    write_prepared(final, splits.train.schema.target, paths.TRAIN, paths.TEST)
    write_figures(paths.METRICS / "strata.csv", Account.open(paths.ACCOUNT).strata)


if __name__ == "__main__":
    run_stage(main)
