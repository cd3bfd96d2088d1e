"""A GIS file's reference system, key and encoding are kept."""

import struct

import numpy as np
import pandas as pd
import pyogrio
import pytest
from pyproj import Transformer

import homeworth
from homeworth.params.sections import Spelling
from homeworth.pricing.files import price_file
from homeworth.tables.table import Table

QUICK = {"split": {"folds": 2}, "models": {"line": {"kind": "ridge"}}}
METRES, FEET, WEB_MERCATOR = "EPSG:32610", "EPSG:2285", "EPSG:3857"


def write(path, sales, system, **options):
    change = Transformer.from_crs("EPSG:4326", system, always_xy=True)
    places = zip(*change.transform(sales["longitude"], sales["latitude"]), strict=True)
    points = np.array([struct.pack("<BIdd", 1, 1, *place) for place in places], dtype=object)
    table = sales.drop(columns=["latitude", "longitude"])
    fields = [table[name].to_numpy() for name in table]
    pyogrio.raw.write(
        path, points, fields, list(table), geometry_type="Point", crs=system, **options
    )
    return path


def priced(model, path):
    price_file(model, path, path.with_suffix(".csv"), Spelling())
    return pd.read_csv(path.with_suffix(".csv"))["estimate"]


@pytest.fixture(scope="module")
def sales(market):
    return market.head(300)[["latitude", "longitude", "area", "price"]]


def test_a_file_in_feet_is_priced_by_a_model_in_metres_and_a_folder_may_mix_them(tmp_path, sales):
    in_metres = write(tmp_path / "metres.gpkg", sales, METRES)
    model = homeworth.fit(in_metres, "price", QUICK, verbose=False)
    usual = priced(model, in_metres)
    in_feet = priced(model, write(tmp_path / "feet.gpkg", sales, FEET))
    np.testing.assert_allclose(in_feet, usual, rtol=0.01)
    (tmp_path / "both").mkdir()
    write(tmp_path / "both/1.gpkg", sales[:150], METRES)
    write(tmp_path / "both/2.gpkg", sales[150:], FEET)
    mixed = homeworth.fit(tmp_path / "both", "price", QUICK, verbose=False)
    np.testing.assert_allclose(priced(mixed, in_metres), usual, rtol=0.01)


def test_web_mercator_is_brought_to_degrees(tmp_path, sales):
    path = write(tmp_path / "web.gpkg", sales, WEB_MERCATOR)
    model = homeworth.fit(path, "price", QUICK, verbose=False)
    assert model.params["data"]["reference_system"] == "EPSG:4326"
    np.testing.assert_allclose(np.sort(model.sales.homes["latitude"]), np.sort(sales["latitude"]))


def test_a_primary_key_is_a_column(tmp_path, sales):
    keyed = sales.assign(parcel=5_000 + 3 * sales.index)
    path = write(tmp_path / "keyed.gpkg", keyed, METRES, layer_options={"FID": "parcel"})
    assert list(Table.read(path, Spelling(), []).cells("parcel")) == list(keyed["parcel"])


def test_a_shapefile_in_utf_8_needs_no_cpg_file(tmp_path, sales):
    path = write(tmp_path / "homes.shp", sales.assign(town="Łódź"), METRES, encoding="utf-8")
    path.with_suffix(".cpg").unlink()
    assert set(Table.read(path, Spelling(), []).cells("town")) == {"Łódź"}
