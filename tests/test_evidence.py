"""Evidence besides coordinates: the order of ids and addresses, and a home's earlier sales."""

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.town import made_up_town
from homeworth.planning.planner import make_plan
from homeworth.sales.ordering import Ordering
from homeworth.sales.sources import Sources
from homeworth.tables.table import Table
from tests.studies import study_of

COLUMNS = {"id": ["parcel"], "date": "sale_date", "areas": ["district"], "address": ["address"]}


@pytest.fixture(scope="module")
def town():
    return made_up_town(1_800).drop(columns="remarks")


def study(sales, data=COLUMNS, **features):
    settings = {"train": {"metric": "rmsle", "refit": False}, "split": {"kind": "time", "folds": 2}}
    return study_of(sales, data=data, features=features, **settings)


def error(run):
    return run.evaluation.leaderboard["test_rmsle"][0]


@pytest.fixture(scope="module")
def plain(town):
    return study(town)


@pytest.fixture(scope="module")
def by_id(town):
    return study(town, id_order=True)


@pytest.fixture(scope="module")
def resold(town):
    return study(town, id_order=True, own_sales=True)


def test_the_order_of_parcel_numbers_finds_the_streets_premium(plain, by_id):
    # The streets' deviation is 0.2, of 0.27 that the columns leave unexplained.
    assert error(by_id) < 0.8 * error(plain)


@pytest.mark.parametrize("columns", [["address"], ["number", "street"]])
@pytest.mark.slow
def test_so_does_the_order_of_addresses(town, plain, columns):
    parts = town["address"].str.split(" ", n=1, expand=True)
    sales = town.assign(number=parts[0], street=parts[1])
    data = COLUMNS | {
        "address": columns,
        "exclude": list({"address", "number", "street"} - {*columns}),
    }
    assert error(study(sales, data, address_order=True)) < 0.8 * error(plain)


def test_neighbours_in_an_order_give_comparables_and_notes(town, by_id):
    home = town.iloc[[0]]
    districts = by_id.model.comparables(home)["parcel"].str[:4]
    assert set(districts) == {home["parcel"][0][:4]}
    notes = by_id.model.predict(home.assign(parcel=None, address=None, area=77.7))["notes"]
    assert "has no neighbours" in notes[0]


def test_a_new_key_lies_beside_the_one_that_begins_as_it_does():
    line = Ordering.fit(pd.Series(["a10", "a11", "a12", "a70", "a71"]), ["id"])
    first_end, new, second_start, foreign = line.positions_of(pd.Series(["a12", "a19", "a70", "b"]))
    assert first_end < new < (first_end + second_start) / 2
    assert np.isnan(foreign)


def numbered_by(values):
    return [f"{rank + 70_000:07d}" for rank in values.rank(method="first").astype(int)]


def in_blocks_by_price(sales):
    ranks = sales["price"].rank(method="first").astype(int)
    return [f"{rank // 20:03d}-{rank % 20:04d}" for rank in ranks]


def features_of(sales):
    return make_plan(Sources(Table.of(sales)), {}).draft.values["features"]


@pytest.mark.parametrize("ids", [lambda sales: numbered_by(sales["price"]), in_blocks_by_price])
def test_ids_that_were_dealt_out_by_price_are_refused_aloud(town, ids):
    sales = town[:600].assign(parcel=ids)
    assert "id_order" not in features_of(sales)
    with pytest.raises(homeworth.HomeworthError, match="order by id gives the price away"):
        study(sales, id_order=True)


def test_ids_that_run_with_the_date_say_nothing_and_init_leaves_them_off(town):
    assert "id_order" not in features_of(town.assign(parcel=numbered_by(town["sale_date"])))


def test_ids_that_run_from_the_dear_side_of_town_to_the_cheap_one_count(town):
    side = town["parcel"].rank(pct=True)
    divided = town.assign(price=town["price"] * np.exp(-3 * side)).drop(columns="district")
    assert features_of(divided)["id_order"]


def test_within_an_area_two_distances_stand_in_for_a_map():
    random = np.random.default_rng(0)
    suburb, (east, north) = random.integers(12, size=2_500), random.random((2, 2_500))
    logs = 0.3 * np.sin(5 * east + suburb) * np.cos(4 * north + 2 * suburb)
    prices = 1e5 * np.exp(logs + random.normal(0, 0.05, 2_500))
    sales = pd.DataFrame({"suburb": suburb, "c1": east, "c2": north, "price": prices})
    settings = {"data": {"areas": ["suburb"]}, "train": {"metric": "rmsle"}, "split": {"folds": 2}}
    on, off = (study_of(sales, features={"neighbours": each}, **settings) for each in (True, False))
    assert error(on) < 0.5 * error(off)


def test_init_turns_on_the_evidence_that_the_file_has(town):
    assert features_of(town).items() >= {"id_order": True, "own_sales": True}.items()
    shuffled = dict(zip(town["parcel"].unique(), np.sort(town["parcel"].unique()), strict=True))
    found = features_of(town.assign(parcel=town["parcel"].map(shuffled)))
    assert "id_order" not in found and found["address_order"]


def test_earlier_sales_lower_the_error_of_homes_that_have_one(by_id, resold):
    splits = resold.ingested.splits
    has_one = splits.test.meta["home"].isin(splits.train.meta["home"])
    without, with_them = (
        np.log(each.evaluation.sales["estimate"] / each.evaluation.sales["price"])[has_one].std()
        for each in (by_id, resold)
    )
    assert with_them < 0.97 * without


def test_a_sale_informs_neither_itself_nor_anything_before_it(town, resold):
    features = resold.model.preparation.features
    once = resold.ingested.splits.train.homes.drop_duplicates("parcel", keep=False)
    home = town.loc[[once["sale_date"].idxmin()]]
    day = pd.Timestamp(home["sale_date"].iloc[0])
    dated = [home.assign(sale_date=day + pd.Timedelta(days=days)) for days in (-300, 0, 300)]
    typed = resold.model.read(Table.of(pd.concat(dated)))[0]
    columns = features.transform(resold.model.sales.rows_of(typed.homes))[0].columns
    assert list(columns["miss of its last sale"] != 0) == [False, False, True]


def test_a_sale_far_below_its_worth_is_not_carried_forward_in_full():
    sales = made_up_town(3_000, seed=2).drop(columns="remarks").sort_values("sale_date")
    is_first = sales.duplicated("parcel", keep=False) & ~sales.duplicated("parcel")
    cheap = sales.index[is_first][::4]
    sales.loc[cheap, "price"] *= 0.6
    model = study(sales, id_order=True, own_sales=True).model
    later = sales[sales["parcel"].isin(sales["parcel"][cheap]) & ~is_first]
    assert np.median(model.predict(later)["estimate"] / later["price"]) > 0.9


def test_reasons_name_the_earlier_sale_and_the_file_keeps_it_all(tmp_path, town, resold):
    resold.model.save(tmp_path / "model")
    opened = homeworth.load(tmp_path / "model")
    pd.testing.assert_frame_equal(opened.predict(town), resold.model.predict(town))
    sale = resold.ingested.splits.train.homes.drop_duplicates("parcel", keep=False).index[0]
    reasons = opened.reasons(town.loc[[sale]], as_of="2024-06-01").set_index("reason")
    assert town["sale_date"][sale] in reasons["value"]["earlier sales"]
    assert town["parcel"][sale] in reasons["value"]["location"]
