import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from homeworth import HomeworthError
from homeworth.sales.assignment import TEST
from tests.conftest import MARKET_COLUMNS
from tests.studies import ROOT, ingested, study_of


def folds_of(result):
    return list(result.splits.folds())


def roles_of(result):
    """Each sale's fold, or TEST."""
    return pd.concat([result.splits.train.meta, result.splits.test.meta])["fold"].sort_index()


def test_california_is_split_as_in_the_reference():
    split = {"by": "median_income", "bins": [1.5, 3, 4.5, 6]}
    result = ingested(
        pd.read_csv(ROOT / "data/raw/california.csv"), split, target="median_house_value"
    )
    is_test = roles_of(result) == TEST
    assert is_test.value_counts().to_dict() == {False: 16_512, True: 4_128}
    assert list(is_test[[12655, 15502, 2908, 5241, 17352, 3505]]) == [False] * 3 + [True] * 3
    shares = [0.039789, 0.318859, 0.350594, 0.176296, 0.114462]
    assert list(result.account.strata["train"]) == pytest.approx(shares, abs=5e-7)


def test_a_random_split_is_that_of_scikit_learn(market):
    assert set(ingested(market, {"kind": "random"}).test_prices.index) == set(
        train_test_split(market.index, test_size=0.2, random_state=42)[1]
    )


def test_rows_that_are_not_sales_are_left_out_and_counted(market):
    sales = market.head(100).astype({"price": object})
    sales.loc[:5, "price"] = ["", 0, "inf", -5, 10, "call us"]
    rows = ingested(sales).account.counts.rows
    assert rows.left_out == {"no_price": 3, "zero_or_negative_price": 2, "token_price": 1}
    assert (rows.read, rows.used, rows.train + rows.test) == (100, 94, 94)


def test_token_prices_are_found_even_when_they_are_most_rows(market):
    sales = market.head(200).assign(
        price=lambda table: table["price"].where(table.index >= 120, 10)
    )
    assert ingested(sales).account.counts.rows.left_out == {"token_price": 120}


def test_each_keep_rule_counts_its_rows(market):
    keep = [
        {"column": "kind", "not_in": ["FLAT"]},
        {"column": "area", "min": 80, "max": 200},
        {"column": "sale_date", "min": "2019-01-01"},
    ]
    houses = market[market["kind"] != "flat"]
    sized = houses[houses["area"].between(80, 200)]
    assert ingested(market, keep=keep).account.counts.rows.left_out == {
        "keep[0] kind": len(market) - len(houses),
        "keep[1] area": len(houses) - len(sized),
        "keep[2] sale_date": (sized["sale_date"] < "2019").sum(),
    }


@pytest.mark.parametrize("kind", ["stratified", "random", "time", "group", "spatial"])
@pytest.mark.parametrize("folds", [1, 4])
def test_rows_that_may_be_one_sale_share_a_role(market, kind, folds):
    sales = pd.concat([market.head(300)] * 2, ignore_index=True).assign(
        parcel_id=[f"P{at}" for at in range(600)]
    )
    split = {"kind": kind, "folds": folds, "by": "area" if kind == "group" else None}
    fold = roles_of(ingested(sales, split, **MARKET_COLUMNS)).to_numpy()
    assert list(fold[:300]) == list(fold[300:])


@pytest.mark.parametrize("folds", [1, 3])
def test_by_time_every_fold_is_scored_on_later_sales(market, folds):
    cut = folds_of(ingested(market, {"kind": "time", "folds": folds}, **MARKET_COLUMNS))
    assert len(cut) == folds + 1
    assert all(each.train.meta.day.max() < each.validation.meta.day.min() for each in cut)
    assert len(cut[-1].validation) == pytest.approx(600, abs=10)


def test_a_group_is_never_on_both_sides(market):
    for each in folds_of(ingested(market, {"kind": "group", "by": "district"})):
        assert set(each.train.columns["district"]).isdisjoint(each.validation.columns["district"])


def test_a_spatial_split_holds_out_sales_far_from_the_rest(market):
    def gap(kind):
        final = folds_of(ingested(market, {"kind": kind}, **MARKET_COLUMNS))[-1]
        offsets = final.validation.meta.points[:, None] - final.train.meta.points
        return np.median(np.linalg.norm(offsets, axis=2).min(axis=1))

    assert gap("spatial") > 2.5 * gap("random")


def test_useless_columns_are_judged_on_training_rows_and_named(market):
    sales = market.head(200).assign(
        nothing=None, remark=[f"a fine home, no. {at}" for at in range(200)], late="old"
    )
    sales.loc[ingested(sales).test_prices.index, "late"] = "new"
    set_aside = ingested(sales, id=["parcel_id"]).account.counts.columns.set_aside
    assert set_aside == {"nothing": "empty", "remark": "free text", "late": "constant"}


def test_zero_zero_is_no_place(market):
    sales = market.head(100).copy()
    sales.loc[0, ["latitude", "longitude"]] = 0
    assert (
        ingested(sales, split={"test_size": 0}, **MARKET_COLUMNS)
        .splits.train.homes["latitude"]
        .isna()
        .sum()
        == 1
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "sales.csv is empty"),
        ("area,price\n", "a header but no rows"),
        ("area,price\n" + "".join(f"{at},5\n" for at in range(30)), 'the same "price"'),
        ("area,price\n1,5\n2,6\n3,7\n", "too few rows"),
        (
            "area,price\n"
            + "".join(f"{at},{at} {'EUR' if at % 2 else 'PLN'}\n" for at in range(30)),
            "in one currency",
        ),
    ],
    ids=range(5),
)
def test_a_hopeless_table_gets_its_cause(tmp_path, content, message):
    (tmp_path / "sales.csv").write_text(content, encoding="utf-8")
    with pytest.raises(HomeworthError, match=message):
        study_of(tmp_path / "sales.csv")
