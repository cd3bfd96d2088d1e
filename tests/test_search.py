"""Ranges and trials under `search`."""

import numpy as np
import pandas as pd
import pytest

import homeworth
from homeworth.errors import HomeworthError
from homeworth.models.registry import ModelEntry
from tests.studies import study_of

SEARCH = {
    "max_depth": [2, 4],
    "learning_rate": {"min": 0.01, "max": 1, "log": True},
    "n_estimators": {"min": 5, "max": 9},
    "reg_lambda": {"min": 0, "max": 10},
}


def points(seed=0, search=SEARCH, **entry):
    return ModelEntry.parse("m", {"kind": "xgboost", "search": search} | entry, seed).points


def test_trials_fill_each_range_evenly_and_follow_the_seed():
    drawn = pd.DataFrame(points(trials=60))
    assert len(drawn.drop_duplicates()) == 60 and len(points()) == 20
    assert list(drawn["max_depth"].value_counts()) == [30, 30]
    assert drawn["n_estimators"].value_counts().to_dict() == dict.fromkeys(range(5, 10), 12)
    assert abs((drawn["learning_rate"] < 0.1).sum() - 30) <= 2
    assert drawn["reg_lambda"].between(0, 10).all() and (drawn["reg_lambda"] % 1).any()
    assert points() == points(trials=60)[:20] != points(seed=1)


def test_trials_thin_a_grid_but_never_repeat_a_point():
    grid = {"max_depth": [2, 3, 4], "subsample": [0.5, 1.0]}
    assert len({repr(each) for each in points(search=grid, trials=4)}) == 4
    assert points(search=grid, trials=99) == points(search=grid)
    assert len(points(search={"max_depth": {"min": 2, "max": 4}})) == 3


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"search": {"gamma": {"min": 2, "max": 1}}}, "min must be below max"),
        ({"search": {"gamma": {"min": 0, "max": 1, "log": True}}}, "min must be above 0"),
        ({"search": {"gamma": {"low": 0, "max": 1}}}, "gamma.low is not a known key"),
        ({"search": {"gamma": {"low": 0, "high": 1}}}, "or a range, such as"),
        ({"search": {"gamma": {"min": -1, "max": 1}}}, "got -1"),
        ({"search": {"gamma": [1, 2], "trials": 5}}, "belongs beside search"),
        ({"search": {"subsample": {"min": 0.5, "max": 3}}}, "subsample must be a number"),
        ({"trials": 0}, "trials must be a whole number of at least 1"),
        ({"trials": 10**9}, "points"),
        ({"search": {}, "trials": 5}, "needs a search"),
    ],
)
def test_a_slip_is_named(entry, cause):
    with pytest.raises(HomeworthError, match=cause):
        points(**entry)


def test_a_custom_range_is_whole_unless_the_default_is_a_fraction():
    search = {"l1_ratio": {"min": 0, "max": 1}, "max_iter": {"min": 10, "max": 20}}
    entry = {"kind": "custom", "class": "sklearn.linear_model.ElasticNet", "search": search}
    drawn = pd.DataFrame(ModelEntry.parse("m", entry, 0).points)
    assert drawn["l1_ratio"].nunique() == 20 and drawn["max_iter"].dtype == int


def test_fit_gives_the_points_that_it_tried(market):
    models = {"m": {"kind": "ridge", "search": {"alpha": [1e6, 0.1]}}}
    model = homeworth.fit(market[:300], "price", {"models": models}, verbose=False)
    assert model.search("m").set_index("alpha")["best"].to_dict() == {1e6: False, 0.1: True}
    with pytest.raises(HomeworthError, match='Those that had: "m"'):
        model.search("other")


def test_each_setting_gets_a_curve_through_the_best_trial(tmp_path, market):
    models = {"m": {"kind": "xgboost", "search": SEARCH, "trials": 12}}
    outputs = study_of(market[:300], split={"folds": 2}, models=models).written_to(tmp_path)
    trials = outputs.table("plots/models/m/search.csv")
    for setting in SEARCH:
        curve = outputs.table(f"plots/series/m_{setting}_validation.csv")
        assert len(curve) > 1 and (np.diff(curve["at"]) > 0).all()
        assert curve["error"].min() == trials["validation"].min()
    assert len(trials) == 12 and (tmp_path / "plots/models/m/search.png").exists()
