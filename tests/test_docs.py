import re

import pytest

from docs.reference import PAGE, reference
from homeworth import limits
from tests.projects import follow
from tests.studies import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICKER = {
    "split": {"folds": 2},
    "models": {
        "forest": {"kind": "random_forest", "n_estimators": 2, "max_depth": 4},
        "xgboost": {"kind": "xgboost", "n_estimators": 40, "max_depth": 4},
    },
}


def test_the_params_reference_matches_the_code():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python -m docs.reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_limit_is_stated():
    text = (ROOT / "docs/scale.md").read_text(encoding="utf-8")
    assert [
        name for name, limit in vars(limits).items() if name.isupper() and f"{limit:,}" not in text
    ] == []


def test_the_python_page(tmp_path, monkeypatch, market):
    monkeypatch.chdir(tmp_path)
    market.head(300).to_csv("sales.csv", index=False)
    text, names = (ROOT / "docs/python.md").read_text(encoding="utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, names)
    assert len(names["priced"]) == 300 and names["scores"].min() > 0.6
    assert (tmp_path / "report.html").exists()


@pytest.mark.slow
def test_the_california_page(tmp_path):
    project = follow("california.md", tmp_path)
    assert project.json("plots/models/gradient_descent/fit.json")["steps"] < 500


@pytest.mark.slow
def test_the_ames_page(tmp_path):
    errors = {
        name: metrics["xgboost"]["cv"]
        for name, (_, metrics) in follow("ames.md", tmp_path, **QUICKER).experiments().items()
    }
    assert len(set(errors.values())) == 5
    assert errors["all-columns"] < 18_000


@pytest.mark.slow
def test_the_experiments_page(tmp_path):
    project = follow("experiments.md", tmp_path, **QUICKER)
    experiments = project.experiments()
    assert len({metrics["xgboost"]["cv"] for _, metrics in experiments.values()}) == 4
    assert project.json("metrics/models.json") == experiments["grid-4"][1]
