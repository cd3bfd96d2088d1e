"""Columns that were made from the price are found and blamed. Honest strong ones stay."""

import numpy as np
import pandas as pd
import pytest

from homeworth import HomeworthError
from homeworth.checks.leaks import scan_for_leaks
from homeworth.checks.suspects import Suspects
from homeworth.tables.table import Table
from tests.studies import ingested, study_of
from tests.test_init import plan


def scan(sales):
    train = ingested(sales, {"test_size": 0}, id=["parcel_id"]).splits.train
    return scan_for_leaks(Suspects.of(Table.of(sales), train))


def blamed(sales):
    return {finding.column for finding in scan(sales).leaks}


def noisy(values, deviation, seed=0):
    return values * np.exp(np.random.default_rng(seed).normal(0, deviation, len(values)))


@pytest.mark.parametrize(
    "leak",
    [
        lambda sales: (sales["price"] / 4.32).round(),
        lambda sales: np.log(sales["price"]),
        lambda sales: sales["price"] + sales["fees"],
        lambda sales: (0.02 * sales["price"] + 0.05 * (sales["price"] - 300_000).clip(0)).round(),
        lambda sales: (sales["price"] / sales["area"]).round(2),
        lambda sales: (sales["price"] * 1.21).where(sales.index % 4 == 0),
    ],
    ids=["currency", "log", "total", "tax in bands", "per area", "partly filled"],
)
def test_a_leak_is_caught_whatever_it_is_called_and_its_partner_is_kept(market, leak):
    sales = market.assign(fees=np.random.default_rng(0).uniform(0, 150_000, len(market)).round())
    assert [finding.column for finding in scan(sales.assign(v17=leak)).leaks] == ["v17"]


def test_an_assessment_is_reported_as_a_strong_price_and_kept(market):
    noise = np.random.default_rng(0).normal(0, 0.12, len(market))
    result = scan(market.assign(assessed_value=0.8 * market["price"] * np.exp(noise)))
    assert not result.leaks
    assert [(finding.column, finding.is_price) for finding in result.strong] == [
        ("assessed_value", True)
    ]


def test_the_pipeline_stops_at_a_leak_until_it_is_excluded_or_trusted(market):
    sales = market.head(200).assign(euros=lambda table: table["price"] * 0.9)
    with pytest.raises(
        HomeworthError, match=r'"euros" gives the price away.*data.exclude.*data.trust'
    ):
        study_of(sales)
    account = study_of(sales, data={"exclude": ["euros"]}).ingested.account
    assert [leak.column for leak in account.leaks] == ["euros"]
    assert "euros" in study_of(sales, data={"trust": ["euros"]}).model.info["columns"]


MADE = {
    "ratio to an assessment": lambda sales: (sales["c1"] / sales["price"]).round(4),
    "percentage over another price": lambda sales: (100 * sales["price"] / sales["c1"] - 100).round(
        1
    ),
    "gain on another price": lambda sales: sales["price"] - sales["c1"],
    "rate over two areas": lambda sales: (sales["price"] / (sales["area"] + sales["c2"])).round(),
    "fee by district": lambda sales: (
        sales["price"] * (0.002 + 0.0002 * sales["district"].str[1:].astype(int))
    ).round(),
    "commission": lambda sales: (sales["price"] * np.resize([0.05, 0.06], len(sales))).round(),
    "tier in its district": lambda sales: (
        sales.groupby("district")["price"].rank(pct=True) * 2.99 // 1
    ).map("t{}".format),
    "band as a label": lambda sales: pd.qcut(sales["price"], 5, list("EDCBA")).astype(str),
    "band as a number": lambda sales: sales["price"] // 150_000,
    "dear or not": lambda sales: np.where(sales["price"] > 500_000, "yes", "no"),
    "band of a rate": lambda sales: pd.qcut(sales["price"] / sales["area"], 4, list("abcd")).astype(
        str
    ),
}


@pytest.fixture(scope="module")
def assessed(market):
    """With an earlier assessment and a second floor area, under names that say nothing."""
    sales = market.head(1_200)
    upstairs = np.random.default_rng(1).uniform(0, 90, len(sales)).round(1)
    return sales.assign(c1=noisy(0.7 * sales["price"], 0.12).round(-2), c2=upstairs)


@pytest.mark.parametrize("made", MADE)
def test_the_made_column_is_blamed_on_evidence_and_not_its_honest_partner(assessed, made):
    assert blamed(assessed.assign(c3=MADE[made])) == {"c3"}


def test_a_yearly_gain_is_blamed_and_the_earlier_price_is_not(assessed):
    years = np.random.default_rng(3).integers(1, 15, len(assessed))
    assessed = assessed.assign(c1=noisy(0.8 * assessed["price"], 0.25).round(-2))
    gain = (100 * (assessed["price"] / assessed["c1"]) ** (1 / years) - 100).round(2)
    assert blamed(assessed.assign(c3=gain, c4=years)) == {"c3"}


def test_what_is_left_is_searched_again(assessed):
    sales = assessed.assign(c3=MADE["ratio to an assessment"], c4=MADE["rate over two areas"])
    assert blamed(sales.assign(c5=MADE["band as a label"])) == {"c3", "c4", "c5"}


def test_a_column_that_is_blank_for_unsold_homes_is_the_made_one(assessed):
    sales = assessed.assign(c1=noisy(assessed["price"], 0.3))
    sales = sales.assign(c3=sales["c1"] / sales["price"])
    sales.loc[:30, ["price", "c3"]] = np.nan
    assert blamed(sales) == {"c3"}


def test_where_nothing_tells_two_columns_apart_both_go_and_it_says_so(assessed):
    sales = assessed.assign(c1=noisy(assessed["price"], 0.3))
    leaks = scan(sales.assign(c3=sales["c1"] / sales["price"])).leaks
    assert {leak.column for leak in leaks} == {"c1", "c3"}
    assert all("or the other may" in str(leak) for leak in leaks)


@pytest.mark.parametrize(("name", "deviation"), [("list price", 0.02), ("c3", 0.04), ("c3", 0.1)])
def test_an_asking_price_or_an_assessment_stays(assessed, name, deviation):
    known_before = noisy(1.02 * assessed["price"], deviation, seed=2).round(-3)
    assert blamed(assessed.assign(**{name: known_before})) == set()


def test_districts_whose_prices_never_overlap_are_no_bands():
    random = np.random.default_rng(0)
    area, district = random.integers(40, 160, 600), random.integers(0, 3, 600)
    prices = noisy(area * np.array([2_000, 5_000, 12_000])[district], 0.08).round(-2)
    names = np.array(["Outer", "Middle", "Centre"])[district]
    sales = pd.DataFrame({"c1": area, "c2": names, "price": prices})
    assert blamed(sales.assign(parcel_id=sales.index)) == set()


def test_of_an_index_and_a_price_divided_by_it_the_quotient_goes(market):
    months = pd.to_datetime(market["sale_date"]).dt.to_period("M").astype(int)
    sales = market.assign(c1=(1 + 0.2 * np.sin(months / 9)).round(4))
    assert plan(sales.assign(c2=(sales["price"] / sales["c1"]).round())).data.exclude == ["c2"]
