"""People are not features: they are found by their cells, and then reach no output."""

import zipfile

import numpy as np
import pytest

import homeworth
from tests.test_init import plan

RANDOM = np.random.default_rng(0)
SURNAMES = ["Okafor", "Lindqvist", "Moreau", "Tanaka", "Kowal", "Baptiste", "Ferreira", "Nakamura"]
STREETS = [f"{first}{second}ton" for first in "BCDHLMW" for second in "aeiou"]


def drawn(*parts):
    return [
        "".join(str(part if isinstance(part, str) else RANDOM.choice(part)) for part in parts)
        for _ in range(400)
    ]


@pytest.fixture(scope="module")
def sales(market):
    return market.head(400).assign(address=drawn(range(1, 900), " ", STREETS, [" Road"]))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("c1", drawn(SURNAMES, [", "], ["Xu ", "Ngozi "], list("ABCDEF"))),
        ("c1", drawn(["Mary ", "John ", "Ngozi ", "Oyelaran "], SURNAMES)),
        ("c1", drawn(SURNAMES, range(99), ["@example.org"])),
        ("c1", drawn(range(201, 990), ["-555-"], range(1000, 9999))),
        ("c1", drawn(["+44 20 7946 "], range(1000, 9999))),
        ("AgentPhone", RANDOM.integers(2_000_000_000, 9_000_000_000, 400)),
        ("Grantee", drawn(SURNAMES, [" Holdings", " Trust", ""])),
        ("MAIL_ADDR", drawn(range(1, 900), " ", STREETS, [" Lane"])),
        ("c1", drawn(range(1, 40), " ", STREETS, [" Lane"])),
        ("c1", drawn(["Кузнецов ", "Иванова "], list("АВПС"), ["."], list("АВПС"), ["."])),
        ("Mobil", RANDOM.integers(2_000_000_000, 9_000_000_000, 400)),
        ("Owner Surname", drawn(SURNAMES)),
        ("Buyer Race", drawn(["first group", "second group"])),
        ("owner_zip", RANDOM.integers(10_000, 10_040, 400)),
    ],
)
def test_a_column_about_people_is_excluded_and_not_shown(sales, name, cells):
    study = plan(sales.assign(**{name: cells}).iloc[:, ::-1])
    data = study.data
    assert (data.exclude, data.id, data.address) == ([name], ["parcel_id"], ["address"])
    assert not any(str(cell) in " ".join(study.told) for cell in cells[:20])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("owner_occupied", drawn(["yes", "no"])),
        ("Seller", drawn(["Owner", "Dealer", "Builder"])),
        ("agent_fee", RANDOM.integers(100, 900, 400)),
        ("c1", drawn(["John ", "Mary ", "Thomas "], SURNAMES, [" Elementary"])),
        ("c1", drawn(["San Juan", "Santa Maria", "San Pedro", "El Prado"], ["", " Alto"])),
        ("c1", drawn(["Pool", "Sauna", "Deck"], [", "], ["Garage", "Porch", "Attic", "Shed"])),
        ("c1", drawn(range(100, 999), "-", range(100, 999), "-", range(1000, 9999))),
    ],
)
def test_their_look_alikes_stay(sales, name, cells):
    assert plan(sales.assign(**{name: cells})).data.exclude == []


def test_no_name_reaches_the_model_file_or_a_page(tmp_path, sales):
    words = drawn(["A bright ", "An old "], SURNAMES[1:], " style home. Call Mary Okafor today")
    sales = sales.assign(owner=drawn(["Okafor, Mary "], list("ABCDEFGH")), remarks=words)
    params = {
        "data": {"text": ["remarks"]},
        "split": {"folds": 2},
        "models": {"line": {"kind": "ridge"}},
    }
    model = homeworth.fit(sales, "price", params, verbose=False)
    model.save(tmp_path / "model")
    model.report(tmp_path / "report.html")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not any(b"kafor" in archive.read(name) for name in archive.namelist())
    opened = homeworth.load(tmp_path / "model")
    shown = [opened.sales.homes, opened.predict(sales), model.review, opened.comparables(sales[:1])]
    assert "kafor" not in "".join(each.to_csv() for each in shown)
    assert "kafor" not in (tmp_path / "report.html").read_text("utf-8")
