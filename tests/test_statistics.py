"""The statistical methods, each against a hand calculation or scikit-learn."""

import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from homeworth.numerics.differences import Difference
from homeworth.numerics.ratio_statistics import are_extreme
from homeworth.numerics.regression import PENALTIES, NormalEquations
from homeworth.preparation.features.cross_fitting import CategoryMeans
from homeworth.preparation.features.kriging import Kriging
from homeworth.preparation.features.price_level import PriceLevel
from homeworth.sales.assignment import connected_groups
from homeworth.sales.rows import NO_INNER_FOLD


def test_category_means_shrink_as_by_hand():
    # Within: (8 + 8) / 3 = 16/3. Among: 2 · 3² + 3 · 2² = 30. Between: (30 − 16/3) / (5 − 13/5).
    codes, values = np.array([0, 0, 1, 1, 1]), np.array([0.0, 4, 5, 7, 9])
    prior = (16 / 3) / ((30 - 16 / 3) / 2.4)
    means = CategoryMeans.fit(codes, 2, values, np.arange(5))
    expected = [(4 + prior * 5) / (2 + prior), (21 + prior * 5) / (3 + prior), 5]
    assert 0.5 < prior < 0.55
    np.testing.assert_allclose(means.lookup(np.array([0, 1, -1]), NO_INNER_FOLD), expected)


def test_category_means_shrink_by_the_ratio_of_the_true_variances():
    random = np.random.default_rng(0)
    codes = np.repeat(np.arange(5_000), 4)
    values = random.normal(0, 1, 5_000)[codes] + random.normal(0, 2, len(codes))
    means = CategoryMeans.fit(codes, 5_000, values, np.arange(len(codes)) % 10)
    shrunk, raw = means.lookup(np.arange(5_000), NO_INNER_FOLD), values.reshape(-1, 4).mean(axis=1)
    # Four rows against a prior that is worth 2² / 1² of them.
    assert np.polyfit(raw, shrunk, 1)[0] == pytest.approx(0.5, abs=0.05)


def test_kriging_is_a_gaussian_process_with_an_exponential_kernel():
    random = np.random.default_rng(0)
    offsets, values = random.normal(size=(1, 6, 3)).astype(np.float32), random.normal(size=6)
    seen = np.array([[True] * 5 + [False]])
    weights = Kriging(nugget=0.3).weights(
        offsets, np.zeros((1, 6, 1), np.float32), seen, np.array([2.0])
    )[0]
    peer = GaussianProcessRegressor(Matern(2.0, nu=0.5), alpha=0.3, optimizer=None)
    expected = peer.fit(offsets[0, :5], values[:5]).predict(np.zeros((1, 3)))[0]
    assert weights @ values == pytest.approx(expected, abs=1e-3)
    assert weights[5] == 0


def test_kriging_prefers_a_similar_home_and_discounts_a_cluster():
    def weights(places, differences):
        offsets = np.array([[[place, 0, 0] for place in places]], dtype=np.float32)
        differences = np.array(differences, dtype=np.float32).reshape(1, -1, 1)
        return Kriging().weights(
            offsets, differences, np.ones((1, len(places)), bool), np.array([3.0])
        )[0]

    similar, different = weights([1, -1], [0, 1])
    assert similar > 1.5 * different
    alone, *clustered = weights([1, -1, -1, -1], [0, 0, 0, 0])
    assert alone > 2 * max(clustered)


@pytest.mark.parametrize("signal", [0.02, 0.2, 2])
def test_the_ridge_penalty_minimises_generalised_cross_validation(signal):
    random = np.random.default_rng(0)
    x = random.normal(size=(120, 40))
    y = x @ random.normal(0, signal, 40) + random.normal(size=120)

    def score(penalty):
        hat = x @ np.linalg.solve(x.T @ x + penalty * np.eye(40), x.T)
        return ((y - hat @ y) ** 2).sum() / (120 - 1 - 1.4 * np.trace(hat)) ** 2

    chosen = NormalEquations.of(x, y).best_penalty()
    assert chosen == min(PENALTIES, key=score)
    # The Bayes-optimal penalty is the noise's variance over the coefficients'.
    assert 0.2 < chosen * signal**2 < 8


def test_the_market_index_finds_a_season_and_carries_it_on():
    random = np.random.default_rng(0)
    days = random.uniform(0, 4 * 365.25, 8_000)

    def season(days):
        return 0.04 * np.sin(2 * np.pi * days / 365.25)

    index = PriceLevel.of(days, season(days) + random.normal(0, 0.1, len(days)))
    summer, winter = index.at(np.array([4.25, 4.75]) * 365.25)
    assert summer - winter == pytest.approx(0.08, abs=0.02)


def test_a_flat_market_has_a_flat_index():
    random = np.random.default_rng(0)
    index = PriceLevel.of(random.uniform(18_000, 19_000, 3_000), random.normal(0, 0.2, 3_000))
    assert np.ptp(index.at(np.arange(18_000, 19_400))) < 0.02


def test_groups_are_connected_through_any_key_but_not_through_a_missing_one():
    first, second = np.array([5, 5, 7, 8, -1, -1]), np.array([-1, 2, 2, 3, -1, 3])
    assert list(connected_groups(first, second)) == [0, 0, 0, 1, 2, 1]


def test_the_trimming_fences_lie_three_interquartile_ranges_beyond_the_quartiles():
    # The quartiles of the logs are ±0.1, so the fences are at ±0.7.
    logs = np.array([-0.1, 0.1] * 20 + [-0.71, -0.69, 0.69, 0.71])
    assert list(logs[are_extreme(np.exp(logs))]) == [-0.71, 0.71]


def test_a_comparisons_interval_is_half_as_wide_again_as_a_paired_t_interval():
    random, rows = np.random.default_rng(0), np.arange(500)
    misses = random.uniform(0, 20, (2, 500))
    found = Difference.of("mae", np.full(500, 100.0), tuple(100 + misses), rows % 5, rows)
    plain = ttest_rel(misses[1], misses[0]).confidence_interval()
    assert found.high - found.low == pytest.approx(1.5 * (plain.high - plain.low), rel=0.01)
