"""What a price looks like: one home's, a total, a lot's or a slip; and what is said of it."""

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.false_alarms import taken_out, with_faults
from benchmarks.honest import honest_market
from benchmarks.market import made_up_market
from homeworth import HomeworthError
from tests.test_init import plan

QUICK = {"split": {"folds": 2}, "models": {"line": {"kind": "ridge"}}}


def fit(sales, **data):
    return homeworth.fit(sales, "price", QUICK | {"data": data}, verbose=False)


@pytest.fixture
def sales():
    return made_up_market(1_200, seed=3).sort_values("sale_date", ignore_index=True)


def share_of_price(model, homes):
    priced = model.predict(homes.assign(parcel_id="Q" + homes["parcel_id"]))
    return (priced["estimate"] / homes["price"]).median()


@pytest.mark.parametrize("seed", range(1_000, 1_008))
@pytest.mark.slow
def test_an_honest_market_keeps_its_sales(seed):
    sales = honest_market(seed).sales
    assert len(taken_out(sales)) <= 0.01 * len(sales)


def test_each_fault_gets_its_own_reason():
    sales, faults = with_faults(honest_market(6).sales, 6)
    reasons = taken_out(sales).reindex(sales.index)
    for fault, reason in {"bundle": "bundle", "lot": "lot", "copy": "repeat"}.items():
        assert (reasons[faults == fault] == reason).mean() > 0.85
    assert reasons[faults == "slip"].notna().mean() > 0.85
    assert reasons[faults == ""].notna().mean() < 0.01


def test_a_subdivisions_lots_are_not_its_houses_and_the_report_names_them(tmp_path, sales):
    is_new = (sales["latitude"] > 47.62) & (sales["longitude"] > -122.2)
    is_lot = is_new & (sales.index % 4 > 0)
    old = np.random.default_rng(0).integers(1940, 2010, len(sales))
    sales["c1"] = np.where(is_new, sales["sale_date"].str[:4].astype(int), old)
    model = fit(sales.assign(price=sales["price"] * np.where(is_lot, 0.2, 1)))
    assert share_of_price(model, sales[is_lot]) == pytest.approx(1, abs=0.1)
    assert (model.review["reason"] == "lot").sum() > 0.95 * is_lot.sum()
    model.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index("are taken for sales of the bare lot") < page.index("<img")
    assert page.count(">lot<") >= 9
    # They are scored all the same.
    assert model.leaderboard["test_rmsle"][0] > 0.25


@pytest.mark.parametrize("is_new_built", [False, True])
def test_a_kind_that_first_sells_among_the_test_sales_is_learned(sales, is_new_built):
    is_capped = (sales.index > 1_000) & (sales.index % 8 == 0)
    sales["tenure"] = np.where(is_capped, "capped", np.resize(["own", "lease", "own"], len(sales)))
    sales["year_built"] = np.where(is_capped & is_new_built, 2020, 1950 + sales.index % 60)
    sales["price"] *= np.where(is_capped, 0.45, 1)
    assert share_of_price(fit(sales), sales[is_capped]) == pytest.approx(1, abs=0.15)


def test_an_estate_at_list_prices_is_no_bundle_and_three_homes_for_one_total_are(sales):
    estate = sales.loc[[300] * 12].assign(latitude=sales["latitude"][300] + np.arange(12) / 1e4)
    estate["parcel_id"] = [f"E{number:07d}" for number in range(12)]
    total = sales["sale_date"][10], sales["price"][10:13].sum()
    sales.loc[10:12, ["sale_date", "price"]] = total
    review = fit(pd.concat([sales, estate], ignore_index=True)).review
    assert list(review.index[review["reason"] == "bundle"]) == [10, 11, 12]
    assert not review.index.isin(range(1_200, 1_212)).any()


def standard_flats():
    random = np.random.default_rng(0)
    town, kind, month = (random.integers(0, count, 2_000) for count in (6, 3, 14))
    logs = town / 10 + kind / 4 + random.normal(0, 0.04, 2_000)
    return pd.DataFrame(
        {
            "month": (pd.Period("2022-01") + pd.Series(month)).astype(str),
            "town": np.array(list("ABCDEF"))[town],
            "area": 67 + 22 * kind,
            "price": (70 * np.exp(logs)).round() * 5_000,
        }
    )


def test_standard_flats_are_distinct_unless_an_export_is_there_twice(tmp_path):
    flats = standard_flats()
    assert flats.duplicated().mean() > 0.1 and len(taken_out(flats)) == 0
    flats.to_csv(tmp_path / "1.csv", index=False)
    flats[flats["month"] > "2022-09"].to_csv(tmp_path / "2.csv", index=False)
    review = fit(tmp_path).review
    assert list(review["file"].unique()) == ["2.csv"]
    assert len(review) == (flats["month"] > "2022-09").sum()


def test_one_deed_is_one_sale_whatever_its_date_or_a_revised_figure(sales):
    sales = sales.assign(deed_id=7_000_000 + 13 * sales.index, tax_value=sales.index * 37 % 900)
    again = sales[:900:30].assign(
        sale_date="2020-12-01", tax_value=lambda own: own["tax_value"] + 99
    )
    reasons = taken_out(pd.concat([sales, again], ignore_index=True))
    assert list(reasons.index[reasons == "repeat"]) == list(range(1_200, 1_230))


@pytest.mark.parametrize("factor", [30.126, 1.95583, 1e-3])
def test_a_change_of_currency_stops_the_run_and_its_line_settles_it(sales, factor):
    old = sales.assign(price=sales["price"] * np.where(sales["sale_date"] < "2019", factor, 1))
    with pytest.raises(
        HomeworthError, match=r'data.conversions: \[{before: "201(9-01|8-12)'
    ) as stop:
        fit(old)
    assert float(str(stop.value).split("factor: ")[1].split("}")[0]) == pytest.approx(
        1 / factor, rel=0.2
    )
    model = fit(old, conversions=[{"before": "2019-01-01", "factor": 1 / factor}])
    assert share_of_price(model, sales[-200:]) == pytest.approx(1, abs=0.05)


def test_fast_inflation_is_no_jump(sales):
    years = (pd.to_datetime(sales["sale_date"]) - pd.Timestamp("2018")).dt.days / 365
    assert len(plan(sales.assign(price=sales["price"] * 1.8**years)).ingested.splits.train) > 900


def test_mortgages_among_sales_are_pointed_out_and_a_way_of_paying_is_not(sales):
    told = " ".join(
        plan(sales.assign(c1=np.resize(["Sales", "Sales", "Mortgage", "Gifts"], 1_200))).told
    )
    assert "{column: c1, not_in: [Mortgage, Gifts]}" in told
    assert "invalid" not in " ".join(
        plan(sales.assign(c1=np.resize(["Cash", "Mortgage"], 1_200))).told
    )


def test_a_rule_that_takes_most_of_an_area_says_so_first_and_a_users_filter_does_not(sales):
    district = sales["district"].value_counts().index[-1]
    is_token = sales["district"] == district
    told = plan(sales.assign(price=sales["price"].mask(is_token, 1 + sales.index % 90))).told
    assert told[0].startswith("Check this") and f'in district "{district}"' in told[0]
    kept = fit(sales, keep=[{"column": "district", "not_in": [district]}])
    assert kept._evaluation.brakes == []


def test_the_first_studios_of_a_town_are_not_taken_for_lots(sales):
    years = pd.to_datetime(sales["sale_date"]).dt.year
    sales["built"] = years - np.random.default_rng(0).integers(5, 80, len(sales))
    studios = sales.index[-400::40]
    sales.loc[studios, "built"] = years[studios]
    sales.loc[studios, "area"] = sales["area"].min() / 3
    sales.loc[studios, "price"] = (sales["price"].min() / 4 + studios).round()
    assert "lot" not in set(fit(sales, built="built").review["reason"])


def test_one_low_price_is_a_list_price_for_tiny_flats_and_nominal_for_any_home(sales):
    sales.loc[::20, "price"] = 30_000
    assert (fit(sales).review["reason"] == "nominal_price").sum() == 60
    sales.loc[::20, "area"] = sales["area"].min() / 2
    assert "nominal_price" not in set(fit(sales).review["reason"])
