import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from homeworth import HomeworthError
from homeworth.models.blend import Blend, blend_out_of_fold
from homeworth.models.estimator import Task
from homeworth.models.registry import ModelEntry, estimator_type
from homeworth.models.target import TargetTransformer
from tests.studies import rows_of, study_of

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 4)).astype(np.float32)
Y = X @ [1.0, -2, 0, 0.5] + np.sin(2 * X[:, 0]) + RANDOM.normal(0, 0.1, 400)
NEW = RANDOM.normal(size=(50, 4)).astype(np.float32)


def estimator_of(entry):
    return ModelEntry.parse("model", entry, seed=0).estimators[0]


def task(**changes):
    return Task(**{"x": X, "y": Y, "metric": "rmse", "seed": 7, "threads": 1} | changes)


@pytest.fixture
def fit(tmp_path):
    """A kind's predictor after a round trip through a file."""

    def fit(entry, x=X, y=Y, metric="rmse"):
        predictor = estimator_of(entry).fit(task(x=x, y=y, metric=metric)).predictor
        predictor.save(tmp_path / "predictor.zip")
        opened = type(predictor).open(tmp_path / "predictor.zip")
        opened.check(x.shape[1])
        return opened

    return fit


@pytest.mark.parametrize(
    ("kind", "peer", "settings"),
    [
        ("linear", LinearRegression(), {}),
        ("linear", LinearRegression(), {"fit_intercept": False}),
        ("ridge", Ridge(), {"alpha": 30.0}),
        ("lasso", Lasso(), {"alpha": 0.1, "tol": 1e-10}),
        (
            "decision_tree",
            DecisionTreeRegressor(random_state=7),
            {"criterion": "absolute_error", "splitter": "random", "max_leaf_nodes": 20},
        ),
        (
            "decision_tree",
            DecisionTreeRegressor(random_state=7),
            {"max_depth": 5, "min_samples_split": 30, "max_features": 2},
        ),
        (
            "random_forest",
            RandomForestRegressor(random_state=7),
            {"n_estimators": 9, "max_features": 0.5, "n_jobs": 2},
        ),
        (
            "xgboost",
            xgboost.XGBRegressor(base_score=Y.mean()),
            {"n_estimators": 20, "learning_rate": 0.2, "max_depth": 3, "reg_alpha": 2.0},
        ),
    ],
)
def test_stored_arrays_give_the_estimates_of_the_librarys_own_estimator(fit, kind, peer, settings):
    expected = peer.set_params(**settings).fit(X.astype(float), Y).predict(NEW.astype(float))
    np.testing.assert_allclose(fit({"kind": kind, **settings}).predict(NEW), expected, atol=1e-5)


def test_trees_send_missing_values_where_scikit_learn_does(fit):
    x, new = np.where(X > 1, np.nan, X), np.where(NEW > 0.5, np.nan, NEW)
    expected = DecisionTreeRegressor(random_state=7).fit(x, Y).predict(new)
    np.testing.assert_allclose(fit({"kind": "decision_tree"}, x).predict(new), expected)


@pytest.mark.parametrize(
    ("kind", "peer"),
    [("decision_tree", DecisionTreeRegressor), ("random_forest", RandomForestRegressor)],
)
def test_every_setting_of_a_tree_estimator_is_offered(kind, peer):
    without_meaning_here = {"monotonic_cst", "oob_score", "verbose", "warm_start"}
    without_meaning_here |= {"categorical_features"}
    assert peer().get_params().keys() - without_meaning_here <= estimator_type(kind).by_key().keys()


def test_the_kernel_is_kernel_ridge_regression_and_centres_approximate_it(fit):
    exact = fit({"kind": "kernel"})
    new = exact.baseline.scaler.transform(NEW) * exact.feature_weights
    peer = KernelRidge(kernel="precomputed", alpha=0.1).fit(
        Matern(nu=1.5)(exact.centres), Y - Y.mean()
    )
    expected = Y.mean() + peer.predict(Matern(nu=1.5)(new, exact.centres))
    np.testing.assert_allclose(exact.predict(NEW), expected, atol=1e-3)
    np.testing.assert_allclose(
        fit({"kind": "kernel", "centres": 399}).predict(NEW), expected, atol=0.02
    )


def test_the_network_learns_what_a_line_cannot(fit):
    truth = NEW @ [1.0, -2, 0, 0.5] + np.sin(2 * NEW[:, 0])
    network = fit({"kind": "network", "start": "linear", "epochs": 100, "batch_size": 50})
    assert np.std(network.predict(NEW) - truth) < 0.5 * np.std(
        fit({"kind": "linear"}).predict(NEW) - truth
    )


def test_closed_form_survives_a_singular_matrix(fit):
    def widened(x):
        return np.column_stack([x, x[:, 0] + x[:, 1], np.ones(len(x))]).astype(np.float32)

    expected = LinearRegression().fit(X, Y).predict(NEW)
    np.testing.assert_allclose(
        fit({"kind": "linear"}, widened(X)).predict(widened(NEW)), expected, atol=1e-4
    )


def test_gradient_descent_keeps_its_history_and_stops_at_the_cap():
    estimator = estimator_of({"kind": "linear", "solver": "gradient_descent", "max_steps": 3})
    fit = estimator.fit(task())
    x, weights, losses = np.column_stack([X, np.ones(len(X))]), np.zeros(5), []
    for _ in range(3):
        weights -= 0.01 * 2 * x.T @ (x @ weights - Y) / len(Y)
        losses.append(np.mean((x @ weights - Y) ** 2) / 2)
    np.testing.assert_allclose(fit.training_curve, losses)
    assert (fit.steps, fit.stopped_by) == (3, "max_steps")


def test_gradient_descent_says_what_to_change_when_it_diverges(fit):
    with pytest.raises(HomeworthError, match=r"diverged at learning_rate 5. Set it below 0.8"):
        fit({"kind": "linear", "solver": "gradient_descent", "learning_rate": 5})


@pytest.mark.parametrize(
    "entry", [{"kind": "ridge"}, {"kind": "xgboost", "max_depth": 2, "min_child_weight": 50}]
)
def test_the_metric_mae_is_fitted_by_the_median(fit, entry):
    skewed = np.random.default_rng(1).exponential(size=len(X)) ** 2
    assert np.median(fit(entry, y=skewed, metric="mae").predict(X)) == pytest.approx(
        np.median(skewed), abs=0.25
    )
    assert np.mean(fit(entry, y=skewed).predict(X)) == pytest.approx(skewed.mean(), abs=0.05)


def test_boosting_that_is_carried_on_equals_boosting_that_never_paused():
    estimator = estimator_of({"kind": "xgboost", "start": "linear", "loss": "huber"})

    def after(rounds, warm_start=None):
        return estimator.with_rounds(rounds).fit(task(warm_start=warm_start)).predictor

    np.testing.assert_allclose(after(12, after(5)).predict(NEW), after(12).predict(NEW), atol=1e-5)
    np.testing.assert_allclose(after(5, after(12)).predict(NEW), after(5).predict(NEW), atol=1e-5)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [("none", [100, 200]), ("log", np.log([0.5, 2]) / 2), ("standard", [-1, 1])],
)
def test_the_target_takes_the_index_off_and_puts_it_back(scale, expected):
    meta = (
        rows_of(pd.DataFrame({"a": [1, 2], "price": [100, 400]}))
        .with_meta(offset=np.log([1, 2]))
        .meta
    )
    target = TargetTransformer.fit(scale, "rmse", meta)
    np.testing.assert_allclose(target.transform(meta), expected, rtol=1e-6)
    np.testing.assert_allclose(target.inverse_transform(target.transform(meta), meta), [100, 400])


def test_under_rmse_a_model_of_logs_is_corrected_to_the_mean():
    random = np.random.default_rng(0)
    sales = pd.DataFrame(
        {"a": random.normal(size=2_000), "price": np.exp(random.normal(10, 0.8, 2_000))}
    )
    model = study_of(sales, train={"target": "log"}).model
    assert model.predict(sales)["estimate"].mean() == pytest.approx(sales["price"].mean(), rel=0.04)


def test_blend_weights_follow_the_inverse_variances_and_are_never_negative():
    random = np.random.default_rng(0)
    prices = np.full(20_000, 100.0)
    first, second = random.normal(0, [[1], [2]], (2, len(prices)))
    estimates = pd.DataFrame(
        {"a": prices + first, "b": prices + second, "worse a": prices + 3 * first}
    )
    assert Blend.fit(estimates, prices, "rmse").weights == pytest.approx(
        {"a": 0.8, "b": 0.2}, abs=0.02
    )


def test_blend_weights_follow_the_metric():
    random = np.random.default_rng(0)
    prices = np.full(5_000, 100.0)
    estimates = pd.DataFrame(
        {
            "rarely wild": prices + 60 * (random.random(5_000) < 0.02),
            "steady": prices + random.normal(0, 4, 5_000),
        }
    )
    assert Blend.fit(estimates, prices, "mae").weights["rarely wild"] > 0.9
    assert Blend.fit(estimates, prices, "rmse").weights["rarely wild"] < 0.3


def test_a_fold_is_blended_with_the_other_folds_weights():
    prices, fold = np.full(2_000, 100.0), np.repeat([0, 1], 1_000)
    estimates = pd.DataFrame({"a": 100 + 10 * fold, "b": 110 - 10 * fold})
    assert list(blend_out_of_fold(estimates, prices, fold, "rmse")) == pytest.approx([110] * 2_000)


def test_a_fold_is_scored_at_the_round_that_the_other_folds_chose(market):
    entry = {"kind": "xgboost", "learning_rate": 0.5, "max_depth": 3}
    sales, split = market.head(500)[["area", "kind", "shoe_size", "price"]], {"folds": 2}
    by_round = {f"r{rounds}": {**entry, "n_estimators": rounds} for rounds in range(1, 16)}
    stopping = {**entry, "n_estimators": 15, "early_stopping_rounds": 15}
    study = study_of(sales, split=split, models={"stopping": stopping, **by_round})
    fixed = pd.DataFrame({name: study.fold_rmse(name) for name in by_round})
    best = fixed.idxmin(axis=1)
    assert best[0] != best[1]
    assert list(study.fold_rmse("stopping")) == pytest.approx(
        [fixed.loc[0, best[1]], fixed.loc[1, best[0]]]
    )
