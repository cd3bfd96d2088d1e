"""A study says what failed, and its figures hold where the first release's did not."""

import numpy as np
import pandas as pd
import pytest

from homeworth.evaluation.breakdown import SMALL_GROUPS
from homeworth.params.sections import Encode
from homeworth.preparation.encode import Encoder
from homeworth.preparation.features.cross_fitting import InnerFolds
from tests.conftest import MARKET_COLUMNS
from tests.studies import rows_of, study_of

QUICK = {"data": MARKET_COLUMNS, "split": {"folds": 2}, "train": {"metric": "rmsle"}}


def test_the_report_opens_with_ranges_that_did_not_hold_and_a_biased_area(market):
    jump = np.where((market["sale_date"] > "2020-06") & (market["kind"] == "flat"), 1.5, 1)
    settings = QUICK | {"split": {"kind": "time", "folds": 2}, "report": {"by": "kind"}}
    settings["roll"] = {}
    page = study_of(market.assign(price=market["price"] * jump), **settings).page()
    opening = page[page.index("<h1>") : page.index("<img")]
    assert "ranges did not hold" in opening
    assert "median ratio is outside" in opening and "where Kind is flat" in opening


def test_a_model_that_adds_nothing_is_called_that(market):
    noise = np.random.default_rng(0).lognormal(12, 0.2, 600).round()
    (first, *_) = study_of(market.head(600).assign(price=noise), **QUICK).evaluation.failures
    assert first.startswith("The model does no better than")


def test_a_sound_study_has_no_failure(market):
    assert study_of(market, **QUICK).evaluation.failures == []


def test_small_groups_are_pooled_and_not_dropped(market):
    lanes = ["main" if at < 500 else f"lane {at % 100}" for at in range(1_000)]
    sales = market.head(1_000).assign(lane=lanes)
    coverage = study_of(sales, **QUICK, report={"by": "lane"}).evaluation.coverage
    lanes = coverage[coverage["by"] == "lane"]
    assert (list(lanes["group"]), lanes["sales"].sum()) == (["main", SMALL_GROUPS], 200)


def test_a_rise_in_the_market_is_not_taken_for_the_bias_of_logs(market):
    years = (pd.to_datetime(market["sale_date"]) - pd.Timestamp("2018-01-01")).dt.days / 365
    sales = market.assign(price=market["price"] * np.exp(0.1 * years**2))
    settings = {"split": {"kind": "time", "folds": 2}, "train": {"metric": "rmse", "target": "log"}}
    estimates = study_of(sales, **QUICK | settings).model.predict(sales)["estimate"]
    assert estimates.sum() / sales["price"].sum() == pytest.approx(1, abs=0.015)


def test_a_yes_or_no_column_counts_in_comparables_and_has_an_effect(market):
    water = market.index % 10 == 0
    sales = market.assign(water=np.where(water, "Y", "N"), price=market["price"] * (1 + water))
    model = study_of(sales, **QUICK).model
    shares = [model.comparables(sales.iloc[[at]])["water"].mean() for at in range(0, 100, 10)]
    assert np.mean(shares) > 0.8
    no, yes = model.effect("water").sort_values("value")["estimate"]
    assert yes / no == pytest.approx(2, rel=0.1)


def test_a_level_that_too_few_sales_support_is_refused(market):
    with pytest.raises(ValueError, match="needs 99 cross-validated sales"):
        study_of(market.head(60), **QUICK, ranges={"level": 0.99})


def test_xgboosts_own_huber_loss_learns_raw_prices(market):
    models = {"huber": {"kind": "xgboost", "objective": "reg:pseudohubererror", "target": "none"}}
    assert study_of(market.head(600), **QUICK, models=models).model.info["cv"]["r2"] > 0.5


def test_the_codes_that_trees_get_do_not_hold_the_rows_own_price(market):
    def code_of_the_first(price):
        sales = market.head(300)[["district", "area", "price"]].copy()
        sales.loc[0, "price"] = price
        encoded = Encoder.fit_transform(InnerFolds.fit_transform(rows_of(sales), 0)[1], Encode())[1]
        return encoded.columns[encoded.named("auto_code")[0]][0]

    assert code_of_the_first(1) == code_of_the_first(1e12)


def test_a_turn_of_the_market_is_told_in_words_and_a_steady_one_is_no_alarm(market):
    days = (pd.to_datetime(market["sale_date"]) - pd.Timestamp("2020-06-01")).dt.days
    settings = QUICK | {"split": {"kind": "time", "folds": 2}}
    boom = market.assign(price=market["price"] * np.exp(0.3 * days.clip(0) / 365))
    assert "so its estimates run low from" in study_of(boom, **settings).page()
    assert "about as the model expected" in study_of(market, **settings).page()


def test_the_report_says_where_it_is_weak_and_what_the_worst_misses_share(market):
    noise = np.random.default_rng(0).lognormal(0, 0.3 * (market["kind"] == "flat"))
    sales = market.assign(price=market["price"] * noise)
    page = study_of(sales, **QUICK, report={"by": "kind"}).page()
    assert "% where Kind is flat" in page and "% have Kind flat, against" in page
