"""More is never worth less, and cheap and dear homes are treated alike."""

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.market import AREA_ELASTICITY, made_up_market
from homeworth.errors import HomeworthError
from homeworth.numerics.ratio_statistics import ratio_statistics
from homeworth.pricing.effects import against_the_trends
from tests.conftest import MARKET_COLUMNS
from tests.studies import QUICK_MODELS, study_of

RATIOS = [
    {"name": "room size", "of": "area", "per": "rooms"},
    {"name": "crowding", "of": "rooms", "per": "area"},
]


@pytest.fixture(scope="module")
def sales():
    sales = made_up_market(900, seed=3).drop(columns="parcel_id")
    sales.loc[::17, "area"] = np.nan
    return sales


def study(sales, models=QUICK_MODELS, **train):
    return study_of(
        sales,
        data=MARKET_COLUMNS | {"id": []},
        split={"kind": "time", "folds": 2},
        features={"ratios": RATIOS, "auto_ratios": 2, "own_sales": True},
        train={"metric": "rmsle"} | train,
        models=models,
        roll={"equity": True},
    )


def changes(model, homes, column, factor):
    raised = homes.assign(**{column: homes[column] * factor})
    return model.predict(raised)["estimate"] / model.predict(homes)["estimate"] - 1


@pytest.fixture(scope="module")
def constrained(sales):
    return study(sales, monotone={"up": ["Area"], "down": ["shoe size"]})


@pytest.mark.parametrize("factor", [1.01, 1.1, 1.5, 20])
def test_no_value_moves_against_its_column(sales, constrained, factor):
    assert changes(constrained.model, sales, "area", factor).min() >= 0
    assert changes(constrained.model, sales, "shoe_size", factor).max() <= 0


@pytest.mark.parametrize("name", QUICK_MODELS)
@pytest.mark.parametrize("metric", ["rmse", "mae"])
@pytest.mark.slow
def test_that_holds_for_every_kind_and_metric(sales, name, metric):
    run = study(sales[:300], {name: QUICK_MODELS[name]}, metric=metric, monotone={"up": ["area"]})
    assert changes(run.model, sales, "area", 1.03).min() >= 0


def test_without_the_constraint_some_values_do_fall_and_the_report_says_so(sales, constrained):
    free = study(sales, {"boosted": {"kind": "xgboost", "n_estimators": 30}})
    assert changes(free.model, sales, "area", 1.01).min() < 0
    assert against_the_trends(free.model.explainer)["area"] > 0.02
    assert against_the_trends(constrained.model.explainer)["area"] == 0


def test_the_true_effect_is_still_found_and_is_kept_in_the_file(tmp_path, sales, constrained):
    constrained.model.save(tmp_path / "model")
    found = np.log1p(changes(homeworth.load(tmp_path / "model"), sales.dropna(), "area", 1.5))
    assert found.median() == pytest.approx(AREA_ELASTICITY * np.log(1.5), rel=0.2)


@pytest.mark.parametrize(
    ("monotone", "cause"),
    [
        ({"up": ["kind"]}, "no column of amounts"),
        ({"up": ["aera"]}, 'Did you mean "area"'),
        ({"up": ["area"], "down": ["area"]}, "both up and down"),
        ({"upward": ["area"]}, "train.monotone.upward is not a known key"),
    ],
)
def test_a_slip_is_named(sales, monotone, cause):
    with pytest.raises(HomeworthError, match=cause):
        study(sales, monotone=monotone)


def test_equity_lessens_the_tilt_keeps_the_order_and_reports_its_cost():
    # Without their places, the homes' prices are hard to tell, and estimates lean to the mean.
    sales = made_up_market(6_000).drop(columns=["latitude", "longitude", "parcel_id"])
    settings = {"data": {"date": "sale_date", "areas": ["district"]}, "train": {"metric": "rmsle"}}
    off, on = (study_of(sales, roll={"equity": each}, **settings) for each in (False, True))
    tilts = [
        ratio_statistics(*each.evaluation.sales[["price", "estimate"]].to_numpy().T)["prb"]
        for each in (off, on)
    ]
    assert tilts[0] < -0.03 and abs(tilts[1]) < 0.6 * abs(tilts[0])
    values = [each.model.predict(sales, as_of="2021-01-01")["estimate"] for each in (off, on)]
    pd.testing.assert_series_equal(*(each.rank() for each in values))
    errors = [each.evaluation.leaderboard["cv_rmsle"][0] for each in (off, on)]
    assert 0 < on.model.equity.cost == pytest.approx(errors[1] / errors[0] - 1)
