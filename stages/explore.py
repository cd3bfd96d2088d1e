"""Describe the training rows: columns, histograms, correlations and strata."""

from homeworth.checks.account import Account
from homeworth.evaluation.breakdown import check_report_columns
from homeworth.params.file import Params
from homeworth.params.sections import Features, Report
from homeworth.reports.exploration import explore
from homeworth.sales.storage import read_splits
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    splits, account = read_splits(paths.SPLITS), Account.open(paths.ACCOUNT)
    check_report_columns(params.section(Report), splits.train, account)
    explore(splits, account.strata, params.section(Features), paths.PLOTS / "explore")


if __name__ == "__main__":
    run_stage(main)
