"""dvc.yaml tells the truth: what a stage reads and writes is what it declares."""

import pytest
from ruamel.yaml import YAML

from benchmarks.market import made_up_market
from tests.conftest import MARKET_COLUMNS
from tests.declarations import traced, untruths
from tests.studies import QUICK_MODELS, ROOT, params_with

pytestmark = pytest.mark.xdist_group("declarations")
KEYS = {"train": "boosted", "predict": "homes"}
PIPELINE = (
    (ROOT / "dvc.yaml")
    .read_text(encoding="utf-8")
    .replace("${data.path}", "sales.csv")
    .replace("${data.decisions}", "data/decisions.csv")
    .replace("${data.index}", "data/index")
    .replace("${item.path}", "sales.csv")
)
STAGES = list(YAML(typ="safe").load(PIPELINE)["stages"])


def declaration(name):
    stage = YAML(typ="safe").load(PIPELINE.replace("${key}", KEYS.get(name, "")))["stages"][name]
    return stage.get("do", stage)


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traced").resolve()
    made_up_market(300).to_csv(folder / "sales.csv", index=False)
    for inputs in ("data/raw", "data/to_price"):
        (folder / inputs).mkdir(parents=True)
        (folder / inputs / "notes.txt").touch()
    (folder / "data/index").mkdir()
    (folder / "data/index/city.csv").write_text("date,level\n2017-01-01,100\n2022-01-01,150\n")
    params = params_with(
        data={"path": "sales.csv", **MARKET_COLUMNS},
        split={"folds": 2},
        models={"boosted": QUICK_MODELS["boosted"]},
        predict={"homes": {"path": "sales.csv"}},
    )
    YAML().dump(params.values, folder / "params.yaml")
    return {name: traced(declaration(name), folder) for name in STAGES}


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_what_it_touches(traces, name):
    assert untruths(name, declaration(name), traces[name]) == set()


def test_a_missing_declaration_is_noticed(traces):
    stage = declaration("features")
    stage["params"].remove("seed")
    stage["deps"] = [dep for dep in stage["deps"] if dep not in ("data/imputed", "homeworth")]
    expected = {
        "params seed",
        "reads data/imputed/final.parquet",
        "reads homeworth/preparation/features/market.py",
    }
    assert expected <= untruths("features", stage, traces["features"])


def test_only_evaluate_and_refit_read_the_test_prices(traces):
    assert {name for name in STAGES if "data/test_prices.parquet" in traces[name]["read"]} == {
        "evaluate",
        "refit",
    }
