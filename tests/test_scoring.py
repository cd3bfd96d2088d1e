import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import homeworth
from homeworth.numerics.metrics import all_metrics, error, influences, interval_score, margin
from homeworth.numerics.ratio_statistics import ratio_statistics, with_intervals

PRICES = np.array([100.0, 150, 180, 220, 260, 310, 400, 520, 700, 1000])
ESTIMATES = np.array([118.0, 160, 171, 230, 249, 322, 380, 515, 630, 870])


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
def test_an_interval_has_the_width_that_theory_gives(count):
    ratios = np.random.default_rng(0).normal(1, 0.1, count)
    prices = np.linspace(100, 200, count)
    _, low, high = with_intervals(prices, prices * ratios)["fsd"]
    # It is a fifth wider, for the trimming.
    width = 2 * 1.96 * 0.1 / np.sqrt(2 * count)
    assert high - low == pytest.approx(1.2 * width, rel=0.2)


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


def test_one_dropped_zero_is_trimmed_and_counted_and_the_untrimmed_figure_is_given():
    random = np.random.default_rng(0)
    prices = random.uniform(100, 500, 100)
    estimates = prices * random.normal(1, 0.1, 100)
    slipped = np.where(np.arange(100) == 0, prices / 10, prices)
    cod = (
        homeworth.ratio_study(estimates, slipped)
        .query("by == 'all' and statistic == 'cod'")
        .iloc[0]
    )
    assert (cod["sales"], cod["trimmed"]) == (99, 1)
    assert cod["value"] == pytest.approx(ratio_statistics(prices[1:], estimates[1:])["cod"])
    assert cod["untrimmed"] == pytest.approx(ratio_statistics(slipped, estimates)["cod"])


def test_where_each_fold_is_one_group_the_interval_is_students_for_the_folds():
    fold, misses = np.repeat(np.arange(6), 50), np.array([4.0, 9, 5, 7, 12, 6])
    prices = np.full(300, 100.0)
    expected = stats.t.ppf(0.975, 5) * stats.sem(misses)
    assert margin(influences("mae", prices, prices + misses[fold], fold), fold) == pytest.approx(
        expected
    )
