"""Changes that should not matter do not, beyond rounding."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks.market import made_up_market
from tests.conftest import MARKET_COLUMNS
from tests.studies import QUICK_MODELS, study_of


def reordered(table, random):
    return table.iloc[:, random.permutation(table.shape[1])], {}, 1


def renamed(table, random):
    names = dict(zip(table, (f"c{at}" for at in random.permutation(table.shape[1])), strict=True))
    return table.rename(columns=names), names, 1


def in_thousands(table, random):
    return table.assign(price=table["price"] / 1_000), {}, 1_000


def appended_to_itself(table, random):
    return pd.concat([table, table.sample(frac=1, random_state=random)]), {}, 1


def ids_respelled(table, random):
    digits = table["parcel_id"].str[1:]
    spellings = ["p-" + digits, " P " + digits + " ", "P" + digits.str[:3] + "." + digits.str[3:]]
    return table.assign(parcel_id=np.choose(random.integers(3, size=len(table)), spellings)), {}, 1


def estimates(sales, homes, names, kind):
    data = {
        key: [names.get(each, each) for each in np.atleast_1d(value).tolist()]
        for key, value in MARKET_COLUMNS.items()
    }
    study = study_of(
        sales,
        data=data | {"target": names.get("price", "price")},
        split={"kind": kind, "folds": 2},
        features={"auto_ratios": 2},
        train={"metric": "rmsle"},
        models=QUICK_MODELS,
    )
    return study.model.predict(homes.rename(columns=names))[["estimate", "low", "high"]].to_numpy()


@pytest.mark.parametrize(
    "change",
    [
        renamed,
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in (in_thousands, reordered, appended_to_itself, ids_respelled)
        ),
    ],
)
@settings(max_examples=2, phases=[Phase.generate])
@given(seed=st.integers(0, 999), kind=st.sampled_from(["stratified", "time"]))
def test_the_estimates_stay_the_same(change, seed, kind):
    market = made_up_market(300, seed, extra_columns=2)
    # Some homes sell twice, so that their ids matter.
    resales = market[:40].assign(sale_date="2020-12-30", price=market["price"][:40] * 1.5)
    sales, homes = pd.concat([market[:260], resales], ignore_index=True), market[230:]
    changed, names, unit = change(sales, np.random.default_rng(seed))
    np.testing.assert_allclose(
        unit * estimates(changed, homes, names, kind), estimates(sales, homes, {}, kind), rtol=1e-3
    )
