import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import homeworth
from homeworth import HomeworthError
from homeworth.params.file import Params
from tests.conftest import MARKET_COLUMNS
from tests.projects import run_stages
from tests.studies import QUICK_MODELS, ROOT

QUICK = {
    "split": {"folds": 2},
    "models": {name: QUICK_MODELS[name] for name in ("ridge", "boosted")},
}


@pytest.fixture(scope="module")
def sales(market):
    sales = market.head(400).copy()
    sales.loc[::7, ["area", "kind"]] = np.nan
    return sales


@pytest.fixture(scope="module")
def model(sales):
    return homeworth.fit(sales, "price", QUICK)


@pytest.mark.parametrize(
    "split",
    [
        {"kind": "stratified"},
        pytest.param({"kind": "random", "folds": 1}, marks=pytest.mark.slow),
        {"kind": "time"},
        {"kind": "time", "test_size": 0},
        pytest.param({"kind": "group", "by": "district"}, marks=pytest.mark.slow),
        pytest.param({"kind": "spatial"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_fit_and_the_stages_give_the_same_estimates_and_leaderboard(tmp_path, sales, split):
    impute = {"columns": [{"column": "kind", "strategy": "drop_rows"}]}
    params = {"split": {"folds": 2, **split}, "impute": impute, "models": QUICK_MODELS}
    model = homeworth.fit(sales, "price", params)
    run_stages(tmp_path, sales, Params(model.params), until="evaluate")
    staged = homeworth.load(tmp_path / "models/model.homeworth")
    pd.testing.assert_frame_equal(model.predict(sales), staged.predict(sales), check_exact=True)
    pd.testing.assert_frame_equal(
        model.leaderboard.drop(columns="seconds"),
        pd.read_csv(tmp_path / "metrics/leaderboard.csv").drop(columns="seconds"),
        rtol=1e-6,
        check_dtype=False,
    )


def test_it_decides_as_init_does_and_params_overrule_it(sales, model):
    assert {name: model.params["data"][name] for name in MARKET_COLUMNS} == MARKET_COLUMNS
    assert (model.params["split"]["kind"], model.params["split"]["folds"]) == ("time", 2)
    given = QUICK | {"data": {"date": None, "exclude": ("latitude",)}, "seed": np.int64(7)}
    untouched = copy.deepcopy(given)
    params = homeworth.fit(sales, "PRICE", given).params
    assert (params["data"]["date"], params["data"]["coordinates"]) == (None, None)
    assert (params["split"]["kind"], params["seed"]) == ("stratified", 7)
    assert given == untouched


def test_its_params_give_the_same_model_again_and_can_be_written_as_yaml(tmp_path, sales, model):
    YAML().dump(model.params, tmp_path / "params.yaml")
    sales.to_csv(tmp_path / "sales.csv", index=False)
    again = homeworth.fit(
        tmp_path / "sales.csv", "price", Params.read(tmp_path / "params.yaml").values
    )
    pd.testing.assert_frame_equal(again.predict(sales), model.predict(sales))


def test_a_saved_or_pickled_model_keeps_its_estimates_params_and_leaderboard(
    tmp_path, sales, model
):
    model.save(str(tmp_path / "model.homeworth"))
    loaded = homeworth.load(tmp_path / "model.homeworth")
    for other in (loaded, pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(other.predict(sales), model.predict(sales))
        assert other.params == model.params
    pd.testing.assert_frame_equal(loaded.leaderboard, model.leaderboard.drop(columns="seconds"))
    with pytest.raises(HomeworthError, match="homeworth.fit returned"):
        loaded.report(tmp_path / "report.html")


def test_the_report_and_the_summary_give_the_test_figure(tmp_path, model):
    model.report(tmp_path / "report.html")
    miss = f"{model.leaderboard['test_mdape'][0]:.1%}"
    assert f"<strong>{miss}</strong>" in (tmp_path / "report.html").read_text(encoding="utf-8")
    for summary in (repr(model), model._repr_html_()):
        assert miss in summary and "400 sales" in summary and len(summary) < 1_000


def test_a_summary_keeps_the_targets_name_as_text(sales):
    model = homeworth.fit(sales.rename(columns={"price": "<b>"}), "<b>", QUICK)
    assert "&lt;b&gt;" in model._repr_html_()


def test_it_tells_its_decisions_and_its_progress_unless_asked_not_to(sales, capsys):
    homeworth.fit(sales.assign(euros=0.9 * sales["price"]), "price", QUICK)
    told = capsys.readouterr().err
    assert 'Excluded "euros"' in told and "Training boosted (2 of 2)" in told
    homeworth.fit(sales, "price", QUICK, verbose=False)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("target", "params", "message"),
    [
        ("prise", None, 'Did you mean "price"'),
        ("price", {"splt": {}}, 'Did you mean "split"'),
        ("price", {"split": 3}, "split must be a set of keys"),
        ("price", {"data": "x"}, "data must be a set of keys"),
        ("price", {"models": {"a": {"kind": "ridge", "alfa": 1}}}, 'Did you mean "alpha"'),
        ("price", {"report": {"by": "distrikt"}}, 'Did you mean "district"'),
        ("price", {"models": {"a": object()}}, "only text, numbers, lists and dicts"),
        ("price", "params.yaml", "must be a dict"),
    ],
)
def test_a_slip_is_named_before_any_training(sales, capsys, target, params, message):
    with pytest.raises(HomeworthError, match=message):
        homeworth.fit(sales, target, params)
    assert "Preparing" not in capsys.readouterr().err


SNAPSHOT = """
import csv, logging, os, random, sys, threading, time, warnings
import matplotlib, numpy as np, ruamel.yaml, sklearn.linear_model, threadpoolctl, xgboost
import homeworth
from benchmarks.market import made_up_market

def state():
    loggers = [logging.getLogger(name) for name in ("", "homeworth", "matplotlib.font_manager")]
    return {
        "folder": (os.getcwd(), sorted(os.listdir())),
        "environment": dict(os.environ),
        "logging": [(each.level, list(each.handlers)) for each in loggers],
        "warnings": list(warnings.filters),
        "matplotlib": dict(matplotlib.rcParams.copy()),
        "random": (random.getstate(), np.random.get_state()[1].tolist()),
        "threads": (threading.active_count(), threadpoolctl.threadpool_info()),
        "other": (csv.field_size_limit(), np.geterr(), sys.stdout, xgboost.get_config()),
    }

made_up_market(200).to_csv("sales.csv", index=False)
matplotlib.rcParams["backend"] = "agg"
open("report.html", "w").close()
before = state()
models = {"lasso": {"kind": "lasso", "max_iter": 2}, "trees": {"kind": "xgboost"}}
homeworth.fit("sales.csv", "price", {"models": models}, verbose=False).report("report.html")
print([name for name, value in state().items() if value != before[name]])
xgboost.XGBRegressor(n_estimators=2).fit([[0], [1]], [0, 1])
"""


@pytest.mark.slow
def test_it_needs_no_git_and_leaves_the_process_as_it_found_it(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", SNAPSHOT],
        cwd=tmp_path,
        env={"PYTHONPATH": str(ROOT), "MPLCONFIGDIR": str(tmp_path / "fonts")},
        capture_output=True,
        encoding="utf-8",
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "[]\n", "")


def test_save_knows_the_home_folder_and_overwrites_only_a_model(tmp_path, monkeypatch, market):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    market.head(100).to_csv(tmp_path / "sales.csv")
    model = homeworth.fit("~/sales.csv", "price", {"models": {"line": {"kind": "ridge"}}})
    for _ in range(2):
        model.save("~/model")
    assert homeworth.load(tmp_path / "model").info == homeworth.load("~/model").info
    with pytest.raises(homeworth.HomeworthError, match="is not a model file"):
        model.save("~/sales.csv")
    with pytest.raises(homeworth.HomeworthError, match="a column's name; got Series"):
        homeworth.fit(market, market["price"])
