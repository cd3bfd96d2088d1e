"""Estimates in daily use: how sure each is, known homes, a challenger, a log, and the index."""

import json
import logging
import re

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.market import made_up_market
from homeworth import HomeworthError
from homeworth.cli.main import main
from tests.browser import check_page
from tests.projects import follow

pytestmark = pytest.mark.xdist_group("lending")
QUICK = {"split": {"folds": 2, "kind": "random"}, "models": {"line": {"kind": "ridge"}}}


@pytest.fixture(scope="module")
def sales():
    sales = made_up_market(3_000, seed=2)
    return sales.assign(address=(sales.index + 1).astype(str) + " " + sales["district"] + " Road")


@pytest.fixture(scope="module")
def fresh(sales):
    return sales[2_000:]


@pytest.fixture(scope="module")
def model(sales):
    return homeworth.fit(sales[:2_000], "price", QUICK, verbose=False)


@pytest.fixture
def folder(tmp_path, monkeypatch, model, fresh):
    monkeypatch.chdir(tmp_path)
    model.save("champion.homeworth")
    fresh.to_csv("fresh.csv", index=False)
    yield tmp_path
    logging.getLogger("homeworth").handlers.clear()


@pytest.mark.parametrize(
    "absent",
    [[], ["area"], ["latitude", "longitude", "district"], ["area", "kind", "rooms"], None],
    ids=str,
)
def test_ranges_and_deviations_hold_whatever_is_blank(model, fresh, absent):
    homes = fresh[["address", "sale_date"]] if absent is None else fresh.drop(columns=absent)
    priced = model.predict(homes, partial=True)
    assert 0.86 < fresh["price"].between(priced["low"], priced["high"]).mean() < 0.94
    misses = np.log(priced["estimate"] / fresh["price"])
    assert np.sqrt((misses**2).mean() / (priced["fsd"] ** 2).mean()) == pytest.approx(1, abs=0.15)


def test_an_unsure_home_is_declined_and_each_estimate_names_its_day_and_model(model, fresh):
    homes = fresh.head(2).assign(area=[fresh["area"].iloc[0], np.nan])
    priced = model.predict(homes, as_of="2021-02-01", max_fsd=0.2)
    assert list(priced)[-5:] == ["notes", "fsd", "confidence", "as_of", "model"]
    assert list(priced["confidence"]) == ["high", "low"]
    assert (
        list(priced["estimate"].isna()) == [False, True] and "declined" in priced["notes"].iloc[1]
    )
    assert set(priced["as_of"] + priced["model"]) == {f"2021-02-01{model.info['id']}"}
    with pytest.raises(HomeworthError, match="--partial"):
        model.predict(homes.drop(columns="area"))


def test_a_range_widens_before_the_first_sale_and_a_back_dated_value_says_so(model, fresh):
    long_ago, among = (
        model.predict(fresh.head(1), as_of=day) for day in ("2008-01-01", "2019-06-01")
    )
    assert long_ago["fsd"].item() > 2 * among["fsd"].item()
    assert "back-dated" in among["notes"].item()


@pytest.mark.parametrize("key", ["parcel_id", "address"])
def test_a_known_home_needs_only_its_id_or_its_address(model, sales, key):
    whole = model.predict(sales.head(5), as_of="2021-01-01")
    priced = model.predict(sales.head(5)[[key]], as_of="2021-01-01", partial=True)
    np.testing.assert_allclose(priced["estimate"], whole["estimate"], rtol=0.05)
    assert priced["notes"].str.contains("taken from its last record").all()


def test_a_file_in_another_unit_is_flagged_and_one_of_large_homes_is_not(model, fresh):
    priced = model.predict(fresh.head(30).assign(area=fresh["area"] / 10.76), max_fsd=0.5)
    assert priced["notes"].str.contains("throughout this file, area is 0.").all()
    assert priced["estimate"].isna().all()
    large = fresh.nlargest(150, "area")
    assert not model.predict(large)["notes"].str.contains("throughout").any()


def test_the_index_follows_a_rising_area_and_its_intervals_hold_for_the_rest(sales):
    years = (pd.to_datetime(sales["sale_date"]) - pd.Timestamp("2020-12-15")).dt.days / 365.25
    hot = sales["district"].mode()[0]
    sales = sales.assign(price=sales["price"] * np.exp(0.15 * years * (sales["district"] == hot)))
    index = homeworth.fit(sales, "price", QUICK, verbose=False).market_index()
    assert list(index) == ["area", "month", "level", "low", "high", "sales"]
    start = index[index["month"] == "2018-12"].set_index("area")
    usual = start["level"].drop(["", hot]).median()
    assert start["level"][hot] == pytest.approx(usual * np.exp(-0.3), rel=0.1)
    assert start["low"][hot] < start["level"][hot] < start["high"][hot] < usual
    assert start.drop(["", hot]).eval("low < @usual < high").mean() >= 0.9
    assert set(index[index["month"] == "2020-12"]["level"]) == {100}
    assert index.query("area == ''")["sales"].sum() == pytest.approx(len(sales), rel=0.01)


def test_a_challenger_on_spoiled_data_is_turned_down_on_sales_that_neither_saw(
    folder, capsys, sales
):
    spoiled = sales[:2_100].assign(area=sales["area"].sample(frac=1, random_state=0)[:2_100].array)
    homeworth.fit(spoiled, "price", QUICK, verbose=False).save("spoiled.homeworth")

    def compared(*names):
        main(
            ["compare", *(f"{each}.homeworth" for each in names), "--sales", "fresh.csv", "--json"]
        )
        return json.loads(capsys.readouterr().out)

    found = compared("champion", "spoiled")
    assert (found["verdict"], found["sales"]) == ("worse", 900)
    assert compared("spoiled", "champion")["verdict"] == "better"
    same = compared("champion", "champion")
    assert (same["verdict"], same["moves"]["typical"], same["sales"]) == ("unclear", 0, 1_000)


@pytest.mark.parametrize("jump", [1, 1.12])
def test_a_log_is_paired_by_date_and_a_jump_is_a_slip(browser, folder, capsys, model, fresh, jump):
    fresh = fresh[fresh["sale_date"] > "2020-07"]
    issued = model.predict(
        fresh.assign(area=fresh["area"].mask(fresh.index % 10 == 0)), max_fsd=0.2
    )
    others = [issued.assign(as_of=day, estimate=1.0) for day in ("2017-01-01", "2022-01-01")]
    pd.concat([others[1], issued, others[0]]).to_csv("log.csv", index=False)
    is_late = fresh["sale_date"] > "2020-11"
    fresh.assign(price=fresh["price"] * jump**is_late).to_csv("sold.csv", index=False)
    for name in ("out.csv", "out.html"):
        main(f"ratios log.csv --value estimate --sales sold.csv --target price -o {name}".split())
    said, table = capsys.readouterr().out, pd.read_csv("out.csv")
    whole = table.query("by == 'all'").set_index("statistic")["value"]
    assert whole["share_valued"] == pytest.approx((fresh.index % 10 > 0).mean(), abs=0.02)
    assert {"month", "model", "confidence"} <= set(table["by"])
    assert bool(re.search("month 2020-1[12], the estimates have slipped", said)) == (jump > 1)
    assert ("Nothing has slipped" in check_page(browser, folder / "out.html")) == (jump == 1)


def test_the_lenders_page(folder, model, fresh):
    for name in ("log", "models"):
        (folder / name).mkdir()
    model.save("models/model.homeworth")
    month = fresh[fresh["sale_date"] > "2020-09"].assign(sale_date="2021-01-20")
    month.drop(columns=["price", "sale_date"]).to_csv("applications.csv", index=False)
    month.to_csv("new_sales.csv", index=False)
    _, watched, compared = follow("lending.md", folder).said
    assert "2021-01" in watched and "do not show that B is better" in compared


@pytest.mark.parametrize("area", [0, 8, 9_000])
def test_a_wild_cell_is_never_sure(model, fresh, area):
    assert model.predict(fresh.head(1).assign(area=area))["confidence"].item() == "low"


def test_a_file_of_addresses_alone_in_other_spellings(folder, sales):
    addresses = sales["address"].head(3).str.upper().str.replace("ROAD", "Rd.")
    addresses.to_csv("asked.csv", index=False)
    main(["predict", "asked.csv", "--model", "champion.homeworth", "--partial", "-o", "out.csv"])
    priced = pd.read_csv("out.csv")
    assert priced["address"].equals(addresses) and priced["notes"].str.contains("last record").all()
