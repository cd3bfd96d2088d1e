"""Columns of the user's own."""

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import homeworth
from homeworth import HomeworthError
from homeworth.params.expressions import parse
from homeworth.params.file import Params
from homeworth.preparation.features.arithmetic import calendar_years, work_out
from homeworth.tables.dates import as_days
from tests.conftest import MARKET_COLUMNS
from tests.studies import ROOT, study_of

FRAME = pd.DataFrame(
    {"a": [1.0, 2, 3, 4], "b c": [4.0, 2, 0.5, 9], "kind": pd.Categorical(list("xyzx"))}
)
COLUMNS = {
    name: cells.array if name == "kind" else cells.to_numpy() for name, cells in FRAME.items()
}


def with_formulas(sales, *formulas, data=MARKET_COLUMNS, **sections):
    entries = [{"name": f"f{at}", "formula": each} for at, each in enumerate(formulas)]
    return study_of(
        sales, data=data, split={"folds": 2}, features={"formulas": entries}, **sections
    )


@pytest.mark.parametrize(
    "formula",
    [
        "-a ** 2 + `b c` * 3 - a / 2 % 3 // 1",
        "log(a + 0.5 * `b c`) + sqrt(abs(a - 3)) + exp(a) + log1p(a) + floor(`b c`)",
        "1 < a <= 3",
        "a > 1 & `b c` > 1 | ~(a != 1)",
        "kind == 'x' and not a > 1",
        "kind not in ['x', 'y']",
        "a in [2, 3]",
    ],
)
def test_a_formula_gives_what_pandas_gives(formula):
    expected = FRAME.astype({"kind": "str"}).eval(formula).astype(float)
    np.testing.assert_allclose(work_out(parse(formula), COLUMNS), expected)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("min(a, `b c`, 3) + max(a, 2)", [3, 4, 3.5, 7]),
        ("where(kind == 'X', clip(a, 2, 3), round(a / 1.4))", [2, 1, 2, 3]),
        ("log(a - 2) > 0", [np.nan, 0, 0, 1]),
        ("a / (a - 1) + 0 * 9 ** 9 ** 9", [np.nan] * 4),
        ("(a > 2) + (a > 3) - (a == 'yes')", [-1, 0, 1, 2]),
    ],
)
def test_the_other_functions_and_results_that_are_no_numbers(formula, expected):
    np.testing.assert_allclose(work_out(parse(formula), COLUMNS), expected)


def test_every_day_has_its_own_year_and_month():
    dates = pd.Series(pd.date_range("2019-01-01", "2021-01-01"))
    found = work_out(parse("100 * year(d) + month(d)"), {"d": calendar_years(as_days(dates))})
    assert list(found) == list(100 * dates.dt.year + dates.dt.month)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("price / area", "is the price"),
        ("log(`PRICE`)", "is the price"),
        ("shoe_size + 1", "data.exclude"),
        ("parcel_id + 1", "is an id"),
        ("aera * 2", 'Did you mean "area"'),
        ("f1 + 1", "no such column"),
        ("kind * 2", "holds categories"),
        ("kind == 'flta'", 'Did you mean "flat"'),
        ("area > 'rooms'", "backticks"),
        ("log(-area)", "for none of the sales"),
        ("shoe size + 1", "backticks"),
        ("'area'", "names no column"),
        ("ln(area)", "not a known function"),
        ("log(area, 2)", "takes 1"),
        ("area ^ 2", "not allowed"),
        ("__import__('os').system('true')", "not allowed"),
        ("area.__class__", "not allowed"),
        ("[each for each in area]", "not allowed"),
        ("(" * 400 + "area" + ")" * 400, "cannot be read"),
        ("-" * 990 + "area", "cannot be read"),
        ("area + " * 200 + "1", "past the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_formula_is_refused_with_its_cause(market, formula, cause):
    with pytest.raises(HomeworthError, match=rf"features.formulas\[0\].*{cause}"):
        with_formulas(market.head(100), formula, data=MARKET_COLUMNS | {"exclude": ["shoe_size"]})


def test_a_formula_cannot_bring_in_a_leak_from_outside_data_use(market):
    sales = market.head(300).assign(rate=market["price"] / market["area"])
    with pytest.raises(HomeworthError, match='"rate" gives the price away'):
        with_formulas(sales, "rate * 2", data={"use": ["area"]})


@pytest.mark.parametrize(
    ("date", "formula"), [("sale_date", "year(sale_date) - built"), (["y", "m"], "y - built")]
)
def test_an_age_is_of_the_day_of_valuation_and_is_credited_to_its_column(market, date, formula):
    days = pd.to_datetime(market["sale_date"]).dt
    built = np.random.default_rng(0).integers(1980, 2018, len(market))
    sales = market.assign(y=days.year, m=days.month, built=built)
    sales["price"] = 1_000 * (200 - 2 * (days.year - built) + 9 * market["shoe_size"] % 40)
    model = study_of(
        sales,
        data={"date": date, "use": ["rooms"]},
        split={"folds": 2},
        features={"formulas": [{"name": "age", "formula": formula}], "market_index": False},
    ).model
    assert "built" not in model.members[0].columns and "age" in model.members[0].columns
    home = sales.iloc[[0]].assign(built=1985)
    now, later = (
        model.predict(home, day)["estimate"].iloc[0] for day in ("2021-01-01", "2031-01-01")
    )
    assert later - now == pytest.approx(-20_000, rel=0.05)
    assert model.reasons(home)["reason"].tolist() == ["typical home", "built", "rooms"]


def test_a_formula_keeps_a_monotone_columns_rule_or_is_dropped_aloud(market, caplog):
    models = {"boosted": {"kind": "xgboost", "n_estimators": 30}}
    formulas = "log(area) * rooms", "rooms / area", "abs(area - 120)"
    sales = market.head(400)
    model = with_formulas(
        sales, *formulas, train={"monotone": {"up": ["area"]}}, models=models
    ).model
    assert {"f0", "f1", "f2"} & set(model.members[0].columns) == {"f0", "f1"}
    assert '"f2" is not used' in caplog.text
    larger = model.predict(sales.assign(area=1.05 * sales["area"]))
    assert (larger["estimate"] >= model.predict(sales)["estimate"]).all()


@pytest.mark.slow
def test_on_ames_the_manuals_formulas_lower_the_error_and_price_a_raw_file(tmp_path):
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    formulas = YAML(typ="safe").load(page.split("```yaml params.yaml")[1].split("```")[0])
    values = Params.read(ROOT / "examples/ames.yaml").values
    values["models"] = {"xgboost": values["models"]["xgboost"]}
    path = ROOT / values["data"]["path"]
    plain = study_of(path, **values).model
    values["features"] |= formulas["features"]
    study_of(path, **values).model.save(tmp_path / "model")
    model, sales = homeworth.load(tmp_path / "model"), pd.read_csv(path)
    assert model.info["cv"]["mae"] < 0.95 * plain.info["cv"]["mae"]
    priced = model.predict(sales.drop(columns="SalePrice"))
    assert (priced["estimate"] / sales["SalePrice"] - 1).abs().median() < 0.1
