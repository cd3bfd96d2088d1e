"""Ratio studies of anyone's values, and the test for sales chasing."""

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.assessments import FAULTS, interval_coverage, opening_is_right
from benchmarks.county import made_up_county
from homeworth.cli.main import main
from homeworth.errors import HomeworthError
from homeworth.evaluation.chasing import find_spike
from homeworth.evaluation.fairness import in_words
from homeworth.evaluation.standard import failed_standards
from homeworth.params.sections import Report, Standard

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
    pd.testing.assert_frame_equal(pd.read_csv("out.csv").fillna({"band": ""}), expected, rtol=1e-6)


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
        assert set(study.query("by == 'Ward'").eval("sales + trimmed")) == {20}


@pytest.mark.parametrize("seed", range(5))
def test_chased_values_are_told_from_honest_ones(seed):
    random = np.random.default_rng(seed)
    prices = np.exp(random.normal(12, 0.4, 800)).round(-3)
    honest = 0.9 * prices * np.exp(0.07 * random.standard_t(3, 800))
    is_chased = random.random(800) < 0.25
    assert not find_spike(prices, honest.round(-2)).is_chasing
    assert find_spike(prices, np.where(is_chased, 0.95 * prices, honest)).is_chasing
    assert find_spike(prices, prices * random.normal(1, 0.01, 800)).is_chasing


@pytest.fixture
def fair():
    random = np.random.default_rng(0)
    worth = np.exp(random.normal(12, 0.4, 1_000))
    prices, values = worth * np.exp(random.normal(0, 0.06, (2, 1_000)))
    return pd.DataFrame({"Price": prices, "TotalValue": values, "Ward": np.arange(1_000) % 25 + 1})


def line_of(study, group, statistic):
    return study.query("by == 'Ward' and group == @group and statistic == @statistic").iloc[0]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_opening_sentences_are_right(fault):
    assert all(opening_is_right(fault, seed) for seed in range(1_000, 1_004))


def test_intervals_hold_with_thirty_sales():
    assert interval_coverage(30, 400)[["median_ratio", "cod", "prd", "prb"]].min() >= 0.92


def test_trimming_removes_no_ward_and_each_ward_keeps_its_number(fair):
    values = fair["TotalValue"] * np.where(fair["Ward"] == 7, 1.9, 1)
    study = homeworth.ratio_study(values, fair["Price"], by=fair["Ward"])
    line = line_of(study, "7", "median_ratio")
    assert (line["sales"], line["fails"]) == (40, True)
    assert line["value"] == pytest.approx(1.9, rel=0.05)
    assert study.query("by == 'all'")["trimmed"].max() == 0
    assert study.query("by == 'Ward'")["group"].nunique() == 25


def test_groups_within_the_range_still_fail_if_they_are_far_from_the_whole(fair):
    third = fair["Ward"] % 3
    values = fair["TotalValue"] * np.array([0.91, 1, 1.09])[third]
    failed = homeworth.ratio_study(values, fair["Price"], by=third).query("fails")
    assert failed[["group", "statistic"]].to_numpy().tolist() == [
        ["0", "relative_level"],
        ["2", "relative_level"],
    ]


def test_heavy_trimming_is_a_finding(fair):
    values = fair["TotalValue"] * np.where((fair["Ward"] == 3) & (fair.index < 200), 5, 1)
    study = homeworth.ratio_study(values, fair["Price"], by=fair["Ward"])
    assert "8 of 40 where Ward is 3" in failed_standards(study, Standard())[-1]


def test_a_gap_at_one_price_is_not_that_of_cheap_and_dear_areas(fair):
    is_poor = pd.Series(np.where(fair["Price"] * fair["TotalValue"] < np.exp(23.6), "poor", "rest"))

    def gap(values):
        study = homeworth.ratio_study(values, fair["Price"], by=is_poor.rename("Ward"))
        return line_of(study, "poor", "gap_at_one_price")

    tilted = gap(fair["TotalValue"] ** 0.8 * np.exp(2.4))
    assert tilted["low"] < 1 < tilted["high"]
    assert gap(fair["TotalValue"] * np.where(is_poor == "poor", 1.25, 1))["low"] > 1.05


def test_an_office_is_judged_by_its_own_legal_level(tmp_path, monkeypatch, fair):
    monkeypatch.chdir(tmp_path)
    fair.assign(TotalValue=0.35 * fair["TotalValue"]).round().to_csv("all.csv", index=False)

    def failing(*options):
        ratios("all.csv", "--sales", "all.csv", "-o", "out.csv", *options)
        return set(pd.read_csv("out.csv").query("fails")["statistic"])

    assert failing() == {"median_ratio"}
    assert failing("--legal-level", "0.35") == set()
    assert failing("--legal-level", "0.35", "--cod", "1", "4") == {"cod"}
    with pytest.raises(SystemExit):
        failing("--legal-level", "35")


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("SquareFootageFinishedLiving", "Square footage finished living"),
        ("NumberOfStories", "Number of stories"),
        ("median_house_value", "Median house value"),
        ("2nd Flr SF", "2nd flr SF"),
        ("price (€)", "price (€)"),
    ],
)
def test_names_become_labels(name, label):
    assert Report().label(name) == label


def test_blanks_are_a_group_and_chased_values_are_called_that_first(fair):
    def opening(values, by=None):
        study = homeworth.ratio_study(values, fair["Price"], by=by)
        return in_words(fair["Price"].to_numpy(), values.to_numpy(), study, Standard())

    wards = fair["Ward"].where(fair["Ward"] > 3)
    values = fair["TotalValue"] * np.where(wards.isna(), 1.3, 1)
    assert "too high where Ward is (blank)" in opening(values, wards)[1]
    assert "these very prices" in opening(values.where(fair.index % 2 == 0, fair["Price"]))[0]
