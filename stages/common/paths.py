"""Where the stages keep their files. dvc.yaml names the same places."""

from pathlib import Path

PARAMS = Path("params.yaml")
LIBRARY_RECORD = Path("homeworth.lock")
CHECKED = Path("data/checked.txt")
SAVED_MARK = Path("data/saved.txt")

SPLITS = Path("data/ingested")
# Apart from the rest, so that dvc.yaml shows which stages can see them.
TEST_PRICES = Path("data/test_prices.parquet")
ACCOUNT = Path("data/account.zip")

# Each holds a Parquet file for each fold, and the step as it was fitted on all training rows.
IMPUTED = Path("data/imputed")
FEATURED = Path("data/featured")
ENCODED = Path("data/encoded")
STEP = "step.zip"
TRAIN = Path("data/train.parquet")
TEST = Path("data/test.parquet")

TRAINED = Path("models/trained")
MEMBER = "member.zip"
RESULT = "result.zip"
SELECTION = Path("data/selection.zip")
TESTED_MODEL = Path("models/tested.homeworth")
MODEL = Path("models/model.homeworth")
MARKET_INDEX = Path("data/market_index.csv")
EVALUATION = Path("data/evaluation.zip")
REVIEW = Path("data/review.csv")
ROLL = Path("data/roll.zip")
ROLL_TABLE = Path("data/roll.csv")
DESK_REVIEW = Path("data/desk_review.xlsx")
PREDICTIONS = Path("data/predictions")

METRICS = Path("metrics")
PLOTS = Path("plots")
REPORT = Path("report.html")
ROLL_PAGE = Path("roll.html")


def scaler(fold: str) -> Path:
    return ENCODED / f"{fold}_scaler.zip"
