import pytest

from homeworth import HomeworthError
from homeworth.models.registry import model_entries
from homeworth.params.file import Params
from homeworth.params.section import is_rare
from homeworth.params.sections import SECTIONS
from homeworth.params.writing import Draft
from tests.studies import ROOT, params_with, study_of


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        (
            {"split": {"test_sise": 0.1}},
            'split.test_sise is not a known key. Did you mean "test_size"?',
        ),
        (
            {"modles": {}},
            'modles is not a known key. Did you mean "models"? If it is for a stage of your own, '
            "name it under that stage's `params`.",
        ),
        ({"impute": {"flag": "no"}}, 'impute.flag must be true or false; got "no".'),
        (
            {"split": {"test_size": 20}},
            "split.test_size must be a number of at least 0 below 1; got 20.",
        ),
        (
            {"features": {"ratios": [{"name": "a", "of": "b"}]}},
            "features.ratios[0].per is missing.",
        ),
        (
            {"data": {"keep": [{"column": "a"}]}},
            "data.keep[0]: a rule needs one of in, not_in, min and max.",
        ),
        (
            {"data": {"target": "prize"}},
            'data.target is "prize", but the frame has no such column. Did you mean "price"?',
        ),
        (
            {"features": {"drop": ["aera"]}},
            'features.drop is "aera", but the model has no such column. Did you mean "area"?',
        ),
        (
            {"models": {"forest": {"kind": "random_forest", "max_depth": "deep"}}},
            'models.forest.max_depth must be a whole number of at least 1, or null; got "deep".',
        ),
        (
            {"models": {"a": {"kind": "xgbost"}}},
            'models.a.kind is "xgbost", which is not known. Did you mean "xgboost"?',
        ),
        (
            {"models": {"a": {"kind": "ridge", "search": {"alfa": [1]}}}},
            'models.a.alfa is not a known key. Did you mean "alpha"?',
        ),
        (
            {"models": {"a": {"kind": "ridge", "search": {"alpha": list(range(1_001))}}}},
            "models.a.search is past the limit of 1,000 points.",
        ),
        (
            {"predict": {"a": {"path": ".", "as_of": "2020-01-01"}}},
            "predict.a.as_of needs data.date.",
        ),
    ],
)
def test_an_error_names_the_key_and_the_nearest_match(market, sections, message):
    with pytest.raises(HomeworthError) as raised:
        study_of(market.head(60), **sections)
    assert str(raised.value) == message


@pytest.mark.parametrize("name", ["a.b", "a; echo", "../a", "blend"])
def test_a_model_name_must_be_safe_in_a_path_and_a_command(name):
    with pytest.raises(HomeworthError, match="name"):
        params_with(models={name: {"kind": "ridge"}}).model_names()


def test_an_exponent_without_a_point_is_a_number(tmp_path):
    (tmp_path / "params.yaml").write_text(
        "seed: 1\nmodels: {a: {kind: ridge, alpha: 1e-8}}", encoding="utf-8"
    )
    assert model_entries(Params.read(tmp_path / "params.yaml"))[0].estimators[0].alpha == 1e-8


def test_awkward_column_names_survive_being_written(tmp_path):
    names = ["area [m2]", "2020", "no", "a: b # c", "null", "2020-01-01", "面积", "1e3"]
    draft = Draft()
    draft.set("data.exclude", names)
    draft.set("data.id", names)
    draft.remarks["data.exclude[no]"] = "a reason\nseed: 1"
    (tmp_path / "params.yaml").write_text(draft.text(), encoding="utf-8")
    params = Params.read(tmp_path / "params.yaml")
    assert params.values["data"]["exclude"] == params.values["data"]["id"] == names
    assert params.seed == 42


@pytest.mark.parametrize(
    "path",
    [ROOT / "params.yaml", *sorted((ROOT / "examples").iterdir())],
    ids=lambda path: path.name,
)
def test_the_shipped_params_list_every_key_but_a_reassessments(path):
    params = Params.read(path)
    params.check()
    for name in SECTIONS.keys() - {"roll"}:
        usual = {key for key, field in SECTIONS[name].by_key().items() if not is_rare(field)}
        assert params.values[name].keys() == usual


def test_params_of_the_first_release_still_open():
    params = Params.read(ROOT / "tests/data/format_1/params.yaml")
    params.check()
    assert [len(entry.estimators) for entry in model_entries(params)] == [1] * 5
