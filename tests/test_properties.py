"""Any table either trains and gives finite estimates, or is refused with a clear error."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homeworth
from homeworth import HomeworthError
from homeworth.planning.portfolio import portfolio
from tests.projects import run_stages
from tests.studies import QUICK_MODELS, params_with, study_of

MODELS = [
    *QUICK_MODELS.values(),
    {"kind": "linear"},
    {"kind": "lasso"},
    {"kind": "decision_tree", "search": {"max_depth": [1, None]}},
    {**portfolio(50, 5)["boosted_linear"], "n_estimators": 5},
]
# Rows, columns, and the share of cells that are missing.
SHAPES = {
    "tiny": (30, 3, 0.05),
    "wide": (60, 80, 0.05),
    "sparse": (120, 8, 0.85),
    "many-valued": (500, 3, 0.05),
}
COLUMNS = {
    "number": lambda random, n: random.normal(0, 10.0 ** random.integers(-3, 7), n),
    "wild": lambda random, n: random.choice(
        np.array([0, 0, 0, 1, 1e15, -1e-9, "?", "inf"], dtype=object), n
    ),
    "category": lambda random, n: random.choice(["a", "B", "b", "007", "<x>", "名"], n),
    "street": lambda random, n: [f"street {at}" for at in random.integers(n // 2, size=n)],
    "flag": lambda random, n: random.choice(["yes", "no"], n),
    "built": lambda random, n: (
        np.datetime64("1950-01-01") + random.integers(20_000, size=n).astype("m8[D]")
    ).astype(str),
}


def table_of_shape(shape, seed):
    random = np.random.default_rng(seed)
    n_rows, n_columns, missing = SHAPES[shape]
    kinds = ["number", "street", *random.choice(list(COLUMNS), n_columns - 2)]
    sales = pd.DataFrame(
        {f"{kind} {at}": COLUMNS[kind](random, n_rows) for at, kind in enumerate(kinds)}
    )
    sales = sales.mask(random.random(sales.shape) < missing)
    roles = pd.DataFrame(
        {
            "id": random.integers(n_rows, size=n_rows),
            "day": (
                np.datetime64("2015-01-01") + random.integers(2_000, size=n_rows).astype("m8[D]")
            ).astype(str),
            "lat": random.uniform(40, 41, n_rows).round(random.choice([1, 5])),
            "lon": random.uniform(-75, -74, n_rows).round(random.choice([1, 5])),
        }
    )
    prices = random.lognormal(12, random.choice([0.01, 0.5, 1.5]), n_rows).round()
    return sales.join(roles.mask(random.random(roles.shape) < 0.05)).assign(price=prices)


def section(**choices):
    return st.fixed_dictionaries(
        {}, optional={name: st.sampled_from(values) for name, values in choices.items()}
    )


SETTINGS = st.fixed_dictionaries(
    {
        "data": section(id=[["id"]], date=["day"], coordinates=[["lat", "lon"]], token_price=[0]),
        "split": section(folds=[1, 2, 3]),
        "impute": section(
            numbers=["mean", "most_frequent", "constant", "drop_column", "drop_rows", "leave"],
            categories=["most_frequent", "constant", "drop_column", "leave"],
        ),
        "features": section(auto_ratios=[3], own_sales=[True], neighbours=[False], id_order=[True]),
        "encode": section(
            categories=["one_hot", "ordinal", "target", "drop"],
            max_one_hot=[2],
            scale=["robust", "none"],
        ),
        "train": section(metric=["mae", "rmsle"], target=["none", "log", "standard"]),
        "roll": section(equity=[True]),
        "models": st.dictionaries(st.sampled_from("ab"), st.sampled_from(MODELS), min_size=1),
    }
)
SPLITS = {
    "stratified": ({}, {}),
    "random": ({}, {}),
    "time": ({"date": "day"}, {}),
    "group": ({}, {"by": "id"}),
    "spatial": ({"coordinates": ["lat", "lon"]}, {}),
}


def through_the_library(sales, sections):
    return study_of(sales, **sections).model


def through_the_stages(sales, sections):
    with tempfile.TemporaryDirectory() as folder:
        run_stages(Path(folder), sales, params_with(**sections), until="refit")
        return homeworth.load(Path(folder, "models/model.homeworth"))


@pytest.mark.parametrize(
    "kind",
    [*list(SPLITS)[:2], *(pytest.param(each, marks=pytest.mark.slow) for each in list(SPLITS)[2:])],
)
def test_most_tables_of_every_shape_train_and_the_rest_get_a_clear_error(kind):
    outcomes = Counter()
    for number, shape in enumerate(SHAPES, start=list(SPLITS).index(kind)):
        # Each shape meets every other kind of split.
        if number % 2:
            continue
        test_size = 0.3 * (number // 2 % 2)

        @settings(max_examples=2)
        @given(seed=st.integers(0, 999), sections=SETTINGS)
        def trains_or_is_refused(shape, test_size, seed, sections):
            sales, (data, split) = table_of_shape(shape, seed), SPLITS[kind]
            sections["data"] |= data
            sections["split"] = {
                "folds": 2,
                "kind": kind,
                "test_size": test_size,
                **split,
                **sections["split"],
            }
            # The first example of each goes through the files, where types must agree too.
            train = through_the_library if outcomes[shape, test_size] else through_the_stages
            try:
                priced = train(sales, sections).predict(sales)
            except HomeworthError as error:
                assert str(error).endswith((".", "?"))
                outcomes["refused"] += 1
                return
            outcomes[shape, test_size] += 1
            assert np.isfinite(priced[["estimate", "low", "high"]].to_numpy()).all()
            assert priced["estimate"].between(priced["low"], priced["high"]).all()

        trains_or_is_refused(shape, test_size)
        assert outcomes[shape, test_size], f"no {shape} table trained"
    assert outcomes["refused"] <= 0.25 * outcomes.total()
