"""Joining parcels to sales, and what `init` decides for a reassessment."""

import numpy as np
import pandas as pd
import pyogrio
import pytest
from pyproj import Transformer

from benchmarks.county import AS_OF, made_up_county
from homeworth.checks.ingest import ingest
from homeworth.errors import HomeworthError
from homeworth.params.sections import Spelling
from homeworth.planning.planner import make_plan
from homeworth.sales.sources import Sources
from homeworth.tables.table import Table, files_at


@pytest.fixture(scope="module")
def county():
    return made_up_county(900, 500)


def planned(sales, *parcels, **data):
    tables = [each if isinstance(each, Table) else Table.of(each) for each in (sales, *parcels)]
    sources = Sources(tables[0], tables[1:])
    plan = make_plan(sources, {"data": {"target": "Price"} | data, "roll": {"as_of": AS_OF}})
    return plan, ingest(sources, plan.params)


@pytest.fixture(scope="module")
def usual(county):
    return planned(county.sales, county.parcels, county.values)


def features(ingested):
    homes = ingested.splits.train.homes
    names = sorted(each.name for each in ingested.splits.train.schema.columns)
    return (
        homes[names]
        .reset_index(drop=True)
        .astype(dict.fromkeys(homes.select_dtypes("category"), "str"))
    )


def test_the_defaults_are_an_auditors(usual):
    values = usual[0].params.with_defaults()
    roles = {key: values["data"][key] for key in ("id", "prior", "size", "built", "kind")}
    assert list(roles.values()) == [["Parcel"], "TotalValue", "LivingArea", "YearBuilt", ["Use"]]
    assert values["data"]["keep"][0]["not_in"] == ["N"]
    assert values["train"]["monotone"]["up"] == ["LivingArea", "LotSqft"]
    assert values["roll"]["equity"] and not values["features"]["own_sales"]
    assert not features(usual[1]).filter(regex="Value|Valid").shape[1]


def test_a_parcel_has_the_floor_area_of_all_its_buildings(county, usual):
    homes = usual[1].splits.train.homes
    by_parcel = county.parcels.groupby(county.parcels["PIN"].str.replace("-", ""))["LivingArea"]
    assert list(homes["LivingArea"]) == list(by_parcel.sum()[homes["Parcel"]])
    assert list(homes["buildings"]) == list(by_parcel.size()[homes["Parcel"]])
    assert homes["buildings"].max() == 2


def test_sales_that_are_not_of_the_building_are_listed_with_their_reasons(county):
    vacant, house = (county.parcels.query(f"Use == '{use}'") for use in ("Vacant land", "Detached"))
    new = house.nlargest(1, "YearBuilt")
    odd = {
        "no_parcel": ("99-1234567", "2022-03-01", 351_300),
        "no_building": (vacant["PIN"].iloc[0], "2022-03-02", 251_300),
        "before_it_was_built": (new["PIN"].iloc[0], "2021-12-31", 151_300),
        "after_the_valuation_date": (house["PIN"].iloc[0], "2025-01-02", 451_300),
    }
    rows = pd.DataFrame(odd.values(), columns=["Parcel", "SaleDate", "Price"]).assign(Valid="Y")
    left_out = planned(pd.concat([rows, county.sales]), county.parcels)[1].account.left_out
    assert list(left_out["reason"][:4]) == list(odd)


def test_later_sales_change_nothing(county, usual):
    later = county.later_sales.assign(Price=1_000)
    plan, ingested = planned(pd.concat([later, county.sales]), county.parcels, county.values)
    assert plan.draft.values == usual[0].draft.values
    pd.testing.assert_frame_equal(features(ingested), features(usual[1]))


def test_each_file_keeps_its_own_spelling(tmp_path, county, usual):
    path = tmp_path / "parcels.csv"
    respelled = county.parcels.assign(PIN=county.parcels["PIN"].str.replace("-", ".").str[1:])
    respelled["LivingArea"] = respelled["LivingArea"].map("{:,}".format).str.replace(",", ".")
    respelled.rename(columns={"PIN": "Flurstück"}).to_csv(path, sep=";", decimal=",", index=False)
    ingested = planned(county.sales, Table.read(path, Spelling(), []), county.values)[1]
    pd.testing.assert_frame_equal(features(ingested), features(usual[1]))


def test_line_numbers_and_the_last_sale_are_neither_joined_by_nor_learned_from(county):
    last = county.sales.groupby("Parcel").last()
    ids = county.parcels["PIN"].str.replace("-", "")
    parcels = county.parcels.assign(
        RecordID=np.arange(len(ids)) + 1, Paid=ids.map(last["Price"]), On=ids.map(last["SaleDate"])
    )
    plan, ingested = planned(county.sales.assign(RecordID=lambda each: each.index + 1), parcels)
    assert plan.data.id == ["Parcel"] and not plan.data.prior
    assert not {"RecordID", "Paid", "On"} & set(features(ingested))


def test_a_named_value_in_force_takes_what_is_made_from_it_along(county):
    sizes = county.parcels.groupby("PIN", sort=False)["LivingArea"].max().to_numpy()
    total, rates = county.values["TotalValue"], np.random.default_rng(0).uniform(0.02, 0.022, 900)
    values = county.values[["ParcelNo"]].assign(A=total, B=total * rates, C=total / (sizes + 1))
    plan, ingested = planned(county.sales, county.parcels, values, prior="a")
    assert set(plan.data.exclude) == {"Valid", "B", "C"} and "A" not in features(ingested)


def test_a_code_that_marks_far_cheaper_deeds_is_taken_for_invalid_sales(county):
    random = np.random.default_rng(0)
    sales = county.sales.drop(columns="Valid").assign(
        Deed=random.choice([11, 11, 11, 12, 37], len(county.sales))
    )
    sales["Price"] = (sales["Price"] * np.where(sales["Deed"] == 37, 0.5, 1)).round()
    assert planned(sales, county.parcels)[0].draft.values["data"]["keep"] == [
        {"column": "Deed", "not_in": ["37"]}
    ]


def test_of_values_for_several_years_the_latest_counts(county, usual):
    years = [
        county.values.assign(TaxYr=2024 - age, TotalValue=county.values["TotalValue"] - age)
        for age in (2, 0, 1)
    ]
    parcels = planned(county.sales, county.parcels, pd.concat(years))[0].joined.parcels
    assert list(parcels.table.cells("TotalValue")) == list(county.values["TotalValue"])


def test_files_with_no_parcel_in_common_are_refused(county):
    with pytest.raises(HomeworthError, match="Name it with --id"):
        planned(county.sales.assign(Parcel="X" + county.sales["Parcel"]), county.parcels)
    with pytest.raises(HomeworthError, match="No parcel of"):
        planned(county.sales.assign(PIN="7" + county.sales["Parcel"]), county.parcels, id=["PIN"])


def write_squares(path, frame, east, north, crs):
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * 1e-4
    header = np.array([3, 1, 5], "<u4").tobytes()
    shapes = [
        b"\1" + header + (corners + middle).tobytes() for middle in np.column_stack([east, north])
    ]
    fields = [np.asarray(frame[name]) for name in frame]
    pyogrio.raw.write(
        path, np.array(shapes, dtype=object), fields, list(frame), geometry_type="Polygon", crs=crs
    )


@pytest.mark.parametrize(
    ("name", "crs", "units"),
    [
        ("parcels.geojson", "EPSG:4326", "degrees"),
        ("parcels.gpkg", "EPSG:26851", "feet"),
        ("parcels.shp", "EPSG:26915", "metres"),
    ],
)
@pytest.mark.slow
def test_shapes_give_the_coordinates_and_their_units(tmp_path, county, name, crs, units):
    frame = county.parcels.copy()
    change = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    east, north = map(pd.Series, change.transform(frame.pop("Longitude"), frame.pop("Latitude")))
    north.index = east.index = frame.index
    write_squares(tmp_path / name, frame, east, north, crs)
    assert files_at(tmp_path / name) == sorted(
        tmp_path.iterdir(), key=lambda each: (each.name != name, each)
    )
    plan, ingested = planned(county.sales, Table.read(tmp_path / name, Spelling(), []))
    assert plan.data.coordinate_units == units
    homes, schema = ingested.splits.train.homes, ingested.splits.train.schema
    expected = north.groupby(frame["PIN"].str.replace("-", "")).first()[homes["Parcel"]]
    np.testing.assert_allclose(homes[schema.coordinate_names[units != "degrees"]], expected)


def test_a_dbf_file_is_a_plain_table_and_a_false_ending_is_refused(tmp_path, county):
    frame = county.values[["ParcelNo", "TotalValue"]]
    write_squares(tmp_path / "values.shp", frame, frame.index, frame.index, "EPSG:26915")
    for sidecar in (*tmp_path.glob("*.sh?"), tmp_path / "values.prj"):
        sidecar.unlink()
    table = Table.read(tmp_path / "values.dbf", Spelling(), [])
    assert table.names == list(frame) and list(table.cells("ParcelNo")) == list(frame["ParcelNo"])
    (tmp_path / "other.geojson").write_text("<OGRVRTDataSource></OGRVRTDataSource>")
    with pytest.raises(HomeworthError, match="is no GEOJSON file"):
        Table.read(tmp_path / "other.geojson", Spelling(), [])
