"""The checks that keep the figures honest. Each is shown to fail under its own fault."""

import filecmp
import inspect
from contextlib import contextmanager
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

from benchmarks.market import made_up_market
from benchmarks.town import made_up_descriptions, made_up_town
from homeworth.params.file import Params
from homeworth.params.sections import Encode
from homeworth.preparation.features import descriptions, within_areas
from homeworth.preparation.features.earlier_sales import EarlierSales
from homeworth.preparation.features.nearby import TrainingMap, query
from homeworth.preparation.features.pipeline import STEPS
from homeworth.preparation.impute import Imputer
from homeworth.preparation.scale import Scaler
from homeworth.pricing import equity
from homeworth.sales.folds import FoldPlan
from homeworth.training import folds
from tests.conftest import MARKET_COLUMNS
from tests.studies import QUICK_MODELS, Run, rows_of, study_of

EVERY_FEATURE = {
    "data": MARKET_COLUMNS | {"address": ["address"], "text": ["remarks"]},
    "features": {"auto_ratios": 3, "id_order": True, "address_order": True, "own_sales": True},
    "encode": {"max_one_hot": 10},
    "train": {"metric": "rmsle", "refit": False, "monotone": {"up": ["rooms"]}},
}


@pytest.fixture(scope="module")
def sales():
    """With missing values, descriptions, resales of one home, and many sales at one address."""
    homes = made_up_town(3_000).drop_duplicates("parcel", ignore_index=True)
    sales = made_up_market(900, seed=1).assign(parcel_id=homes["parcel"], address=homes["address"])
    sales["remarks"], effects = made_up_descriptions(len(sales), np.random.default_rng(0), 30)
    sales["price"] *= np.exp(effects)
    place = ["latitude", "longitude", "district"]
    sales.loc[600:, place] = sales.loc[np.arange(300) % 12, place].to_numpy()
    home = ["parcel_id", "address", *place, "kind", "area", "rooms", "pool"]
    for name in home:
        sales.loc[500:599, name] = sales.loc[400:499, name].to_numpy()
    sales.loc[::9, "area"] = np.nan
    return sales


class Dishonest(Exception):
    """What a check raises for the one thing that it is about, so that no other failure passes."""


@contextmanager
def honesty():
    try:
        yield
    except AssertionError as error:
        raise Dishonest(error) from error


def learn_fills_from_every_row(monkeypatch):
    """The usual notebook's fault: fill values come from rows that are later scored."""

    def impute_fold(fold, settings):
        areas = np.concatenate([fold.train.columns["area"], fold.validation.columns["area"]])
        imputer = Imputer.fit_transform(fold.train, settings)[0]
        fills = imputer.numbers | {"area": np.nanmean(areas)}
        imputer = imputer.model_copy(update={"numbers": fills})
        train, validation = map(imputer.transform, (fold.train, fold.validation))
        return imputer, replace(fold, train=train, validation=validation)

    monkeypatch.setattr(folds, "impute_fold", impute_fold)


def learn_from_validation_rows(monkeypatch):
    cut = FoldPlan.cut
    monkeypatch.setattr(
        FoldPlan,
        "cut",
        lambda self, name, train, test: replace(cut(self, name, train, test), train=train),
    )


def let_a_sale_be_its_own_neighbour(monkeypatch):
    def near(self, rows, count):
        return query(self.map.tree, self.meta.points[rows], count)

    monkeypatch.setattr(TrainingMap, "near", near)


def let_a_description_learn_its_own_price(monkeypatch):
    monkeypatch.setattr(descriptions, "_own", lambda by_fold, inner_fold: by_fold[:, -1])


def let_a_sale_be_its_own_earlier_sale(monkeypatch):
    terms = EarlierSales._terms
    monkeypatch.setattr(
        EarlierSales, "_terms", lambda self, meta: terms(self, replace(meta, day=meta.day + 99))
    )


def let_a_fold_grade_itself(monkeypatch):
    source, names = inspect.getsource(equity.fit_equity), dict(vars(equity))
    exec(source.replace("stretch_of(~own)", "stretch_of(own | ~own)"), names)
    monkeypatch.setattr(equity, "fit_equity", names["fit_equity"])


def scale_by_the_batch(monkeypatch):
    transform = Scaler.transform
    monkeypatch.setattr(
        Scaler, "transform", lambda _, rows: transform(Scaler.fit(rows, Encode()), rows)
    )


def draw_a_new_seed_each_time(monkeypatch):
    seeds = iter(range(1_000))
    monkeypatch.setattr(Params, "seed", property(lambda _: next(seeds)))


def check_test_rows_change_nothing(folder, sales, kind="random"):
    before = study_of(sales, split={"kind": kind, "folds": 2}, models=QUICK_MODELS, **EVERY_FEATURE)
    splits = before.ingested.splits
    homes = splits.test.homes
    changed = homes.iloc[::-1].set_axis(homes.index)
    changed = changed.assign(area=5_000.0, latitude=homes["latitude"] + 0.01)
    ingested = replace(
        before.ingested,
        splits=replace(splits, test=replace(splits.test, homes=changed)),
        test_prices=3 * before.ingested.test_prices,
    )
    after = Run.of(ingested, before.params)
    for old, new in (
        (before.tested.predict(sales), after.tested.predict(sales)),
        (before.selection.estimates, after.selection.estimates),
    ):
        with honesty():
            pd.testing.assert_frame_equal(old, new, check_exact=True)
    assert after.tested.info == before.tested.info


def check_a_folds_prices_do_not_reach_its_estimates(folder, sales):
    models = {**QUICK_MODELS, "boosted": {"kind": "xgboost", "n_estimators": 10}}
    before = study_of(sales, split={"folds": 2}, models=models, **EVERY_FEATURE)
    splits = before.ingested.splits
    meta = splits.train.meta
    tripled = splits.train.with_prices(meta["price"] * np.where(meta["fold"] == 0, 3, 1))
    after = Run.of(replace(before.ingested, splits=replace(splits, train=tripled)), before.params)
    old, new = (
        each.selection.estimates[list(models)].loc[meta["fold"] == 0] for each in (before, after)
    )
    with honesty():
        pd.testing.assert_frame_equal(old, new, check_exact=True)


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
    study = study_of(noise, split=split, models=models, **EVERY_FEATURE)
    for name in models:
        rows = study.out_of_fold(name)
        r2 = 1 - ((rows["estimate"] - rows["price"]) ** 2).mean() / rows["price"].var()
        with honesty():
            assert abs(r2) < 0.15


def plain_study(sales, entry):
    sales = sales[["area", "rooms", "shoe_size", "kind", "price"]]
    settings = {
        "impute": {"flag": False},
        "features": {"screen": False},
        "encode": {"categories": "one_hot"},
        "train": {"target": "none"},
    }
    study = study_of(sales, models={"plain": entry}, **settings)
    fold = study.out_of_fold("plain")["fold"].sort_index()
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = ColumnTransformer(
        [
            ("numbers", numbers, ["area", "rooms", "shoe_size"]),
            ("categories", OneHotEncoder(), ["kind"]),
        ]
    )
    scoring = {"cv": PredefinedSplit(fold), "scoring": "neg_root_mean_squared_error"}
    return study, columns, sales.loc[fold.index], scoring


def check_fold_scores_equal_scikit_learns(folder, sales):
    study, columns, training, scoring = plain_study(sales, {"kind": "ridge", "alpha": 20})
    expected = -cross_val_score(
        make_pipeline(columns, Ridge(alpha=20)), training, training["price"], **scoring
    )
    with honesty():
        np.testing.assert_allclose(study.fold_rmse("plain"), expected, rtol=1e-6)


def check_an_estimate_does_not_depend_on_its_company(folder, sales):
    study = study_of(sales, split={"folds": 2}, models=QUICK_MODELS, **EVERY_FEATURE)
    for name, trained in study.trained.items():
        alone = {"members": [trained.member], "blend": study.tested.blend.of_one(name)}
        model = study.tested.model_copy(update=alone)
        figures = ["estimate", "low", "high"]
        batch = model.predict(sales)[figures]
        np.testing.assert_allclose(
            model.predict(sales.iloc[:, ::-1].assign(extra=1))[figures], batch, rtol=1e-9
        )
        for rows in ([0], [450], [899], [3, 650]):
            alone = model.predict(sales.iloc[rows])[figures]
            with honesty():
                np.testing.assert_allclose(alone, batch.iloc[rows], rtol=1e-9)


def check_two_runs_agree(folder, sales):
    settings = EVERY_FEATURE | {"train": {"metric": "rmsle"}, "split": {"folds": 2}}
    for name in "ab":
        study_of(sales, models=QUICK_MODELS, **settings).model.save(folder / name)
    # Not with ==, whose failure pytest would spend minutes explaining.
    with honesty():
        assert filecmp.cmp(folder / "a", folder / "b", shallow=False)


def check_a_folds_prices_do_not_reach_its_equity_correction(folder, sales):
    meta = rows_of(sales[["area", "price"]]).meta
    meta = replace(meta, fold=np.arange(len(sales)) % 3)
    logs, own = np.log(meta.price), meta.fold == 0
    leaning = 0.93 * (logs - logs.mean()) + np.random.default_rng(0).normal(0, 0.15, len(logs))
    estimates = pd.DataFrame({"line": np.exp(logs.mean() + leaning)})
    steeper = np.exp(logs + 0.3 * own * (logs - logs.mean()))
    old, new = (
        equity.fit_equity(estimates, "line", replace(meta, price=prices), 0 * logs, "rmsle")[1]
        for prices in (meta.price, steeper)
    )
    assert not np.allclose(old[~own], new[~own])
    with honesty():
        np.testing.assert_allclose(old[own], new[own])


GUARDS = [
    (check_a_folds_prices_do_not_reach_its_equity_correction, let_a_fold_grade_itself),
    (check_test_rows_change_nothing, learn_fills_from_every_row),
    (check_a_folds_prices_do_not_reach_its_estimates, learn_from_validation_rows),
    (check_noise_cannot_be_predicted, let_a_sale_be_its_own_neighbour),
    (check_noise_cannot_be_predicted, let_a_description_learn_its_own_price),
    (check_noise_cannot_be_predicted, let_a_sale_be_its_own_earlier_sale),
    (check_fold_scores_equal_scikit_learns, learn_fills_from_every_row),
    (check_an_estimate_does_not_depend_on_its_company, scale_by_the_batch),
    (check_two_runs_agree, draw_a_new_seed_each_time),
]


@pytest.mark.parametrize("check", dict(GUARDS))
def test_the_check_passes(tmp_path, sales, check):
    check(tmp_path, sales)


@pytest.mark.parametrize(("check", "fault"), GUARDS)
def test_the_check_fails_under_its_fault(tmp_path, sales, monkeypatch, check, fault):
    fault(monkeypatch)
    with pytest.raises(Dishonest):
        check(tmp_path, sales)


def test_the_checks_cover_every_feature_step(sales):
    study = study_of(sales, split={"folds": 2}, **EVERY_FEATURE)
    assert set(STEPS) - set(study.model.preparation.features.steps) == {"area_neighbours"}


def test_neighbours_within_an_area_hold_no_price_of_the_sale_itself(monkeypatch, sales):
    monkeypatch.setattr(within_areas, "SURE", -np.inf)
    prices = np.exp(np.random.default_rng(0).normal(12, 0.2, len(sales)))
    noise = sales[["district", "area", "rooms", "shoe_size"]].assign(price=prices)
    study = study_of(noise, data={"areas": ["district"]}, split={"folds": 3})
    assert "area_neighbours" in study.model.preparation.features.steps
    rows = study.out_of_fold("line")
    assert abs(1 - ((rows["estimate"] - rows["price"]) ** 2).mean() / rows["price"].var()) < 0.15


@pytest.mark.slow
def test_test_rows_change_nothing_under_a_split_by_time(tmp_path, sales):
    check_test_rows_change_nothing(tmp_path, sales, "time")


@pytest.mark.parametrize("kind", ["time", "group", "spatial"])
@pytest.mark.slow
def test_noise_cannot_be_predicted_under_any_split(tmp_path, sales, kind):
    check_noise_cannot_be_predicted(tmp_path, sales, kind)


def test_a_grid_of_twelve_picks_the_point_that_grid_search_picks(sales):
    search = {"max_depth": [2, 3, 4, 6], "min_samples_leaf": [5, 20, 60]}
    study, columns, training, scoring = plain_study(
        sales, {"kind": "decision_tree", "search": search}
    )
    grid = {f"decisiontreeregressor__{name}": values for name, values in search.items()}
    peer = GridSearchCV(
        make_pipeline(columns, DecisionTreeRegressor(random_state=42)), grid, **scoring
    ).fit(training, training["price"])
    result = study.trained["plain"].result
    errors = np.array([point.fold_errors for point in result.search])
    assert list(result.summary.settings.values()) == list(peer.best_params_.values())
    np.testing.assert_allclose(errors.mean(axis=1), -peer.cv_results_["mean_test_score"], rtol=1e-3)
    # Each fold is scored with the point that was best on the others.
    expected = [
        errors[np.delete(errors, fold, axis=1).mean(axis=1).argmin(), fold]
        for fold in range(errors.shape[1])
    ]
    np.testing.assert_allclose(study.fold_rmse("plain"), expected)
