import os
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from benchmarks.market import made_up_market
from tests import warm_python
from tests.projects import Project
from tests.studies import QUICK_MODELS, study_of

# The tests run side by side, where threads that spin while they wait slow everything down.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
threadpool_limits(1, user_api="blas")
# DVC starts each stage with a plain `python`, which must be this one.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
os.environ.pop("DASK_SCHEDULER_ADDRESS", None)
pytest.register_assert_rewrite("tests.browser")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

LONG_MODULES = {
    "any_project",
    "docs",
    "dvc",
    "properties",
    "reassessment",
    "sharing",
    "tutorial",
    "wheel",
    "yearly_roll",
}
MARKET_COLUMNS = {
    "id": ["parcel_id"],
    "date": "sale_date",
    "coordinates": ["latitude", "longitude"],
    "areas": ["district"],
}


def pytest_collection_modifyitems(items):
    # The long ones go first, so that neither worker is left with them at the end.
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in LONG_MODULES)


@pytest.fixture(scope="session", autouse=True)
def _warm_python():
    with warm_python.on_the_path() if sys.platform == "linux" else nullcontext():
        yield


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the pages were not tested: Chromium is not on PATH"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture(scope="session")
def market():
    return made_up_market(3_000)


@pytest.fixture(scope="session")
def market_study(market):
    """Every feature and every kind of predictor."""
    return study_of(
        market,
        data=MARKET_COLUMNS,
        split={"kind": "random", "folds": 3},
        features={"auto_ratios": 2},
        encode={"max_one_hot": 10},
        train={"metric": "rmsle"},
        report={"by": "kind"},
        models=QUICK_MODELS,
    )


@pytest.fixture(scope="session")
def built_project(tmp_path_factory):
    """A user's project after `init` and one real `dvc repro`, committed."""
    folder = tmp_path_factory.mktemp("built")
    sales = made_up_market(400).assign(parcel_id=lambda table: "SECRET" + table["parcel_id"])
    sales.to_csv(folder / "sales.csv", index=False)
    sales.drop(columns=["price", "shoe_size"]).head(7).to_csv(folder / "homes.csv", index=False)
    project = Project.init(
        folder, "--data", "sales.csv", "--target", "price", "--to-price", "homes.csv"
    )
    models = {
        "line": {"kind": "linear"},
        "xgboost": {"kind": "xgboost", "max_depth": 2, "early_stopping_rounds": 5},
    }
    project.edit(models=models, split={"folds": 2})
    project.run("dvc", "repro")
    project.commit()
    return project


@pytest.fixture
def project(built_project, tmp_path):
    return built_project.copied_to(tmp_path / "study")
