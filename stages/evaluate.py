"""Open the test prices and score every model; the winner through its model file."""

from homeworth.checks.account import Account
from homeworth.checks.ingest import Ingested
from homeworth.evaluation.evaluate import evaluate
from homeworth.frames import read_parquet
from homeworth.params.file import Params
from homeworth.params.sections import Report
from homeworth.pricing.model import Model
from homeworth.reports.outputs import write_metrics, write_series
from homeworth.sales.storage import read_splits
from homeworth.tables.writing import write_table
from homeworth.training.selection import Selection
from homeworth.training.train import TrainingResult
from stages.common import paths
from stages.common.running import run_stage


def main(params: Params) -> None:
    model, selection = (
        Model.open(paths.TESTED_MODEL, is_trusted=True),
        Selection.open(paths.SELECTION),
    )
    results = [
        TrainingResult.open(paths.TRAINED / name / paths.RESULT) for name in params.model_names()
    ]
    test_prices = read_parquet(paths.TEST_PRICES)["price"]
    ingested = Ingested(read_splits(paths.SPLITS), test_prices, Account.open(paths.ACCOUNT))
    evaluation = evaluate(model, selection, results, ingested, params.section(Report))
    evaluation.save(paths.EVALUATION)
    write_metrics(evaluation, ingested.account.counts, paths.METRICS)
    write_table(paths.REVIEW, evaluation.review, for_excel=True)
    write_series(evaluation, results, paths.PLOTS)


if __name__ == "__main__":
    run_stage(main)
