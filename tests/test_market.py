"""The index past the last sale, local trends, and a published index."""

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.market import FIRST_DAY
from benchmarks.town import YEARLY_GROWTH, made_up_town
from homeworth.errors import HomeworthError
from homeworth.params.sections import Data
from homeworth.preparation.features.backtests import USUAL_CARRY, Backtests
from homeworth.preparation.features.price_level import PriceLevel
from homeworth.sales.index_file import read_index
from homeworth.tables.dates import day_text

COLUMNS = {"date": "sale_date", "areas": ["district"], "id": ["parcel"], "text": []}


@pytest.fixture(scope="module")
def town():
    return made_up_town(1_500).drop(columns=["remarks", "address"])


def fitted(sales, data=None, **features):
    params = {
        "data": COLUMNS | (data or {}),
        "split": {"test_size": 0, "folds": 2},
        "features": features,
        "models": {"line": {"kind": "ridge"}},
    }
    return homeworth.fit(sales, "price", params, verbose=False)


def growth(model, homes, start, end):
    before, after = (model.predict(homes, as_of=day)["estimate"] for day in (start, end))
    return np.log(after / before).mean()


def backtests_of(level_by_year, years=20):
    random = np.random.default_rng(0)
    times = random.uniform(0, years, 20_000)
    residuals = level_by_year(times) + random.normal(0, 0.1, len(times))
    return Backtests.of(PriceLevel.of(365.25 * times, residuals))


def test_trends_that_lasted_are_carried_further_than_those_that_turned():
    falling = backtests_of(lambda years: -0.06 * years)
    turning = backtests_of(lambda years: 0.15 * np.sin(2 * np.pi * years / 3.5))
    assert falling.carry["fall"] > 0.8 > USUAL_CARRY["fall"]
    assert turning.carry["rise"] < 0.3 and turning.carry["fall"] < 0.2
    assert turning.yearly_error > 2 * falling.yearly_error


def test_a_short_history_keeps_what_is_usual():
    assert backtests_of(lambda years: -0.06 * years, years=1).carry == pytest.approx(USUAL_CARRY)


def test_a_district_that_outgrew_the_town_is_valued_at_its_own_level(town):
    years = (pd.to_datetime(town["sale_date"]) - FIRST_DAY).dt.days / 365.25
    rising = town["district"] == "D1"
    sales = town.assign(price=town["price"] * np.exp(0.1 * years * rising))
    model, span = fitted(sales), ("2018-07-01", "2023-07-01")
    gap = growth(model, town[rising], *span) - growth(model, town[~rising], *span)
    assert gap == pytest.approx(0.5, abs=0.12)


def test_a_town_that_moves_as_one_has_hardly_any_local_trend(town):
    model = fitted(town)
    by_district = [
        growth(model, homes, "2018-07-01", "2023-07-01") for _, homes in town.groupby("district")
    ]
    np.testing.assert_allclose(by_district, 5 * YEARLY_GROWTH, atol=0.06)


def test_a_published_index_carries_prices_past_the_last_sale(tmp_path, town):
    months = pd.date_range("2020-01-01", "2025-12-01", freq="MS")
    levels = 100 * np.exp(np.where(months < "2024", 0.02, -0.1).cumsum() / 12)
    pd.DataFrame({"month": months, "level": levels}).to_csv(tmp_path / "index.csv", index=False)
    own, told = fitted(town), fitted(town, {"index": tmp_path / "index.csv"})
    homes, span = town[:50], ("2024-07-01", "2025-07-01")
    assert growth(own, homes, *span) > 0
    assert growth(told, homes, *span) == pytest.approx(-0.1, abs=0.01)
    # Among the sales, it is the sales that count.
    assert growth(told, homes, "2020-07-01", "2022-07-01") > 0.07
    wide, narrow = (each.predict(homes, as_of="2025-12-01") for each in (own, told))
    assert (narrow["high"] / narrow["low"]).mean() < (wide["high"] / wide["low"]).mean()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("month,a,b\n2020-01-01,1,2\n2021-01-01,1,2\n", "must have two columns"),
        ("month,change\n2020-01-01,0.4\n2021-01-01,-0.2\n", "not rates of change"),
        ("month,value\n2020-01-01,7.0\n2021-01-01,6.4\n", "not rates of change"),
        ("month,level\n2020-01-01,170\n2020-02-01,100\n", "jumps from 170 to 100"),
        ("month,level\n2030-01-01,100\n2031-01-01,102\n", "must reach back to the last sale"),
    ],
)
def test_a_file_that_is_no_index_is_refused(tmp_path, town, content, cause):
    (tmp_path / "index.csv").write_text(content)
    with pytest.raises(HomeworthError, match=cause):
        fitted(town, {"index": tmp_path / "index.csv"})


@pytest.mark.parametrize(
    "content",
    [
        "date,level\n01/04/2020,100\n01/07/2020,102\n01/10/2020,105\n",
        "date,level\n2020-Q2,100\n2020-Q3,102 p\n2020-Q4,105 e\n2021-Q1,:\n",
        "date,level\n2020-06-30,100\n2020-09-30,102\n2020-12-31,105\n",
        "date,level\n2020M06,100\n2020M09,102\n2020M12,105\n",
        "state,yr,qtr,index\nVA,2020,2,100\nVA,2020,3,102\nVA,2020,4,105\nVA,2021,1,\n",
    ],
)
def test_a_quarterly_index_is_the_same_however_it_is_published(tmp_path, content):
    (tmp_path / "index.csv").write_text(content)
    index = read_index(Data(index=str(tmp_path / "index.csv"), day_first=False))
    assert [day_text(day)[:7] for day in index.days] == ["2020-05", "2020-08", "2020-11"]
    np.testing.assert_allclose(np.exp(index.logs), [100, 102, 105])


def test_ranges_widen_with_the_horizon(town):
    model = fitted(town)
    priced = [model.predict(town[:50], as_of=f"{year}-01-01") for year in (2024, 2026, 2030)]
    widths = [np.log(each["high"] / each["low"]).mean() for each in priced]
    assert widths[0] < widths[1] < widths[2]
