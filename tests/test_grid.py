"""The grid of comparable sales does not contradict itself."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.market import made_up_market
from homeworth.params.sections import Report
from homeworth.reports.valuation_page import Subject, valuation_page
from homeworth.tables.table import Table
from tests.conftest import MARKET_COLUMNS
from tests.studies import study_of

# Each scale runs from the worst to the best. Neither has an effect, so only noise could give one.
SCALES = {"grade": ["C", "C +", "B -", "B", "A"], "state": ["Poor", "Fair", "Good", "Very good"]}


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    grades = {name: random.choice(scale, 900) for name, scale in SCALES.items()}
    return made_up_market(900).assign(**grades, basement_area=random.integers(0, 900, 900))


@pytest.fixture(scope="module")
def model(sales):
    models = {"trees": {"kind": "xgboost", "n_estimators": 60, "learning_rate": 0.3}}
    return study_of(sales, data=MARKET_COLUMNS, split={"folds": 2}, models=models).model


@pytest.mark.parametrize("row", range(6))
def test_one_difference_has_one_rate_and_better_never_counts_against(model, sales, row):
    home = sales.iloc[[row]]
    found = model.adjusted_sales(home, "2021-01-01", 8)
    others, amounts = found.homes(), found.amounts
    for name in ("area", "basement_area"):
        rates = (amounts[name] / (home[name].iloc[0] - others[name])).dropna()
        assert rates.min() >= 0 and np.ptp(rates) < 1e-6
    assert amounts["area"].any()
    for name, scale in SCALES.items():
        steps = scale.index(home[name].iloc[0]) - others[name].astype(str).map(scale.index)
        assert (steps * amounts[name] >= 0).all()
        assert amounts[name].groupby(steps).nunique().max() == 1
    assert (found.figures()["date"] > pd.Timestamp("2019-01-01")).all()


def test_the_page_claims_support_only_where_the_value_lies_among_the_sales(model, sales):
    def page(factor):
        home = model.read(Table.of(sales.iloc[[1]]))[0]
        middle = model.comparables(home)["adjusted_price"].median()
        line = dict.fromkeys(("value", "low", "high"), factor * middle)
        line |= {"prior": np.nan, "notes": "", "model": "m", "status": "ok"}
        line |= {"override": "", "is_vacant": False, "land": np.nan, "buildings": []}
        return valuation_page(model, Subject("A home", home, on_roll=line), Report())

    assert "so they support the value" in page(1)
    assert "support" not in page(3) and "above them all" in page(3)
