import zipfile

import numpy as np
import pytest

from homeworth import HomeworthError
from tests.studies import study_of

RIDGE = {"kind": "custom", "class": "sklearn.linear_model.Ridge", "settings": {"alpha": 3.0}}
STUMP = {"kind": "decision_tree", "max_depth": 1}


class Broken:
    def fit(self, x, y):
        return self

    def predict(self, x):
        return np.full(len(x), np.nan)


@pytest.fixture(scope="module")
def sales(market):
    return market.head(300)[["area", "kind", "pool", "price"]]


def test_it_competes_on_the_same_folds_and_prepared_rows(sales):
    study = study_of(sales, models={"ours": {"kind": "ridge", "alpha": 3.0}, "theirs": RIDGE})
    estimates = study.selection.estimates
    np.testing.assert_allclose(estimates["theirs"], estimates["ours"], rtol=1e-4)


def test_it_stands_in_the_leaderboard_but_never_in_the_blend_or_the_file(tmp_path, sales):
    models = {"stump": STUMP, "twig": STUMP | {"max_depth": 2}, "mine": RIDGE}
    study = study_of(sales, models=models)
    mine = study.evaluation.leaderboard.set_index("model").loc["mine"]
    assert mine["cv_gap_low"] < mine["cv_gap"] < mine["cv_gap_high"] < 0
    assert mine["weight"] == 0 and mine["test_rmse"] > 0
    assert {member.name for member in study.model.members} <= {"stump", "twig"}
    study.model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not any(
            b"sklearn.linear_model._ridge" in archive.read(name) for name in archive.namelist()
        )
    assert "A custom model can beat the winner" in study.page()


def test_a_search_goes_over_its_settings_and_a_random_one_gets_the_seed(sales):
    trees = {
        "kind": "custom",
        "class": "sklearn.ensemble.ExtraTreesRegressor",
        "settings": {"n_estimators": 3},
        "search": {"max_depth": [1, 5]},
    }
    first, second = (
        study_of(sales, models={"a": STUMP, "b": trees}).trained["b"].result for _ in "12"
    )
    assert first.summary.settings["settings"] == {"n_estimators": 3, "max_depth": 5}
    np.testing.assert_array_equal(first.out_of_fold, second.out_of_fold)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({}, "models.mine.class is missing"),
        (
            {"class": "nowhere.Model"},
            "models.mine: importing nowhere.Model failed with ModuleNotFoundError",
        ),
        ({"class": "math.sqrt"}, "math.sqrt is not a class"),
        ({"class": "collections.Counter"}, "it needs fit and predict"),
        (RIDGE | {"settings": {"alfa": 1}}, "unexpected keyword argument 'alfa'"),
        (
            RIDGE | {"settings": {"alpha": -1}},
            "models.mine: sklearn.linear_model.Ridge.fit failed with",
        ),
        (
            {"class": "tests.test_custom.Broken"},
            "models.mine: Broken.predict returned values that are not finite",
        ),
    ],
)
def test_a_slip_names_the_model_and_the_cause(sales, entry, message):
    with pytest.raises(HomeworthError, match=message):
        study_of(sales, models={"stump": STUMP, "mine": {"kind": "custom", **entry}})


def test_custom_models_alone_are_refused(sales):
    with pytest.raises(HomeworthError, match="only custom entries"):
        study_of(sales, models={"mine": RIDGE})
