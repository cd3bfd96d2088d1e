"""A home to price is recognised however its id is spelled, and a needed column is never missed."""

import numpy as np
import pandas as pd
import pytest

from homeworth import HomeworthError
from homeworth.sales.ids import NO_MATCH, IdKeys
from tests.conftest import MARKET_COLUMNS
from tests.studies import study_of


@pytest.fixture(scope="module")
def roll(market):
    return market.head(900).assign(
        parcel_id=[f"{12_340_000 + 1_013 * at:010d}" for at in range(900)]
    )


@pytest.fixture(scope="module")
def model(roll):
    return study_of(roll[:600], data=MARKET_COLUMNS, split={"folds": 2}).model


@pytest.mark.parametrize(
    "change",
    [
        lambda roll: roll.assign(
            parcel_id=roll["parcel_id"].str[:6] + "-" + roll["parcel_id"].str[6:]
        ),
        lambda roll: roll.assign(parcel_id=roll["parcel_id"].astype(float)),
        lambda roll: roll.rename(columns={"parcel_id": "PIN"}),
        lambda roll: roll.drop(columns="parcel_id"),
        lambda roll: roll.assign(parcel_id="other-" + roll["parcel_id"].str[::-1]),
    ],
    ids=["dashed", "as floats", "renamed", "absent", "of another system"],
)
def test_a_roll_gets_the_same_values_whatever_became_of_its_ids(model, roll, change):
    homes = roll.drop(columns=["price", "sale_date"])
    figures = ["estimate", "low", "high"]
    pd.testing.assert_frame_equal(
        model.predict(change(homes))[figures], model.predict(homes)[figures]
    )


def test_it_matters_that_a_home_is_recognised(model, roll):
    homes = roll[:600].drop(columns=["price", "sale_date"])
    strangers = homes.assign(parcel_id="new", latitude=homes["latitude"] + 1e-4)
    moved = model.predict(strangers)["estimate"] / model.predict(homes)["estimate"]
    assert np.abs(moved - 1).mean() > 0.01


def test_ids_whose_pieces_matter_are_kept_apart():
    known = IdKeys.of(pd.Series(["1-23", "12-3", "007"]))
    assert list(known.find(IdKeys.of(pd.Series(["12.03", "123", "7", ""])))) == [
        1,
        NO_MATCH,
        2,
        NO_MATCH,
    ]


def test_a_date_under_another_spelling_is_matched(model, roll):
    expected = model.predict(roll)["estimate"]
    assert model.predict(roll.rename(columns={"sale_date": "SaleDate"}))["estimate"].equals(
        expected
    )


def test_a_date_under_another_name_is_asked_about(model, roll):
    homes = roll.rename(columns={"sale_date": "closed"})
    with pytest.raises(HomeworthError, match=r'no column "sale_date".*dates in "closed"'):
        model.predict(homes)
    with pytest.raises(HomeworthError, match='dates in "yr"'):
        model.predict(homes.drop(columns="closed").assign(yr=2019, mo=3))
    assert model.predict(homes, as_of="2020-01-01")["estimate"].notna().all()


def test_a_column_in_another_kind_of_unit_is_refused(model, roll):
    with pytest.raises(HomeworthError, match='cells of "area", such as "large"'):
        model.predict(roll.assign(area="large"))
