"""The tutorial, followed to its clone; and what an example does with other data."""

import re

import pandas as pd
import pytest

from tests.browser import check_page
from tests.projects import Project, follow

pytestmark = pytest.mark.xdist_group("tutorial")
TAX_TERMS = r"\b(COD|PRD|PRB|MKI|IAAO|[Aa]ssess\w*|[Rr]atio study|[Pp]arcels?|[Rr]oll|arm's)\b"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return follow(
        "tutorial.md",
        tmp_path_factory.mktemp("tutorial"),
        data={"keep": [{"column": "housing_median_age", "max": 8}]},
        split={"folds": 2},
        models={"xgboost": {"kind": "xgboost", "n_estimators": 20, "max_depth": 3}},
    )


def test_a_clone_with_no_remote_gives_the_same_metrics_and_has_the_pages(clone):
    original = Project(clone.folder.parent / "homes")
    for name in ("summary", "models", "nearest"):
        assert clone.json(f"metrics/{name}.json") == original.json(f"metrics/{name}.json")
    assert "Running stage 'evaluate'" in clone.said[-2] and not clone.said[-1].strip()
    assert "log_income" in pd.read_parquet(clone.folder / "data/test.parquet")
    tracked = clone.run("git", "ls-files").split()
    assert {"report.html", "nearest.py", "plots/models/xgboost/fit.json"} <= set(tracked)
    assert any(name.startswith("plots/sales/") for name in tracked)
    assert not [name for name in tracked if name.startswith(("data/", "models/"))]


def test_a_student_meets_no_term_of_tax_assessment(browser, clone):
    page = check_page(browser, clone.folder / "report.html").partition("for specialists")[0]
    assert re.findall(TAX_TERMS, "\n".join([page, *clone.said])) == []


def test_its_own_stage_survives_an_upgrade(clone, tmp_path):
    copy = clone.copied_to(tmp_path / "copy")
    assert "edited" not in copy.run("homeworth", "upgrade")
    assert "nearest" in copy.run("dvc", "stage", "list")
    assert set(copy.stages_run_by("dvc", "repro")) <= {"check"}
    assert "report.html" in copy.run("git", "ls-files")


@pytest.mark.slow
def test_other_data_ends_the_tracking_of_the_pages_before_any_shows_it(clone, tmp_path):
    copy = clone.copied_to(tmp_path / "copy")
    table = copy.folder / "data/raw/california.csv"
    table.write_text(table.read_text().replace("INLAND", "SECRET"))
    copy.edit(report={"by": None})
    copy.run("dvc", "repro", "--single-item", "ingest")
    assert "dvc repro save" in copy.run("dvc", "exp", "run", succeeds=False)
    assert "no longer tracks" in copy.run("dvc", "repro", "--downstream", "impute")
    assert "SECRET" in (copy.folder / "report.html").read_text(encoding="utf-8")
    copy.run("git", "reset")
    copy.commit()
    assert not re.search("report.html|plots/(sales|models)/|data/", copy.run("git", "ls-files"))
    assert "SECRET" not in copy.run("git", "log", "--all", "--patch", "--", "*.html", "data")
