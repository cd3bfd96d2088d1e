"""A roll from year to year: the values in force as evidence, land, overrides and real parcels."""

import re
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

import homeworth
from benchmarks.county import AS_OF, made_up_county
from benchmarks.later_sales import judged
from homeworth import HomeworthError
from homeworth.cli.main import main
from homeworth.cli.options import open_roll
from homeworth.evaluation.chasing import find_spike
from homeworth.serving.register import Register
from tests.browser import check_page, count_printed_pages
from tests.projects import Project, run_in_process
from tests.test_serving import ask, serving

pytestmark = pytest.mark.xdist_group("yearly")
TO_THE_ROLL = [
    "check",
    "save",
    "ingest",
    "impute",
    "features",
    "encode",
    "split",
    "train",
    "blend",
    "refit",
    "evaluate",
    "roll",
    "roll_report",
]
HEADER = "id,value,factor,reason,by\n"
PRIOR_AS_OF = "2023-01-01"


@pytest.fixture(scope="module")
def county():
    """Its office has copied the prices of 2022, and its homes come in two files."""
    county = made_up_county(2_400, 1_500, n_lot_sales=120, upkeep=0.12)
    parcels, values = county.parcels, county.values
    sold = county.sales.query("'2022' < SaleDate < '2023' and Valid == 'Y'")
    prices = values["ParcelNo"].str.replace("-", "").map(sold.groupby("Parcel")["Price"].last())
    values["TotalValue"] = prices.fillna(values["TotalValue"]).astype(int)
    single = parcels.index[~parcels["PIN"].duplicated(keep=False) & (parcels["Use"] == "Detached")]
    terrace = parcels.loc[single[0]].drop(["PIN", "Latitude"])
    parcels.loc[single[1:4], terrace.index] = terrace.to_numpy()
    parcels.loc[single[1:4], "Latitude"] = parcels["Latitude"][single[0]] + np.arange(1, 4) / 1e4
    parcels.loc[single[4:7], "YearBuilt"] = [20018, 2024, 1990]
    parcels.loc[single[7:200], "LotSqft"] = 0
    parcels.loc[len(parcels)] = parcels.loc[single[6]].mask(parcels.columns == "LivingArea", 0)
    parcels.attrs["single"] = parcels["PIN"][single].tolist()
    return county


@pytest.fixture(scope="module")
def project(tmp_path_factory, county):
    folder = tmp_path_factory.mktemp("yearly")
    county.write(folder)
    is_townhouse = county.parcels["Use"] == "Townhouse"
    county.parcels[~is_townhouse].to_csv(folder / "houses.csv", index=False)
    county.parcels[is_townhouse].to_csv(folder / "rows.csv", index=False, sep=";", decimal=",")
    files = "--parcels houses.csv --parcels rows.csv --parcels values.csv"
    dates = f"--as-of {AS_OF} --prior-as-of {PRIOR_AS_OF} --use-prior"
    with chdir(folder):
        main(f"init county --data sales.csv --target Price {files} {dates}".split())
    project = Project(folder / "county")
    project.edit(models={"line": {"kind": "ridge"}}, split={"folds": 2})
    run_in_process(project.folder, *TO_THE_ROLL)
    return project


@pytest.fixture
def copy(project, tmp_path):
    return project.copied_to(tmp_path / "county")


def roll_of(project):
    return pd.read_csv(project.folder / "data/roll.csv", index_col="PIN")


def override(project, lines):
    (project.folder / "data/overrides.csv").write_text(HEADER + lines, encoding="utf-8")
    run_in_process(project.folder, "roll", "roll_report")


def page_of(project, parcel):
    with chdir(project.folder):
        main(["explain", "--id", parcel, "-o", "appeal.html"])
    return (project.folder / "appeal.html").read_text(encoding="utf-8")


def test_the_values_in_force_help_and_bring_neither_their_tilt_nor_their_chasing(county, copy):
    roll, truth = roll_of(copy), county.truth.set_index("PIN")["worth"]
    homes = roll.index[roll["building"] > 0]
    copy.edit(roll={"use_prior": False})
    run_in_process(copy.folder, "roll")
    new, old, alone = (
        judged(truth[homes], each[homes])
        for each in (roll["value"], roll["prior"], roll_of(copy)["value"])
    )
    assert new["cod"] < 0.8 * min(old["cod"], alone["cod"])
    assert old["prb"] < -0.1 and abs(new["prb"]) < 0.05

    sales = county.sales.query("Valid == 'Y'").set_index("Parcel")
    roll = roll[roll["building"] > 0].rename(index=lambda pin: pin.replace("-", ""))
    chased, honest = (
        sales[sales["SaleDate"].str.startswith(year)].join(roll, how="inner")
        for year in ("2022", "2024")
    )
    spikes = [find_spike(*chased[["Price", name]].to_numpy(float).T) for name in ("prior", "value")]
    assert [each.is_chasing for each in spikes] == [True, False]
    cods = [judged(each["Price"], each["value"])["cod"] for each in (chased, honest)]
    assert cods[0] > 0.8 * cods[1]


def test_with_too_few_later_sales_the_values_in_force_are_not_used(copy):
    copy.edit(roll={"prior_as_of": "2024-11-01"})
    run_in_process(copy.folder, "roll", "roll_report")
    assert "are not used as evidence for homes" in (copy.folder / "roll.html").read_text("utf-8")
    without = roll_of(copy)["value"]
    copy.edit(roll={"use_prior": False})
    run_in_process(copy.folder, "roll")
    pd.testing.assert_series_equal(without, roll_of(copy)["value"])


def test_land_is_near_the_truth_and_the_parts_add_up(county, project):
    roll, truth = roll_of(project).dropna(subset="value"), county.truth.set_index("PIN")["land"]
    assert (roll["land"] / truth - 1).abs().median() < 0.15
    assert (roll["land"] + roll["building"] == roll["value"]).all()
    assert roll[["land", "building"]].min(axis=None) >= 0
    assert (roll["building"] == 0).equals(roll["Use"] == "Vacant land")
    assert set(roll["Use"]) == {"Detached", "Townhouse", "Vacant land"}
    assert roll_of(project).query("Use == 'Chapel'")["notes"].str.contains("no home").all()
    assert "It is vacant land" in page_of(project, roll["building"].idxmin())


def test_with_no_lots_to_go_by_the_offices_own_land_values_are_raised(county, copy):
    copy.edit(data={"lot": None})
    run_in_process(copy.folder, "roll", "roll_report")
    roll = roll_of(copy).join(county.values.set_index("ParcelNo")).query("building > 0")
    rises = (roll["land"] / roll["LandValue"]).groupby(roll["District"]).quantile([0.1, 0.9])
    assert rises.groupby("District").agg(np.ptp).max() < 0.01
    assert "own land values are used" in (copy.folder / "roll.html").read_text("utf-8")


def test_real_parcels(county, project):
    roll, single = roll_of(project), county.parcels.attrs["single"]
    assert set(roll.index) == set(county.parcels["PIN"])
    assert roll["value"][single[:4]].nunique() == 1
    assert "impossible" in roll["notes"][single[4]] and "new building" in roll["notes"][single[5]]
    assert "several rows" not in str(roll["notes"][single[6]])
    truth = county.truth.set_index("PIN")["worth"]
    assert (roll["value"] / truth)[single[7:200]].median() == pytest.approx(1, abs=0.04)
    pairs = county.parcels.query("Use == 'Detached' and LivingArea > 0").groupby("PIN")[
        "LivingArea"
    ]
    pin = pairs.size().idxmax()
    page, sizes = page_of(project, pin), pairs.get_group(pin)
    assert "It has 2 buildings" in page and f"{sizes.min()} (built" in page
    assert f">{sizes.sum()}<" in page


def test_the_workbook_lists_what_needs_a_person_and_says_where_answers_go(project):
    sheets = pd.read_excel(project.folder / "data/desk_review.xlsx", None, engine="calamine")
    (listed, notes), roll = sheets.values(), roll_of(project).query("status == 'review'")
    assert listed.set_index("PIN")["reason"].to_dict() == roll["notes"].to_dict()
    assert "data/overrides.csv" in notes.to_string()
    assert roll["notes"].str.contains("moves over 30% more than like parcels").any()


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("77,100,,why,me", "line 2: the roll has no parcel"),
        ("{pin},100,2,why,me", "a value or a factor"),
        ("7,250,000,,why,me", "more cells than the header"),
        ("{pin},,60,why,me", "such as 0.6"),
        ("{pin},lots,,why,me", "the value is no number"),
        ("{pin},,0.5,,me", "give the reason"),
        ("{pin},,0.5,why,me\n{pin},,0.6,why,you", "line 2, 3: one parcel is set in different"),
    ],
)
def test_a_wrong_override_stops_the_run(project, copy, lines, cause):
    with pytest.raises(HomeworthError, match=cause):
        override(copy, lines.format(pin=roll_of(project).index[0]))


def test_an_override_moves_no_other_value_and_a_far_one_is_pointed_out(project, copy):
    before = roll_of(project)
    first, second = before.query("building > 0").index[:2]
    override(copy, f"{first},,1,agree,AB\n{second},1000,,slip,AB")
    pd.testing.assert_series_equal(
        roll_of(copy)["value"].drop(second), before["value"].drop(second)
    )
    assert f"out of date: &#34;{second}" in (copy.folder / "roll.html").read_text("utf-8")


def test_overrides_that_copy_prices_are_called_chasing(county, copy):
    sold = county.sales.query("Valid == 'Y'").drop_duplicates("Parcel", keep="last").tail(12)
    for column, is_chasing in (("0.9", False), ("", True)):
        lines = (
            f"{each.Parcel},{'' if column else each.Price},{column},seen,AB\n"
            for each in sold.itertuples()
        )
        override(copy, "".join(lines))
        assert ("seem to chase" in (copy.folder / "roll.html").read_text("utf-8")) == is_chasing


@pytest.mark.slow
def test_over_three_years_no_override_is_lost_and_no_assessment_is_learned(browser, county, copy):
    first, second, chapel = (
        *county.parcels.attrs["single"][300:302],
        roll_of(copy)["value"].isna().idxmax(),
    )
    lines = [
        f"{first},,0.5,<b>fire</b>,AB",
        f"{second},123456,,appeal,CD",
        f"{chapel},9000,,sold,AB",
    ]
    override(copy, lines[0])
    for year, n_lines in ((2026, 2), (2027, 3)):
        before = roll_of(copy)
        shutil.copy(copy.folder / "data/roll.csv", copy.folder / "data/parcels/in_force.csv")
        files = [f"data/parcels/{name}.csv" for name in ("houses", "rows", "values", "in_force")]
        copy.edit(
            data={"parcels": files, "prior": "value", "prior_land": "land"},
            roll={"as_of": f"{year}-01-01", "prior_as_of": f"{year - 1}-01-01"},
        )
        (copy.folder / "data/overrides.csv").write_text(HEADER + "\n".join(lines[:n_lines]))
        run_in_process(copy.folder, *TO_THE_ROLL)
        roll = roll_of(copy)
        pd.testing.assert_series_equal(roll["prior"], before["value"], check_names=False)
        assert roll["value"][first] == pytest.approx(roll["model_value"][first] / 2, abs=100)
        assert (roll["value"][second], roll["override"][second]) == (123_456, "appeal")
        assert roll["model"].iloc[0] != before["model"].iloc[0]
    learned = set(pd.read_parquet(copy.folder / "data/train.parquet"))
    assert not [name for name in learned if "Value" in name or name in ("low", "change", "prior")]
    effect = (roll["value"] - roll["model_value"].fillna(0))[roll["override"].notna()].sum()
    account = check_page(browser, copy.folder / "roll.html")
    assert f"Overrides\t3\t−{-effect:,.0f}" in account and "<b>fire</b>" in account
    assert "Value on the roll" in page_of(copy, chapel)
    assert f"{roll['value'][first]:,.0f}" in page_of(copy, first)
    assert "AB set this value: <b>fire</b>" in check_page(browser, copy.folder / "appeal.html")
    assert count_printed_pages(browser, copy.folder / "appeal.html") == 1


def test_a_corrected_floor_area_changes_the_rolls_name(project, copy):
    path = copy.folder / "data/parcels/houses.csv"
    houses = pd.read_csv(path)
    houses.assign(LivingArea=houses["LivingArea"] + (houses.index == 0)).to_csv(path, index=False)
    run_in_process(copy.folder, "roll")
    assert roll_of(copy)["model"].iloc[0] != roll_of(project)["model"].iloc[0]


def test_the_overrides_are_saved_and_restored_as_the_sales_are(copy):
    path = copy.folder / "data/overrides.csv"
    assert path.read_text(encoding="utf-8") == HEADER
    path.write_text(HEADER + "1,,1,seen,AB\n", encoding="utf-8")
    run_in_process(copy.folder, "save")
    path.unlink()
    run_in_process(copy.folder, "save")
    assert "seen,AB" in path.read_text(encoding="utf-8")


def test_the_server_shows_the_appeal_page(county, project):
    pin = county.parcels.attrs["single"][300]
    with chdir(project.folder):
        register = Register(homeworth.load("models/model.homeworth"), open_roll())
    with serving(register) as port:
        page = ask(port, f"/homes/{pin.replace('-', '')}")[1]
        assert f"<strong>{roll_of(project)['value'][pin]:,.0f}</strong>" in page
        assert "Value on the roll" in ask(port, re.findall('href="(/homes/.*?)"', page)[0])[1]
        assert "A trial" in ask(port, f"/homes/{pin}?size=900")[1]
