"""Where the stages keep their files. dvc.yaml names the same places."""

from pathlib import Path

PARAMS = Path("params.yaml")
LIBRARY_RECORD = Path("homeworth.lock")
CHECKED = Path("data/checked.txt")

SCHEMA = Path("data/ingested/schema.zip")
TRAINING_HOMES = Path("data/ingested/train.parquet")
TRAINING_SALES = Path("data/ingested/train_sales.parquet")
TEST_HOMES = Path("data/ingested/test.parquet")
TEST_ROLES = Path("data/ingested/test_roles.parquet")
# Apart from the rest, so that dvc.yaml shows which stages can see them.
TEST_PRICES = Path("data/test_prices.parquet")
ACCOUNT = Path("data/account/account.json")
FINDINGS = Path("data/account/findings.json")
UNUSED_COLUMNS = Path("data/account/unused_columns.parquet")
STRATUM_SHARES = Path("data/account/strata.json")
PLAN = Path("data/ingested/plan.json")

IMPUTED = Path("data/imputed")
FEATURED = Path("data/featured")
ENCODED = Path("data/encoded")
MATRICES = Path("data/matrices")
IMPUTER = Path("data/steps/imputer.zip")
FEATURE_MAKER = Path("data/steps/features.zip")
ENCODER = Path("data/steps/encoder.zip")

TRAINED = Path("models/trained")
MEMBER = "member.zip"
OUT_OF_FOLD = "out_of_fold.parquet"
TEST_ESTIMATES = "test.parquet"
MODEL_ACCOUNT = "account.json"
BLENDED = Path("data/blended")
BLEND = "blend.zip"
OUT_OF_FOLD_RANGES = "ranges.parquet"
TESTED_MODEL = Path("models/tested.homeworth")
MODEL = Path("models/model.homeworth")
JUDGED_SALES = Path("data/judged.parquet")
PREDICTIONS = Path("data/predictions")

METRICS = Path("metrics")
STRATA = METRICS / "strata.csv"
PLOTS = Path("plots")
EXPLORED = PLOTS / "explore"
REPORT = Path("report.html")
