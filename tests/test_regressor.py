import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import homeworth
from homeworth import HomeworthRegressor

QUICK = {"split": {"folds": 2}, "models": {"ridge": {"kind": "ridge"}}}


@pytest.fixture(scope="module")
def sales(market):
    return market.head(300).drop(columns="price"), market.head(300)["price"]


@pytest.mark.filterwarnings("ignore:.* left out")
@parametrize_with_checks([HomeworthRegressor(QUICK)])
@pytest.mark.slow
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_it_gives_the_estimates_of_fit_as_an_array_and_survives_pickling(sales):
    x, y = sales
    regressor = clone(HomeworthRegressor(QUICK)).fit(x, y)
    params = QUICK | {"split": {"folds": 2, "test_size": 0}}
    expected = homeworth.fit(x.assign(price=y), "price", params).predict(x)["estimate"]
    assert type(regressor.predict(x)) is np.ndarray
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(regressor)).predict(x), expected)


@pytest.mark.slow
def test_it_works_in_cross_validation_a_pipeline_and_a_grid_search(sales):
    x, y = sales
    in_feet = FunctionTransformer(lambda homes: homes.assign(area=homes["area"] * 10.76))
    scores = cross_val_score(make_pipeline(in_feet, HomeworthRegressor(QUICK)), x, y, cv=2)
    assert scores.min() > 0.6
    numbers = x[["area", "shoe_size"]]
    assert (
        make_pipeline(StandardScaler(), HomeworthRegressor(QUICK)).fit(numbers, y).score(numbers, y)
        > 0.15
    )
    blind = QUICK | {"data": {"use": ["shoe_size"], "coordinates": None}}
    search = GridSearchCV(HomeworthRegressor(), {"params": [blind, QUICK]}, cv=2).fit(x, y)
    assert search.best_params_ == {"params": QUICK}


def test_prices_go_with_their_rows_by_position_and_a_column_may_share_their_name(sales):
    x, y = sales
    x = x.rename(columns={"area": "Price"}).set_axis(x.index[::-1])
    assert HomeworthRegressor(QUICK).fit(x, y).score(x, y) > 0.7


def test_rows_and_columns_that_it_leaves_out_are_warned_of(sales):
    x, y = sales
    with pytest.warns(UserWarning) as warned:
        HomeworthRegressor(QUICK).fit(x.assign(tax=y / 50), pd.Series(y).where(y.index > 2, 0))
    assert [str(each.message)[:25] for each in warned] == [
        "3 rows were left out: zer",
        '"tax" was excluded as a l',
    ]


def test_a_polars_frame_gives_what_a_pandas_one_does(sales):
    homes, prices = sales
    theirs = pl.from_pandas(homes).with_columns(
        pl.col("sale_date").str.to_date(), pl.col("kind").cast(pl.Categorical)
    )
    regressor = HomeworthRegressor(QUICK).fit(theirs, pl.Series(prices))
    assert regressor.model_.params["data"]["date"] == "sale_date"
    expected = HomeworthRegressor(QUICK).fit(homes, prices).predict(homes)
    np.testing.assert_allclose(regressor.predict(theirs), expected)
    model = homeworth.fit(
        theirs.with_columns(price=pl.Series(prices)), "price", QUICK, verbose=False
    )
    assert len(model.predict(theirs)) == len(model.comparables(theirs[:1], count=5)) * 60
