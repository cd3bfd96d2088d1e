import numpy as np
import pytest
from sklearn import metrics

from homeworth import HomeworthError
from homeworth.ingestion.leaks import scan_for_leaks
from homeworth.reading.table import Table
from homeworth.scoring.metrics import all_metrics, error, influences, interval_score, margin
from homeworth.scoring.ratio_study import ratio_statistics, with_intervals
from tests.studies import study_of, typed

PRICES = np.array([100.0, 150, 180, 220, 260, 310, 400, 520, 700, 1000])
ESTIMATES = np.array([118.0, 160, 171, 230, 249, 322, 380, 515, 630, 870])


def scan(sales):
    schema, read = typed(Table.of(sales))
    return scan_for_leaks(schema, read.homes, sales["price"].to_numpy())


def test_metrics_match_scikit_learn():
    r2 = metrics.r2_score(PRICES, ESTIMATES)
    assert all_metrics(PRICES, ESTIMATES) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(PRICES, ESTIMATES),
            "mse": metrics.mean_squared_error(PRICES, ESTIMATES),
            "mae": metrics.mean_absolute_error(PRICES, ESTIMATES),
            "rmsle": metrics.root_mean_squared_error(np.log(PRICES), np.log(ESTIMATES)),
            "r2": r2,
            "goodness_of_fit": r2**0.5,
            "mdape": 0.05,
        }
    )


def test_an_estimate_below_zero_is_floored_for_rmsle_only():
    figures = all_metrics(np.array([100.0, 300]), np.array([-50.0, 300]))
    assert figures["mae"] == 75
    assert figures["rmsle"] == pytest.approx(np.log(100 / 2) / np.sqrt(2))
    assert np.isnan(figures["goodness_of_fit"])


def test_the_ratio_study_matches_the_worked_example():
    expected = {
        "median_ratio": 0.974038,
        "cod": 7.120080,
        "prd": 1.048115,
        "prb": -0.076932,
        "mki": 0.910048,
        "ppe10": 0.8,
        "ppe20": 1.0,
        "fsd": 0.090634,
    }
    assert ratio_statistics(PRICES, ESTIMATES) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("count", [500, 20_000])
def test_a_bootstrap_interval_has_the_width_that_theory_gives(count):
    ratios = np.random.default_rng(0).normal(1, 0.1, count)
    prices = np.linspace(100, 200, count)
    line = with_intervals(prices, prices * ratios, seed=0).set_index("statistic").loc["fsd"]
    assert line["high"] - line["low"] == pytest.approx(2 * 1.96 * 0.1 / np.sqrt(2 * count), rel=0.2)


def test_the_interval_of_an_error_covers_the_truth_about_95_times_in_100():
    random, prices, fold = np.random.default_rng(0), np.full(500, 100.0), np.zeros(500)
    draws = prices + random.normal(0, 3, (400, 500))
    covered = [
        abs(error("rmse", prices, each) - 3)
        < margin(influences("rmse", prices, each, fold), np.arange(500))
        for each in draws
    ]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_the_interval_score_adds_a_penalty_for_a_miss():
    assert interval_score(np.array([5.0, 12]), np.zeros(2), np.full(2, 10.0), 0.9) == pytest.approx(
        (10 + 50) / 2
    )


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
