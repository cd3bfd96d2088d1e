"""The checks that keep the figures honest. Each is shown to fail under its own fault."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import stages.impute
from benchmarks.market import made_up_market
from homeworth.files import write_parquet
from homeworth.params.file import Params
from homeworth.prepare.encode import Scale
from homeworth.prepare.nearby import Found, MapInTraining, query
from homeworth.sampling import passes
from tests.conftest import MARKET_COLUMNS
from tests.studies import QUICK_MODELS, run_study

EVERY_FEATURE = {
    "data": MARKET_COLUMNS,
    "features": {"auto_ratios": 3},
    "encode": {"max_one_hot": 10},
    "train": {"metric": "rmsle"},
}


@pytest.fixture(scope="module")
def sales():
    """With gaps, resales of one home, and many sales at one address."""
    sales = made_up_market(900, seed=1)
    place = ["latitude", "longitude", "district"]
    sales.loc[600:, place] = sales.loc[np.arange(300) % 12, place].to_numpy()
    home = ["parcel_id", *place, "kind", "area", "rooms", "pool"]
    for name in home:
        sales.loc[500:599, name] = sales.loc[400:499, name].to_numpy()
    sales.loc[::9, "area"] = np.nan
    return sales


def learn_fills_from_every_row(monkeypatch):
    """The usual notebook's fault: fill values come from rows that are later judged."""

    def prepare(fit, each_pass, destination):
        for each in each_pass:
            areas = np.concatenate([each.fit.columns["area"], each.apply.columns["area"]])
            step = fit(each.fit)[0]
            step = step.model_copy(update={"numbers": step.numbers | {"area": np.nanmean(areas)}})
            passes.Pass(each.name, step.transform(each.fit), step.transform(each.apply)).write(
                destination
            )
        return step

    monkeypatch.setattr(stages.impute, "prepare_passes", prepare)


def learn_from_judged_rows(monkeypatch):
    def make(training, test, folds, by_time):
        return (
            replace(each, fit=training)
            for each in passes.make_passes(training, test, folds, by_time)
        )

    monkeypatch.setattr(stages.impute, "make_passes", make)


def let_a_sale_be_its_own_neighbour(monkeypatch):
    def near(self, rows, count):
        return Found(*query(self.map.tree, self.facts.points[rows], count))

    monkeypatch.setattr(MapInTraining, "near", near)


def scale_by_the_batch(monkeypatch):
    monkeypatch.setattr(
        Scale,
        "apply",
        lambda self, values: np.nan_to_num(values - np.nanmean(values)) / self.spread,
    )


def draw_a_new_seed_each_time(monkeypatch):
    seeds = iter(range(1_000))
    monkeypatch.setattr(Params, "seed", property(lambda _: next(seeds)))


def check_test_rows_change_nothing(folder, sales, kind="random"):
    study = run_study(
        folder, sales, split={"kind": kind, "folds": 2}, models=QUICK_MODELS, **EVERY_FEATURE
    )
    before = (
        study.model().predict(sales),
        study.model().info,
        study.table("data/blended/out_of_fold.parquet"),
    )
    test = study.table("data/ingested/test.parquet")
    changed = (
        test.iloc[::-1].set_axis(test.index).assign(area=5_000.0, latitude=test["latitude"] + 0.01)
    )
    write_parquet(folder / "data/ingested/test.parquet", changed)
    write_parquet(folder / "data/test_prices.parquet", 3 * study.table("data/test_prices.parquet"))
    study.run(first="impute")
    pd.testing.assert_frame_equal(study.model().predict(sales), before[0], check_exact=True)
    assert study.model().info == before[1]
    pd.testing.assert_frame_equal(
        study.table("data/blended/out_of_fold.parquet"), before[2], check_exact=True
    )


def check_a_folds_prices_do_not_reach_its_estimates(folder, sales):
    models = {**QUICK_MODELS, "boosted": {"kind": "xgboost", "n_estimators": 10}}
    study = run_study(
        folder, sales, until="train", split={"folds": 2}, models=models, **EVERY_FEATURE
    )

    def estimates():
        return pd.DataFrame(
            {name: study.out_of_fold(name).query("fold == 0")["estimate"] for name in models}
        )

    before, roles = estimates(), study.table("data/ingested/train_sales.parquet")
    roles.loc[roles["fold"] == 0, "price"] *= 3
    write_parquet(folder / "data/ingested/train_sales.parquet", roles)
    study.run(first="impute", until="train")
    pd.testing.assert_frame_equal(estimates(), before, check_exact=True)


def check_noise_cannot_be_predicted(folder, sales, kind="random"):
    noise = sales.assign(price=np.exp(np.random.default_rng(0).normal(12, 0.2, len(sales))).round())
    models = {
        "ridge": QUICK_MODELS["ridge"],
        "forest": {
            "kind": "random_forest",
            "n_estimators": 50,
            "min_samples_leaf": 25,
            "max_features": 0.3,
        },
    }
    split = {"kind": kind, "folds": 3, "by": "district" if kind == "group" else None}
    study = run_study(folder, noise, until="train", split=split, models=models, **EVERY_FEATURE)
    for name in models:
        judged = study.out_of_fold(name)
        assert (
            abs(1 - ((judged["estimate"] - judged["price"]) ** 2).mean() / judged["price"].var())
            < 0.12
        )


def plain_study(folder, sales, entry):
    sales = sales[["area", "rooms", "shoe_size", "kind", "price"]]
    settings = {
        "impute": {"flag": False},
        "encode": {"categories": "one_hot"},
        "train": {"target": "none"},
    }
    study = run_study(folder, sales, until="train", models={"plain": entry}, **settings)
    fold = study.out_of_fold("plain")["fold"].sort_index()
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = ColumnTransformer(
        [
            ("numbers", numbers, ["area", "rooms", "shoe_size"]),
            ("labels", OneHotEncoder(), ["kind"]),
        ]
    )
    return (
        study,
        columns,
        sales.loc[fold.index],
        {"cv": PredefinedSplit(fold), "scoring": "neg_root_mean_squared_error"},
    )


def check_fold_scores_equal_scikit_learns(folder, sales):
    study, columns, training, scoring = plain_study(folder, sales, {"kind": "ridge", "alpha": 20})
    expected = -cross_val_score(
        make_pipeline(columns, Ridge(alpha=20)), training, training["price"], **scoring
    )
    judged = study.out_of_fold("plain")
    np.testing.assert_allclose(
        ((judged["estimate"] - judged["price"]) ** 2).groupby(judged["fold"]).mean() ** 0.5,
        expected,
        rtol=1e-6,
    )


def check_an_estimate_does_not_depend_on_its_company(folder, sales):
    study = run_study(
        folder, sales, until="train", split={"folds": 2}, models=QUICK_MODELS, **EVERY_FEATURE
    )
    for name, entry in QUICK_MODELS.items():
        study.params.values["models"] = {name: entry}
        model = study.run(first="blend").model()
        figures = ["estimate", "low", "high"]
        batch = model.predict(sales)[figures]
        np.testing.assert_allclose(
            model.predict(sales.iloc[:, ::-1].assign(extra=1))[figures], batch, rtol=1e-9
        )
        for rows in ([0], [450], [899], [3, 650]):
            np.testing.assert_allclose(
                model.predict(sales.iloc[rows])[figures], batch.iloc[rows], rtol=1e-9
            )


def check_two_runs_agree(folder, sales):
    first, second = (
        run_study(
            folder / name,
            sales,
            until="refit",
            split={"folds": 2},
            models=QUICK_MODELS,
            **EVERY_FEATURE,
        )
        for name in "ab"
    )
    assert first.model().info == second.model().info
    assert (first.folder / "models/model.homeworth").read_bytes() == (
        second.folder / "models/model.homeworth"
    ).read_bytes()


GUARDS = [
    (check_test_rows_change_nothing, learn_fills_from_every_row),
    (check_a_folds_prices_do_not_reach_its_estimates, learn_from_judged_rows),
    (check_noise_cannot_be_predicted, let_a_sale_be_its_own_neighbour),
    (check_fold_scores_equal_scikit_learns, learn_fills_from_every_row),
    (check_an_estimate_does_not_depend_on_its_company, scale_by_the_batch),
    (check_two_runs_agree, draw_a_new_seed_each_time),
]


@pytest.mark.parametrize("check", [check for check, _ in GUARDS])
def test_the_check_passes(tmp_path, sales, check):
    check(tmp_path, sales)


@pytest.mark.parametrize(("check", "fault"), GUARDS)
def test_the_check_fails_under_its_fault(tmp_path, sales, monkeypatch, check, fault):
    fault(monkeypatch)
    with pytest.raises(AssertionError):
        check(tmp_path, sales)


def test_test_rows_change_nothing_under_a_split_by_time(tmp_path, sales):
    check_test_rows_change_nothing(tmp_path, sales, "time")


@pytest.mark.parametrize("kind", ["time", "group", "spatial"])
def test_noise_cannot_be_predicted_under_any_split(tmp_path, sales, kind):
    check_noise_cannot_be_predicted(tmp_path, sales, kind)


def test_a_grid_of_twelve_picks_the_point_that_grid_search_picks(tmp_path, sales):
    search = {"max_depth": [2, 3, 4, 6], "min_samples_leaf": [5, 20, 60]}
    study, columns, training, scoring = plain_study(
        tmp_path, sales, {"kind": "decision_tree", "search": search}
    )
    grid = {f"decisiontreeregressor__{name}": values for name, values in search.items()}
    peer = GridSearchCV(
        make_pipeline(columns, DecisionTreeRegressor(random_state=42)), grid, **scoring
    ).fit(training, training["price"])
    account = study.json("models/trained/plain/account.json")
    assert list(account["settings"].values()) == list(peer.best_params_.values())
    np.testing.assert_allclose(
        [np.mean(point["folds"]) for point in account["search"]],
        -peer.cv_results_["mean_test_score"],
        rtol=1e-3,
    )
    # Each fold is scored with the point that was best on the others.
    errors = np.array([point["folds"] for point in account["search"]])
    expected = [
        errors[np.delete(errors, fold, axis=1).mean(axis=1).argmin(), fold]
        for fold in range(errors.shape[1])
    ]
    judged = study.out_of_fold("plain")
    np.testing.assert_allclose(
        ((judged["estimate"] - judged["price"]) ** 2).groupby(judged["fold"]).mean() ** 0.5,
        expected,
    )
