"""What one sale is, which sales are the market's, and the account of all the others."""

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.market import made_up_market
from homeworth import HomeworthError
from tests.conftest import MARKET_COLUMNS
from tests.studies import QUICK_MODELS, ingested, study_of


@pytest.fixture
def sales(market):
    return market.head(600).copy()


def left_out(sales, **settings):
    return ingested(sales, **MARKET_COLUMNS | settings).account.counts.rows.left_out


def test_exports_that_overlap_count_once_even_if_rounded_otherwise(tmp_path, sales):
    sales[:400].to_csv(tmp_path / "1.csv")
    again = sales[300:].round({"latitude": 4, "longitude": 4, "area": 0}).reset_index(drop=True)
    again.assign(parcel_id=again["parcel_id"].str.lower()).to_csv(tmp_path / "2.csv")
    assert left_out(tmp_path) == {"repeat": 100}
    assert left_out(tmp_path, id=[], exclude=["parcel_id"]) == {"repeat": 100}


def test_a_sale_that_a_later_export_revised_counts_once(tmp_path, sales):
    sales[:400].to_csv(tmp_path / "1.csv", index=False)
    sales[300:].assign(area=sales["area"] + 20).to_csv(tmp_path / "2.csv", index=False)
    assert left_out(tmp_path) == {"repeat": 100}


def test_without_ids_one_place_day_and_price_are_one_sale(sales):
    sales["price"] = sales["price"].round(-5)
    both = pd.concat([sales, sales[:200].assign(area=0, rooms=0)]).drop(columns="parcel_id")
    train = ingested(
        both, {"test_size": 0}, **MARKET_COLUMNS | {"id": [], "bundles": "drop"}
    ).splits.train
    assert len(train) > 580 and train.homes["area"].min() > 0


def test_a_resale_is_no_repeat(sales):
    later = sales[:50].assign(sale_date="2021-06-01", price=sales["price"][:50] * 1.2)
    assert left_out(pd.concat([sales, later])) == {}


def test_a_sale_on_several_rows_counts_as_its_main_row_or_not_at_all(sales):
    cellars = sales[:40].assign(area=np.nan, rooms=0, kind="cellar")
    second_homes = sales[40:50].assign(area=sales["area"][40:50] * 1.5, rooms=9)
    result = ingested(pd.concat([cellars, sales, second_homes]), {"test_size": 0}, **MARKET_COLUMNS)
    assert result.account.counts.rows.left_out == {"part_of_a_larger_sale": 40, "bundle": 20}
    assert result.splits.train.homes["area"].notna().all()


def test_a_nominal_price_is_left_out_and_a_popular_one_is_not(sales):
    sales.loc[:49, "price"], sales.loc[50:99, "price"] = 25_000, 300_000
    assert left_out(sales) == {"nominal_price": 50}


def test_rents_among_sales_are_named(sales):
    sales.loc[:349, "price"] = (sales["price"][:350] / 250).round()
    account = ingested(sales, **MARKET_COLUMNS).account
    assert account.counts.rows.left_out == {"other_market": 350}
    assert "two markets" in " ".join(account.lines())


def test_a_lone_date_does_not_become_the_day_of_valuation(sales):
    sales.loc[0, "sale_date"], sales.loc[1:30, "sale_date"] = "2032-03-01", "1900-01-01"
    assert left_out(sales) == {"lone_date": 31}
    assert study_of(sales, data=MARKET_COLUMNS).model.info["period"][1] < "2021"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            {"column": "kind", "not_in": ["flatt"]},
            'no row of "kind" holds that. Did you mean "flat"',
        ),
        ({"column": "area", "min": "large"}, "must be a number"),
    ],
)
def test_a_slip_in_a_filter_is_refused(sales, rule, message):
    with pytest.raises(HomeworthError, match=message):
        left_out(sales, keep=[rule])


def test_a_bound_in_quotes_is_still_a_number(sales):
    expected = {"keep[0] area": (sales["area"] < 100).sum()}
    assert left_out(sales, keep=[{"column": "area", "min": "100"}]) == expected


@pytest.fixture(scope="module")
def spoiled():
    """A market, and the same with 3% of its sales at 0.3 of their worth."""
    sales = made_up_market(3_000, seed=5)
    is_bad = np.random.default_rng(1).random(len(sales)) < 0.03
    return sales, sales.assign(price=sales["price"].where(~is_bad, 0.3 * sales["price"])), is_bad


@pytest.mark.slow
def test_a_bad_sale_does_not_move_the_home_next_door(spoiled):
    clean, dirty, is_bad = spoiled
    next_door = clean[is_bad].assign(parcel_id="new", latitude=clean["latitude"] + 0.0002)

    def mean_shift(screen):
        models = {name: QUICK_MODELS[name] for name in ("ridge", "boosted")}
        settings = {"split": {"folds": 2}, "train": {"metric": "rmsle"}, "models": models}
        before, after = (
            study_of(sales, data=MARKET_COLUMNS, features={"screen": screen}, **settings).model
            for sales in (clean, dirty)
        )
        return (
            after.predict(next_door)["estimate"] / before.predict(next_door)["estimate"]
        ).mean() - 1

    assert abs(mean_shift(screen=True)) < 0.015
    assert mean_shift(screen=False) < -0.025


def test_screened_sales_are_listed_and_the_test_keeps_its_own(spoiled):
    _, dirty, is_bad = spoiled
    study = study_of(dirty, data=MARKET_COLUMNS, split={"folds": 2}, train={"metric": "rmsle"})
    review = study.evaluation.review
    assert set(review["reason"]) <= {"far_from_its_estimate", "slip_of_a_digit"}
    assert dirty["parcel_id"][is_bad].isin(review["parcel_id"]).mean() > 0.95
    assert len(review) < is_bad.sum() + 10
    assert (review["estimate"] / review["price"]).median() == pytest.approx(1 / 0.3, rel=0.1)
    # Scored on the clean sales alone, the error would be about 0.13.
    assert study.evaluation.leaderboard["test_rmsle"][0] > 0.2
    beside = dirty[is_bad].head(1).assign(parcel_id="new", area=101.5)
    assert set(study.model.comparables(beside)["parcel_id"]).isdisjoint(review["parcel_id"])


def test_the_user_can_overrule_each_line_of_the_review(tmp_path, sales):
    sales.loc[3, "price"], sales.loc[4, "price"] = 10, sales["price"][4] / 5
    sales.to_csv(tmp_path / "sales.csv", index=False)

    def review(**data):
        params = {"data": data, "split": {"folds": 2}, "models": {"line": {"kind": "ridge"}}}
        return homeworth.fit(tmp_path / "sales.csv", "price", params, verbose=False).review

    first = review()
    assert first.head(2)[["file", "line", "reason"]].to_numpy().tolist() == [
        ["sales.csv", 5, "token_price"],
        ["sales.csv", 6, "far_from_its_estimate"],
    ]
    own = pd.DataFrame({"parcel_id": ["p-0000009"], "decision": ["Leave out"]})
    path = tmp_path / "decisions.csv"
    pd.concat([first.assign(decision="use"), own]).to_csv(path, index=False)
    assert review(decisions=path)[["line", "reason"]].to_numpy().tolist() == [[11, "decision"]]
    pd.concat([own, pd.DataFrame({"line": [11], "decision": ["use"]})]).to_csv(path, index=False)
    with pytest.raises(HomeworthError, match="line 3: line 2 decides this sale the other way"):
        review(decisions=path)
    own.assign(parcel_id="nowhere").to_csv(path, index=False)
    with pytest.raises(HomeworthError, match="decisions.csv, line 2: no sale has this parcel_id"):
        review(decisions=path)


def test_a_kind_of_home_that_is_always_cheap_is_a_market_and_is_not_screened(market):
    is_capped = (market["shoe_size"].round() == 42) & (market["rooms"] == 4)
    sales = market.assign(price=market["price"].where(~is_capped, 0.4 * market["price"]))
    review = study_of(
        sales, data=MARKET_COLUMNS, split={"folds": 2, "test_size": 0}
    ).evaluation.review
    assert is_capped.sum() > 80 and len(review) < 0.2 * is_capped.sum()
