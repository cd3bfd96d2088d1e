import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, RobustScaler, StandardScaler

from benchmarks.market import YEARLY_GROWTH
from homeworth.params.sections import Encode, Features, Impute
from homeworth.sales.folds import Fold
from homeworth.training import folds
from tests.conftest import MARKET_COLUMNS
from tests.studies import rows_of

SALES = pd.DataFrame(
    {
        "area": [50, 60, 60, np.nan, 200, 90, 75, 80],
        "rooms": [1, 2, 0, 3, 6, 3, 2, 4],
        "grade": ["Gd", "Po", None, "Gd", "Ex", "Gd", "Po", "Gd"],
        "price": [100, 120, 90, 150, 400, 180, 130, 170],
    }
)
HOMES = pd.DataFrame({"area": [np.nan, 70], "rooms": [np.nan, 2], "grade": [None, "Fa"]})
UNSCALED = {"scale": "none", "categories": "one_hot"}


@pytest.fixture
def prepare(tmp_path):
    """The training rows, and other rows as the steps prepare them after a trip through a file."""

    def prepare(sales=SALES, homes=HOMES, data=None, impute=None, features=None, encode=UNSCALED):
        rows, to_price = rows_of(sales, homes, **data or {})
        steps = (
            Impute.parse(impute, "impute"),
            Features.parse(features, "features"),
            Encode.parse(encode, "encode"),
        )
        fitted, fold = folds.prepare(Fold("only", rows, to_price), *steps, 0)
        fitted.save(tmp_path / "steps.zip")
        return fold.train, type(fitted).open(tmp_path / "steps.zip").transform(to_price)[0]

    return prepare


@pytest.mark.parametrize("strategy", ["mean", "median", "most_frequent", "constant"])
def test_numbers_are_filled_as_scikit_learn_fills_them(prepare, strategy):
    fitted, priced = prepare(impute={"numbers": strategy, "number_constant": -1})
    names = ["area", "rooms"]
    imputer = SimpleImputer(strategy=strategy, fill_value=-1).fit(SALES[names])
    np.testing.assert_allclose(fitted.matrix(names), imputer.transform(SALES[names]))
    np.testing.assert_allclose(priced.matrix(names), imputer.transform(HOMES[names]))
    assert list(priced.columns["area was missing"]) == [1, 0]
    assert "rooms was missing" not in priced.columns


@pytest.mark.parametrize(
    ("impute", "filled"),
    [
        ({"categories": "most_frequent"}, "Gd"),
        ({"categories": "constant"}, "(missing)"),
        ({"columns": [{"column": "grade", "strategy": "constant", "value": "po"}]}, "Po"),
    ],
)
def test_categories_are_filled(prepare, impute, filled):
    fitted, priced = prepare(impute=impute)
    assert fitted.columns[f"grade = {filled}"][2] == priced.columns[f"grade = {filled}"][0] == 1


def test_columns_with_missing_values_can_be_dropped(prepare):
    _, priced = prepare(impute={"numbers": "drop_column", "categories": "drop_column"})
    assert {name: list(values) for name, values in priced.columns.items()} == {"rooms": [2.5, 2]}


def test_dropping_rows_with_missing_values_still_prices_every_row(prepare):
    fitted, priced = prepare(impute={"numbers": "drop_rows", "categories": "drop_rows"})
    assert list(fitted.meta.row) == [0, 1, 4, 5, 6, 7]
    assert list(priced.columns["area"]) == [77.5, 70]


def test_missing_values_can_be_left_column_by_column(prepare):
    _, priced = prepare(impute={"columns": [{"column": "area", "strategy": "leave"}]})
    assert np.isnan(priced.columns["area"][0])
    assert priced.columns["rooms"][0] == 2.5


def test_a_ratio_is_finite_where_its_denominator_is_zero_and_outlives_its_columns(prepare):
    ratio = {"name": "room size", "of": "area", "per": "rooms"}
    fitted, priced = prepare(features={"ratios": [ratio], "drop": ["area", "rooms"]})
    assert list(fitted.columns["room size"][:3]) == [50, 30, 30]
    assert priced.columns["room size"][1] == 35
    assert "area" not in priced.columns


def test_ratios_are_found_for_columns_that_grow_together(prepare, market):
    sales = market[["area", "rooms", "shoe_size", "price"]]
    assert list(prepare(sales, sales, features={"auto_ratios": 5})[1].columns)[3:] == [
        "area / rooms"
    ]


@pytest.mark.parametrize(
    ("strategy", "encoder"),
    [
        ("one_hot", OneHotEncoder(handle_unknown="ignore", sparse_output=False)),
        ("ordinal", OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)),
    ],
)
def test_categories_are_encoded_as_scikit_learn_encodes_them(prepare, strategy, encoder):
    _, priced = prepare(encode={"categories": strategy, "scale": "none"})
    expected = encoder.fit(SALES[["grade"]].fillna("(missing)")).transform(
        HOMES[["grade"]].fillna("(missing)")
    )
    np.testing.assert_array_equal(priced.matrix(priced.named("one_hot", "code")), expected)


def test_a_given_order_ranks_values_even_unseen_ones(prepare):
    ordered = [{"columns": ["grade"], "order": ["Po", "Fa", "TA", "Gd", "Ex"]}]
    fitted, priced = prepare(encode={"ordered": ordered, "scale": "none"})
    assert list(fitted.columns["grade"][:5]) == [3, 0, -1, 3, 4]
    assert list(priced.columns["grade"]) == [-1, 1]


@pytest.mark.parametrize(
    ("above", "tag"), [("drop", None), ("ordinal", "code"), ("target", "target")]
)
def test_another_treatment_takes_over_above_the_limit(prepare, above, tag):
    assert prepare(encode={"max_one_hot": 3, "above_max": above})[1].tags.get("grade") == tag
    exception = [{"column": "grade", "strategy": "one_hot"}]
    assert (
        "grade = Gd"
        in prepare(encode={"max_one_hot": 3, "above_max": above, "columns": exception})[1].tags
    )


def test_a_target_encoding_never_holds_the_rows_own_price(prepare, market):
    sales = market.head(300)[["parcel_id", "district", "price"]]
    dearer = sales.assign(price=sales["price"].where(sales.index != 7, 9e6))
    settings = {
        "data": {"id": ["parcel_id"]},
        "features": {"screen": False},
        "encode": {"categories": "target", "scale": "none"},
    }
    before, after = prepare(sales, sales, **settings), prepare(dearer, sales, **settings)
    for old, new in zip(before, after, strict=True):
        assert new.columns["district"][7] == pytest.approx(old.columns["district"][7], rel=1e-6)
        assert not np.allclose(old.columns["district"], new.columns["district"])


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler()), ("robust", RobustScaler())]
)
def test_numbers_are_scaled_as_scikit_learn_scales_them(prepare, scale, scaler):
    fitted, priced = prepare(encode={"scale": scale, "categories": "one_hot"})
    np.testing.assert_allclose(
        priced.columns["rooms"],
        scaler.fit(SALES[["rooms"]].to_numpy()).transform([[2.5], [2]])[:, 0],
        rtol=1e-6,
    )
    assert set(fitted.columns["grade = Gd"]) == {0, 1}


def test_the_market_index_recovers_the_growth_and_carries_it_on_damped(prepare, market):
    homes = market.head(4).assign(
        sale_date=["2019-01-01", "2020-01-01", "2021-12-31", "2026-12-31"]
    )
    first, second, next_year, far = prepare(market, homes, MARKET_COLUMNS)[1].meta.offset
    assert second - first == pytest.approx(YEARLY_GROWTH, abs=0.015)
    assert 0.4 * YEARLY_GROWTH < next_year < 1.3 * YEARLY_GROWTH
    assert next_year < far < 4 * YEARLY_GROWTH


def test_a_home_is_not_handed_its_own_sale_unless_the_user_opts_in(prepare, market):
    sales = market.head(500).assign(price=lambda table: table["price"].where(table.index != 0, 5e7))
    resale = sales.head(1).assign(sale_date="2021-06-01", area=99)

    def nearest_price(homes, **features):
        priced = prepare(sales, homes, MARKET_COLUMNS, features=features | {"screen": False})[1]
        return np.exp(priced.columns["price of nearest 3"][0] + np.log(sales["price"]).mean())

    assert nearest_price(resale) < 1e6
    assert nearest_price(sales.head(1).drop(columns="parcel_id")) < 1e6
    assert nearest_price(sales.head(1), own_sales=True) < 1e6
    assert nearest_price(resale, own_sales=True) > 2e6
    assert nearest_price(resale.assign(parcel_id="next door")) > 2e6


def test_a_sale_sees_no_neighbour_of_its_own_group(market):
    rows = rows_of(
        market.assign(price=np.where(market["district"] == "D12", 9e6, 1e5)), **MARKET_COLUMNS
    )
    rows = rows.with_meta(group=rows.columns["district"].codes.astype(int))
    fitted = folds.add_features(
        Fold("only", rows, rows), Features(market_index=False, screen=False), 0
    )[1].train
    own = (market["district"] == "D12").to_numpy()
    cheap = np.log(1e5) - np.log(rows.meta.price).mean()
    np.testing.assert_allclose(fitted.columns["price of nearest 64"][own], cheap, atol=3e-4)
