"""Set the roll beside the values in force, for those who must sign it."""

from homeworth.checks.account import Account
from homeworth.console import log
from homeworth.evaluation.evaluate import Evaluation
from homeworth.files import write_json, write_text
from homeworth.params import sections
from homeworth.params.file import Params
from homeworth.pricing.model import Model
from homeworth.reassessment.review import RollReview
from homeworth.reassessment.roll import Roll
from homeworth.reports.roll_page import roll_page
from homeworth.sales.storage import read_splits
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    roll, model = Roll.open(paths.ROLL), Model.open(paths.MODEL, is_trusted=True)
    evaluation, account = Evaluation.open(paths.EVALUATION), Account.open(paths.ACCOUNT)
    review = RollReview.of(roll, model, evaluation, read_splits(paths.SPLITS), account, params)
    write_json(paths.METRICS / "roll.json", review.metrics())
    write_text(paths.ROLL_PAGE, roll_page(review, params.section(sections.Report)))
    log.info("\n".join(review.lines()))
    log.info(f"The roll is {paths.ROLL_TABLE}, and its account is {paths.ROLL_PAGE}.")


if __name__ == "__main__":
    run_stage(main)
