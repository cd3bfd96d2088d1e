import inspect
import re

import pytest

import homeworth
from docs.reference import PAGE, reference
from homeworth import limits
from homeworth.fitting import FittedModel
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
    def anchors(path):
        titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        path = page.parent / name if name else page
        assert path.exists() and (not anchor or anchor in anchors(path)), f"{name}#{anchor}"


def test_every_public_call_explains_its_parameters():
    names = re.findall(r"`model\.(\w+)\(", (ROOT / "docs/python.md").read_text(encoding="utf-8"))
    calls = [getattr(FittedModel, name) for name in names]
    for call in (*calls, homeworth.fit, homeworth.load, homeworth.ratio_study):
        for name in inspect.signature(call).parameters.keys() - {"self"}:
            assert re.search(rf"(?m)^ *(\w+, )?{name}(, \w+)? : ", call.__doc__), (call, name)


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
