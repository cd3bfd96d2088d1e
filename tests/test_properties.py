import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from homeworth import HomeworthError
from homeworth.project.portfolio import portfolio
from tests.studies import QUICK_MODELS, run_study

CELLS = {
    "number": st.floats(-1e6, 1e6) | st.none(),
    "wild": st.sampled_from([0, 0, 0, 1, 1e15, -1e-9, None, "?", "inf"]),
    "label": st.sampled_from(["a", "B", "b", "007", "<x>", "名", None]),
    "area": st.integers(0, 25).map("area {}".format),
    "flag": st.sampled_from(["yes", "no", None]),
    "built": st.dates().map(str) | st.none(),
}
MODELS = [
    *QUICK_MODELS.values(),
    {"kind": "linear"},
    {"kind": "linear", "solver": "gradient_descent", "max_steps": 50},
    {"kind": "lasso"},
    {"kind": "decision_tree", "search": {"max_depth": [1, None]}},
    {**portfolio(50, 5)["boosted"], "n_estimators": 5},
]


@st.composite
def tables(draw):
    count = draw(st.integers(15, 60))

    def column(cells):
        pool = draw(st.lists(cells, min_size=1, max_size=count))
        return np.random.default_rng(draw(st.integers(0, 99))).choice(
            np.array(pool, dtype=object), count
        )

    traits = {
        name: column(CELLS[name])
        for name in sorted(draw(st.sets(st.sampled_from(list(CELLS)), min_size=1)))
    }
    prices = (
        np.random.default_rng(count)
        .lognormal(10, draw(st.sampled_from([0.01, 0.5, 3])), count)
        .round()
    )
    return pd.DataFrame(
        {
            **traits,
            "id": column(st.integers(0, 99) | st.none()),
            "day": column(
                st.integers(0, 2_000).map(lambda days: str(np.datetime64("2015-01-01") + days))
                | st.none()
            ),
            "lat": column(st.floats(40, 41) | st.just(0)),
            "lon": column(st.floats(-75, -74) | st.none()),
            "price": prices,
        }
    )


def section(**choices):
    return st.fixed_dictionaries(
        {}, optional={name: st.sampled_from(values) for name, values in choices.items()}
    )


@settings(max_examples=80)
@given(
    sales=tables(),
    sections=st.fixed_dictionaries(
        {
            "data": section(
                id=[["id"]], date=["day"], coordinates=[["lat", "lon"]], token_price=[0]
            ),
            "split": section(
                kind=["random", "time", "group", "spatial"],
                by=["id"],
                folds=[1, 2, 3],
                test_size=[0, 0.3],
            ),
            "impute": section(
                numbers=["mean", "most_frequent", "drop_column", "drop_rows", "leave"],
                categories=["most_frequent", "drop_rows", "leave"],
            ),
            "features": section(auto_ratios=[3], own_sales=[True], neighbours=[False]),
            "encode": section(
                categories=["one_hot", "ordinal", "target", "drop"],
                max_one_hot=[2],
                scale=["robust", "none"],
            ),
            "train": section(metric=["mae", "rmsle"], target=["none", "log", "standard"]),
            "models": st.dictionaries(st.sampled_from("ab"), st.sampled_from(MODELS), min_size=1),
        }
    ),
)
def test_any_small_table_gives_finite_estimates_or_a_clear_error(sales, sections):
    with tempfile.TemporaryDirectory() as folder:
        try:
            study = run_study(Path(folder), sales, until="refit", **sections)
        except HomeworthError as error:
            assert str(error).endswith((".", "?"))
            return
        model = study.model("model")
    priced = model.predict(sales)
    assert np.isfinite(priced[["estimate", "low", "high"]].to_numpy()).all()
    assert (priced["low"] <= priced["estimate"]).all() and (
        priced["estimate"] <= priced["high"]
    ).all()
