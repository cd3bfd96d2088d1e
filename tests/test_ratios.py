"""Ratio studies of anyone's values, and the test for sales chasing."""

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.county import made_up_county
from homeworth.cli.main import main
from homeworth.errors import HomeworthError
from homeworth.evaluation.chasing import find_spike

# The worked example of tests/test_scoring.py.
PRICES = [100, 150, 180, 220, 260, 310, 400, 520, 700, 1000]
VALUES = [118, 160, 171, 230, 249, 322, 380, 515, 630, 870]


def overall(study):
    return study.query("by == 'all'").set_index("statistic")["value"]


def test_the_statistics_are_those_worked_by_hand():
    found = overall(homeworth.ratio_study(VALUES, PRICES))[["median_ratio", "cod", "prd", "prb"]]
    np.testing.assert_allclose(found, [0.974038, 7.120080, 1.048115, -0.076932], atol=1e-6)


def test_it_gives_the_rows_of_a_studys_own_table(market_study):
    sales = market_study.evaluation.sales
    kinds = market_study.ingested.splits.test.homes["kind"]
    study = homeworth.ratio_study(sales["estimate"][::-1], sales["price"], by=kinds)
    pd.testing.assert_frame_equal(study, market_study.evaluation.ratio_study)


def test_pairs_that_lack_a_figure_are_counted_and_unequal_lengths_refused():
    with pytest.warns(UserWarning, match="2 of 12 sales lack"):
        study = homeworth.ratio_study([*VALUES, None, 50], [*PRICES, 300, 0])
    pd.testing.assert_frame_equal(study, homeworth.ratio_study(VALUES, PRICES))
    with pytest.raises(HomeworthError, match="10 prices, but values has 9"):
        homeworth.ratio_study(VALUES[1:], PRICES)


@pytest.fixture
def county(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    county = made_up_county(900, 600)
    county.write(tmp_path)
    return county


def ratios(values, *options):
    main(["ratios", values, "--value", "TotalValue", "--target", "Price", *options])


def test_the_command_pairs_files_by_id_and_leaves_out_invalid_sales(county):
    ratios("values.csv", "--sales", "sales.csv", "--since", "2024-01-01", "-o", "out.csv")
    sales = county.sales.query("Valid == 'Y' and SaleDate >= '2024-01-01'")
    values = county.values.set_index(county.values["ParcelNo"].str.replace("-", ""))["TotalValue"]
    expected = homeworth.ratio_study(values[sales["Parcel"]].to_numpy(), sales["Price"])
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected, rtol=1e-6)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "html"])
def test_one_file_may_hold_both_and_needs_no_id(tmp_path, county, ending):
    both = pd.DataFrame({"TotalValue": VALUES * 4, "Price": np.add(PRICES * 4, range(40))})
    both.assign(Ward=["north", "south"] * 20).to_csv("both.csv", index=False)
    ratios("both.csv", "--sales", "both.csv", "--by", "ward", "-o", f"out.{ending}")
    if ending == "html":
        assert "south" in (tmp_path / "out.html").read_text(encoding="utf-8")
    else:
        study = (
            pd.read_csv("out.csv")
            if ending == "csv"
            else pd.read_excel("out.xlsx", engine="calamine")
        )
        assert set(study.query("by == 'Ward'")["sales"]) == {20}


@pytest.mark.parametrize("seed", range(5))
def test_chased_values_are_told_from_honest_ones(seed):
    random = np.random.default_rng(seed)
    prices = np.exp(random.normal(12, 0.4, 800)).round(-3)
    honest = 0.9 * prices * np.exp(0.07 * random.standard_t(3, 800))
    is_chased = random.random(800) < 0.25
    assert not find_spike(prices, honest.round(-2)).is_chasing
    assert find_spike(prices, np.where(is_chased, 0.95 * prices, honest)).is_chasing
    assert find_spike(prices, prices * random.normal(1, 0.01, 800)).is_chasing
