"""Put the whole study on one page, and end the run with the leaderboard."""

from homeworth.console import log
from homeworth.evaluation.evaluate import Evaluation
from homeworth.files import write_text
from homeworth.ingestion.account import Account
from homeworth.params.file import Params
from homeworth.params.sections import Report
from homeworth.report.outputs import leaderboard_text
from homeworth.report.study_page import study_page
from homeworth.sampling.storage import read_splits
from homeworth.valuation.model import Model
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    model, evaluation = Model.open(paths.TESTED_MODEL), Evaluation.open(paths.EVALUATION)
    splits, account = read_splits(paths.SPLITS), Account.open(paths.ACCOUNT)
    page = study_page(model, evaluation, splits, account, params.section(Report))
    write_text(paths.REPORT, page)
    log.info(leaderboard_text(evaluation))
    log.info(f"The whole account is in {paths.REPORT}.")


if __name__ == "__main__":
    run_stage(main)
