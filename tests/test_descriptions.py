import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import homeworth
from benchmarks.town import PHRASE_EFFECTS, made_up_town
from homeworth.preparation.features import descriptions
from homeworth.preparation.features.phrases import Phrases
from tests.studies import study_of

COLUMNS = {"id": ["parcel"], "date": "sale_date", "text": ["remarks"], "exclude": ["address"]}


@pytest.fixture(scope="module")
def town():
    return made_up_town(1_500)


def study(sales, **features):
    features = {"id_order": True} | features
    settings = {"train": {"metric": "rmsle"}, "split": {"folds": 2}}
    return study_of(sales, data=COLUMNS, features=features, **settings)


@pytest.fixture(scope="module")
def described(town):
    return study(town)


def error(run):
    return run.evaluation.leaderboard["test_rmsle"][0]


def test_descriptions_lower_the_error(town, described):
    assert error(described) < 0.87 * error(study(town, descriptions=False))


def test_the_telling_phrases_are_the_strongest_and_have_their_signs(described):
    effects = described.model.phrases().head(12).set_index("phrase")["effect"]
    for phrase, effect in PHRASE_EFFECTS.items():
        assert effects[phrase] * effect > 0


def test_the_reasons_and_the_report_name_the_phrases(town, described):
    home = town.iloc[[0]].assign(remarks="Sea view; needs work")
    reasons = described.model.reasons(home).set_index("reason")
    assert "sea view (+)" in reasons["value"]["remarks"]
    assert "needs work (−)" in reasons["value"]["remarks"]
    assert reasons["amount"].sum() == pytest.approx(described.model.predict(home)["estimate"][0])
    assert "sea view" in described.page()


def test_a_struck_word_is_learned_from_in_no_phrase(town):
    phrases = study(town, strike=["SEA", "new kitchen"]).model.phrases()["phrase"]
    assert not phrases.str.contains(r"\bsea\b|new|kitchen").any()
    assert "needs work" in set(phrases)


def test_the_model_file_keeps_no_description(tmp_path, town, described):
    described.model.save(tmp_path / "model")
    opened = homeworth.load(tmp_path / "model")
    pd.testing.assert_frame_equal(opened.predict(town), described.model.predict(town))
    assert opened.sales.homes["remarks"].dtype == float
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not any(text[8:40].encode() in content for text in town["remarks"][:50])


@pytest.mark.parametrize(
    "quote",
    [
        lambda price: f"Asking ${price:,.0f}",
        lambda price: f"only {price / 1e3:.0f}K!",
        lambda price: f"{price / 1e6:.1f} million",
        lambda price: f"售价{price / 1e4:.0f}万",
        lambda price: f"{price / 1e5:.0f} lakh",
        lambda price: f"{round(price, -4):,.0f} €".replace(",", "."),
        lambda price: f"call 555-{price / 1e4:04.0f} or agent{price // 1e5:.0f}@example.com",
    ],
)
def test_amounts_phone_numbers_and_mail_addresses_are_taken_out(town, quote):
    texts = pd.array(["Bright flat. " + quote(price) for price in town["price"]], dtype="str")
    vectors = Phrases.fit_transform("remarks", texts, [])[1]
    assert len(np.unique(vectors.toarray(), axis=0)) == 1


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("南北通透近地铁", "地 铁"),
        ("समुद्र का नज़ारा", "समुद्र"),
        ("ВИД на море", "вид на"),
        ("Pool;Garage", "garage"),
    ],
)
def test_any_script_and_any_list_has_phrases(text, phrase):
    assert phrase in Phrases.fit_transform("remarks", pd.array([text] * 5), [])[0].phrases


def test_the_weights_are_a_ridge_regressions_without_the_own_fold(town):
    x = Phrases.fit_transform("remarks", town["remarks"].array, [])[1]
    y, folds = np.log(town["price"] / town["price"].median()).to_numpy(), np.arange(len(town)) % 10
    weights = descriptions._cross_fitted_ridge(x, y, folds)[:, 3]
    ridge = Ridge(descriptions.PENALTY, fit_intercept=False).fit(x[folds != 3], y[folds != 3])
    assert np.corrcoef(weights, ridge.coef_)[0, 1] > 0.9999


def worth(model, town, text):
    homes = town.head(40).assign(parcel="new")
    priced = [model.predict(homes.assign(remarks=each)) for each in (text, "")]
    return np.median(priced[0]["estimate"] / priced[1]["estimate"]), priced[0]


def test_a_phrase_is_worth_the_same_in_any_text_and_counts_once(described):
    wording = described.model.preparation.features.steps["descriptions"].wordings[0]
    texts = "sea view", "sea view. " * 9, "A quiet street, sea view, needs work, near the park"
    effects = [wording.phrases_in(text, -1)["sea view"] for text in texts]
    assert effects[0] > 0 and effects == pytest.approx([effects[0]] * 3)


def test_no_pair_runs_across_a_comma():
    phrases = Phrases.fit_transform("c", pd.array(["Washer, stone foundation"] * 5), [])[0].phrases
    assert "stone foundation" in phrases and "washer stone" not in phrases


def test_a_stuffed_description_is_bounded_with_a_note_and_a_wider_range(town, described):
    phrases = described.model.phrases()
    stuffed = ", ".join(phrases["phrase"][phrases["effect"] > 0])
    best = ", ".join(phrase for phrase, effect in PHRASE_EFFECTS.items() if effect > 0)
    (claimed, priced), (real, usual) = (
        worth(described.model, town, each) for each in (stuffed, best)
    )
    assert claimed < 1.05 * real
    assert priced["notes"].str.contains("description says more").all()
    assert (priced["high"] / priced["low"] > usual["high"] / usual["low"]).all()
