"""Draw the pictures, put the whole study on one page, and end the run with the leaderboard."""

from homeworth.checks.account import Account
from homeworth.console import log
from homeworth.evaluation.evaluate import Evaluation
from homeworth.files import write_text
from homeworth.params.file import Params
from homeworth.params.sections import BLEND, Report
from homeworth.pricing.model import Model
from homeworth.project.examples import keep_pages_private
from homeworth.reports.outputs import leaderboard_text
from homeworth.reports.pictures import write_pictures
from homeworth.reports.study_page import study_page
from homeworth.sales.storage import read_splits
from homeworth.training.train import TrainingResult
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    # Here too, since `dvc repro --downstream` can pass over `save`.
    keep_pages_private(params)
    model, evaluation = (
        Model.open(paths.TESTED_MODEL, is_trusted=True),
        Evaluation.open(paths.EVALUATION),
    )
    splits, account = read_splits(paths.SPLITS), Account.open(paths.ACCOUNT)
    page = study_page(model, evaluation, splits, account, params.section(Report))
    write_text(paths.REPORT, page)
    names = evaluation.leaderboard["model"][evaluation.leaderboard["model"] != BLEND]
    results = [TrainingResult.open(paths.TRAINED / name / paths.RESULT) for name in names]
    write_pictures(evaluation, model, results, paths.PLOTS)
    log.info(leaderboard_text(evaluation))
    log.info(f"The whole account is in {paths.REPORT}.")


if __name__ == "__main__":
    run_stage(main)
