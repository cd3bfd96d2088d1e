"""Every switch and role changes the result, or the run says why it cannot."""

import numpy as np
import pytest

from benchmarks.town import PHRASE_EFFECTS, made_up_town
from homeworth import HomeworthError
from homeworth.params.sections import Features
from tests.studies import study_of

ROLES = {
    "id": ["parcel"],
    "date": "sale_date",
    "areas": ["district"],
    "address": ["address"],
    "text": ["remarks"],
    "coordinates": ["north", "east"],
}
SWITCHES = [name for name, field in Features.model_fields.items() if field.annotation is bool]
CHANGES = [("features", name, not Features.model_fields[name].default) for name in SWITCHES] + [
    ("features", "auto_ratios", 3),
    ("features", "strike", ["absent"]),
    ("features", "strike", list(PHRASE_EFFECTS)),
    ("data", "categories", ["storeys"]),
    ("data", "exclude", ["storeys"]),
    ("data", "numbers", ["balconies"]),
    ("data", "areas", ["storeys"]),
    ("data", "bundles", "drop"),
    ("data", "coordinate_units", "feet"),
    ("split", "by", "storeys"),
    ("split", "bins", 2),
    ("split", "blocks", 8),
    ("train", "monotone", {"up": ["storeys"]}),
]


@pytest.fixture(scope="module")
def sales():
    town, random = made_up_town(500).sort_values("sale_date"), np.random.default_rng(0)
    place = random.uniform(47, 47.1, (2, len(town)))
    is_rising = (place[0] > 47.05) * np.linspace(0, 1, len(town))
    town = town.assign(
        north=place[0],
        east=place[1],
        district=np.where(place[0] > 47.05, "Upper", "Lower"),
        storeys=random.integers(1, 4, len(town)),
        balconies=random.choice(["1", "two or 3", "2 small", "none, 0"], len(town)),
        garden=town["area"] * random.uniform(2, 3, len(town)),
        price=(town["price"] * np.exp(is_rising)).round(),
    ).reset_index(drop=True)
    town.loc[::40, "price"] /= 8
    town.loc[1::50, ["price", "sale_date"]] = town.loc[2::50, ["price", "sale_date"]].to_numpy()
    return town


def outcome(sales, **sections):
    sections["split"] = {"folds": 2} | sections.get("split", {})
    study = study_of(sales, **sections)
    return study.selection.estimates.to_csv(), " ".join(study.ingested.account.lines())


@pytest.fixture(
    scope="module", params=["every role", pytest.param("no role", marks=pytest.mark.slow)]
)
def usual(request, sales):
    data = ROLES if request.param == "every role" else {"use": ["area", "district", "balconies"]}
    return data, *outcome(sales, data=data)


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [pytest.param(*each, marks=[pytest.mark.slow] * (each[1] not in SWITCHES)) for each in CHANGES],
)
def test_a_change_changes_the_result_or_is_answered(sales, usual, section, key, value):
    data, before, told_before = usual
    sections = {"data": dict(data)}
    sections.setdefault(section, {})[key] = value
    after, told = outcome(sales, **sections)
    assert " changes nothing" not in told_before and " in vain" not in told_before
    is_answered = f"{section}.{key} " in told
    # A column that is not in use is out of the result already, as data.exclude asks.
    assert (after != before) != is_answered or (key == "exclude" and "use" in data)


@pytest.mark.parametrize("key", ["text", "areas", "kind", "categories", "trust", "address", "use"])
def test_a_role_for_an_excluded_column_is_answered(sales, key):
    data = {key: ["district", "area"][: 1 + (key == "use")], "exclude": ["district"]}
    told = outcome(sales[["area", "district", "price"]], data=data)[1]
    assert f'data.{key} lists "district" in vain, because it is under data.exclude.' in told


def test_a_written_type_holds_in_next_months_file_and_a_wrong_one_is_refused(sales):
    vague = sales.assign(storeys=sales["storeys"].astype(str).where(sales.index % 2 == 0, "ask"))
    for data, kind in (({}, "category"), ({"numbers": ["storeys"]}, "number")):
        schema = study_of(vague[["area", "storeys", "price"]], data=data).model.sales.columns
        assert {each.name: each.kind for each in schema.features}["storeys"] == kind
    with pytest.raises(HomeworthError, match='data.numbers lists "district", but none of its'):
        study_of(sales, data={"numbers": ["district"]})
