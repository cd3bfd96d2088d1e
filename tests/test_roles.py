"""A column's role comes from its cells and its bearing on the price. Its name is only a hint."""

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from homeworth import HomeworthError
from homeworth.params.file import Params
from homeworth.tables import vocabulary
from tests.test_init import plan


@pytest.fixture(scope="module")
def sales(market):
    return market.head(1_200)


def days(sales, shift):
    return (pd.to_datetime(sales["sale_date"]) + pd.to_timedelta(shift, "D")).dt.strftime("%F")


def test_roles_are_found_under_names_that_say_nothing(sales):
    names = {name: f"c{at}" for at, name in enumerate(sales) if name != "price"}
    data = plan(sales.rename(columns=names)).data
    assert (data.id, data.date, data.coordinates, data.areas) == (
        ["c0"],
        "c1",
        ["c2", "c3"],
        ["c4"],
    )


@pytest.mark.parametrize(
    "ids",
    [
        lambda at: 3_080_013_000 + 7_919 * at % 9_999_991,
        lambda at: f"{at % 900:04d} {2_000 + at}",
        lambda at: f"{865_000 + 31 * at}-{at % 400:04d}",
    ],
    ids=["ten digits", "square and lot", "dashed"],
)
def test_a_parcel_id_is_known_by_its_form(sales, ids):
    assert plan(sales.drop(columns="parcel_id").assign(k=sales.index.map(ids))).data.id == ["k"]


def test_names_that_mislead(sales):
    random = np.random.default_rng(0)
    misleading = {
        "Parcel Sq Ft": random.integers(2_000, 40_000, len(sales)),
        "long_term_let": random.integers(2, size=len(sales)),
        "Year_Built": random.integers(1890, 2018, len(sales)),
        "Garage Area": random.integers(10, 40, len(sales)) * 12,
        "Exterior 1st": random.choice(list("abcdefghijklmno"), len(sales)),
    }
    data = plan(sales.assign(**misleading)).data
    assert (data.id, data.coordinates) == (["parcel_id"], ["latitude", "longitude"])
    assert (data.categories, data.areas) == ([], ["district"])


def test_without_a_map_a_buildings_number_is_an_area_and_a_style_is_not(sales):
    random = np.random.default_rng(0)
    building = random.integers(50, size=len(sales))
    unmapped = sales.drop(columns=["latitude", "longitude", "district"]).assign(
        c1=1_000 + building,
        c2=random.choice(list("abcdefghijklmno"), len(sales)),
        price=(sales["price"] * np.exp(random.normal(0, 0.4, 50))[building]).round(),
    )
    assert plan(unmapped).data.areas == ["c1"]


def test_swapped_coordinates_are_put_right_and_points_are_read(sales):
    swapped = plan(sales.rename(columns={"latitude": "longitude", "longitude": "latitude"}))
    assert swapped.data.coordinates == ["longitude", "latitude"]
    assert "swapped" in " ".join(swapped.told)
    points = "POINT (" + sales["longitude"].astype(str) + " " + sales["latitude"].astype(str) + ")"
    assert plan(
        sales.drop(columns=["latitude", "longitude"]).assign(g=points)
    ).data.coordinates == ["g"]


def test_a_grid_and_a_postcode_under_unknown_names(sales):
    grid = {"c1": (sales["longitude"] + 128) * 7e4, "c2": sales["latitude"] * 1.1e5}
    unnamed = sales.drop(columns=["latitude", "longitude", "district"]).assign(**grid).round()
    codes = 60_601 + 7 * (sales["district"].str[1:].astype(int) // 3)
    data = plan(unnamed.assign(other=1.5, c3=codes)).data
    assert (data.coordinates, data.coordinate_units, data.areas) == (["c1", "c2"], "metres", ["c3"])


def test_the_day_of_this_sale_is_told_from_the_last_and_the_choice_is_explained(sales):
    earlier = days(sales, -np.random.default_rng(0).integers(400, 4_000, len(sales)))
    study = plan(sales.assign(last_sale_date=earlier).iloc[:, ::-1])
    assert study.data.date == "sale_date"
    assert '"last_sale_date" is not taken for the date of sale' in " ".join(study.told)


def test_a_last_sale_is_this_one_if_no_other_date_is_later(sales):
    listed = sales.assign(list_date=days(sales, np.full(len(sales), -60)))
    study = plan(listed.rename(columns={"sale_date": "last_sold_date"}))
    assert study.data.date == "last_sold_date"


@pytest.mark.parametrize("name", ["Sale Verified Date", "Deed Recorded"])
def test_the_sale_beats_its_later_paperwork(sales, name):
    later = days(sales, np.random.default_rng(0).integers(30, 400, len(sales)))
    assert plan(sales.assign(**{name: later})).data.date == "sale_date"


def test_a_date_of_an_unknown_event_counts_only_if_prices_move_with_it(sales):
    unknown = sales.rename(columns={"sale_date": "c1"})
    assert plan(unknown).data.date == "c1"
    study = plan(unknown.assign(c1=np.random.default_rng(0).permutation(unknown["c1"])))
    assert study.data.date is None and "prices do not move with it" in " ".join(study.told)


def test_a_parcel_id_is_one_though_its_other_columns_describe_each_sale(sales):
    resold = sales.drop(columns="parcel_id").assign(**{"Parcel Id": sales.index % 700 + 500_000})
    assert plan(resold).data.id == ["Parcel Id"]


@pytest.mark.parametrize(
    ("name", "words", "is_so"),
    [
        ("Transfer Tax", vocabulary.AREA_UNIT, False),
        ("Supermarket distance", vocabulary.ASSESSED, False),
        ("MS SubClass", vocabulary.MEASURE, False),
        ("LOTSQFT", vocabulary.AREA_UNIT, True),
        ("LIVING_ARE", vocabulary.AREA_UNIT, True),
    ],
)
def test_names_are_matched_by_whole_words(name, words, is_so):
    assert vocabulary.hints_at(name, words) == is_so


def test_an_open_house_is_no_sale(sales):
    study = plan(sales.rename(columns={"sale_date": "next open house"}))
    assert study.data.date is None
    assert '"next open house" is not taken for the date of sale' in " ".join(study.told)


def test_a_year_and_a_month_make_the_date_and_its_echoes_go(sales):
    dates = pd.to_datetime(sales["sale_date"]).dt
    apart = sales.drop(columns="sale_date").assign(yr_sold=dates.year, mo_sold=dates.month, one=1)
    apart.loc[0, "one"] = 2
    data = plan(apart.assign(c9=dates.quarter)).data
    assert (data.date, data.exclude) == (["yr_sold", "mo_sold"], ["c9"])


def test_addresses_and_descriptions(sales):
    streets = [f"{first}{second}ton Road" for first in "BCDHLMW" for second in "aeiou"]
    words = np.random.default_rng(0).choice(["sunny", "roomy", "old", "new", "quiet"], (1_200, 12))
    data = plan(
        sales.assign(
            c1=[f"{at // 35 + 1} {streets[at % 35]}" for at in sales.index],
            c2=[" ".join(line) for line in words],
        )
    ).data
    assert (data.address, data.text) == (["c1"], ["c2"])


def test_every_column_is_shown_as_it_was_understood(sales):
    told = plan(sales.assign(price=(sales["price"] / 1e3).map("{:.0f}K".format))).told
    lines = {line.split()[0]: line.split()[1:] for line in told[1 : told.index("")]}
    assert list(lines) == list(sales)
    role, cell, understood = lines["price"]
    assert (role, understood) == ("price", cell.replace("K", "000"))


def test_a_file_that_says_nothing_of_the_homes_is_refused(sales):
    with pytest.raises(HomeworthError, match="no column that describes the homes"):
        plan(sales[["parcel_id", "sale_date", "price"]])


@pytest.mark.parametrize(
    "name", ["?ID", "- id", "a: b", "#1", "yes", "007", "2020-01-01", "[x]", "*"]
)
@pytest.mark.slow
def test_a_name_stays_text_in_params_yaml(tmp_path, sales, name):
    text = plan(sales.head(100).rename(columns={"parcel_id": name})).draft.text()
    (tmp_path / "params.yaml").write_text(text, encoding="utf-8")
    for _ in range(2):
        assert Params.read(tmp_path / "params.yaml").values["data"]["id"] == [name]
        YAML().dump(YAML().load(tmp_path / "params.yaml"), tmp_path / "params.yaml")
