"""The page on a reassessment, followed on a made-up county; and all that it makes."""

import re
import shutil
import signal

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import homeworth
from benchmarks.county import AS_OF, WATERFRONT_EFFECT, YEARLY_GROWTH, made_up_county
from tests.browser import check_page, count_printed_pages
from tests.declarations import traced, untruths
from tests.interruption import interrupt_at, posix_only
from tests.projects import follow
from tests.studies import ROOT

pytestmark = pytest.mark.xdist_group("pages")
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def county():
    county = made_up_county(3_000, 1_200)
    parcels = county.parcels
    parcels["District"] = parcels["District"].replace({"Orchard": SCRIPT})
    parcels.loc[parcels["PIN"] == "06-0000011", ["Latitude", "Longitude"]] = np.nan
    return county


@pytest.fixture(scope="module")
def project(tmp_path_factory, county):
    folder = tmp_path_factory.mktemp("county")
    county.write(folder)
    report = {"currency": "$", "labels": [{"column": "LivingArea", "label": "Living area"}]}
    models = {"boosted": {"kind": "xgboost", "n_estimators": 30, "max_depth": 2, "start": "linear"}}
    return follow("reassessment.md", folder, report=report, models=models, split={"folds": 2})


@pytest.fixture(scope="module")
def roll(project):
    return pd.read_csv(project.folder / "data/roll.csv", index_col="PIN")


def text_of(project, name):
    return (project.folder / name).read_text(encoding="utf-8")


def test_the_roll_has_each_parcel_once_in_order_rounded_and_dated(county, roll):
    assert list(roll.index) == list(county.parcels["PIN"].unique())
    figures = ["value", "low", "high", "status", "prior", "change", "as_of", "model", "notes"]
    assert list(roll) == [
        "District",
        "Use",
        *figures,
        "land",
        "building",
        "model_value",
        "override",
    ]
    valued = roll.dropna(subset="low")
    assert not (valued[["value", "low", "high"]] % 100).any(axis=None)
    assert valued["value"].between(valued["low"], valued["high"]).all()
    assert set(roll["as_of"]) == {AS_OF}
    assert list(roll["prior"]) == list(county.values["TotalValue"])
    np.testing.assert_allclose(valued["change"], valued["value"] / valued["prior"] - 1, atol=1e-4)


def test_no_doubtful_parcel_gets_a_confident_number(county, project, roll):
    never_sold = roll["Use"] == "Chapel"
    assert (never_sold == (roll["status"] == "not_valued")).all()
    assert (never_sold == roll["value"].isna()).all()
    several = county.parcels["PIN"][county.parcels["PIN"].duplicated()]
    assert "ok" not in set(roll["status"][[*several, "06-0000011"]])
    assert (roll["status"] == "ok").mean() > 0.75
    assert (
        project.json("metrics/roll.json").items() >= roll["status"].value_counts().to_dict().items()
    )


def test_the_new_values_are_found_fairer_than_the_old(project):
    new, prior = (project.json("metrics/roll.json")[name] for name in ("new", "prior"))
    assert list(new) == list(prior) == ["median_ratio", "cod", "prd", "prb"]
    assert prior["median_ratio"] == pytest.approx(np.exp(-0.1), abs=0.04)
    assert new["median_ratio"] == pytest.approx(1, abs=0.04)
    assert new["cod"] < prior["cod"] and prior["prb"] < -0.05
    assert "seen the sales that judge them" not in text_of(project, "roll.html")


def test_an_appeal_page_has_the_rolls_own_figures_and_a_grid_that_adds_up(project, roll):
    page, line = text_of(project, "appeal.html"), roll.loc["03-0000005"]
    assert f"<time>{AS_OF}</time>: <strong>${line['value']:,.0f}</strong>" in page
    assert f"in force is ${line['prior']:,.0f}" in page
    rows = re.findall(
        r"<tr.*?</tr>", page[page.index('class="grid"') : page.index('class="cards"')], re.DOTALL
    )[2:-2]
    cells = [
        re.sub("<small>.*?</small>|<.*?>|[$, ]", "", "<" + row.split("<td")[3]) for row in rows
    ]
    price, *steps, adjusted = (int(cell.replace("−", "-").replace("–", "0")) for cell in cells)
    assert price + sum(steps) == adjusted and "Date" in rows[1] and "Living area" in page
    assert {each.name for each in (project.folder / "appeals").iterdir()} == {
        "03-0000005.html",
        "010000008.html",
    }


def test_comparables_are_other_homes_of_its_kind_sold_by_the_date(county, project):
    model, parcels = homeworth.load(project.folder / "models/model.homeworth"), county.parcels
    homes = parcels.query("Waterfront == 'yes' and Use == 'Detached'").assign(buildings=1)
    for row in range(4):
        home = homes.iloc[[row]].rename(columns={"PIN": "Parcel"})
        found = model.comparables(home, as_of="2024-01-01", count=3)
        assert found["Parcel"].nunique() == 3 and (found["date"] <= "2024-01-01").all()
        assert set(found["Waterfront"]) == {1} and set(found["Use"]) == {"Detached"}
        assert home["Parcel"].iloc[0].replace("-", "") not in set(found["Parcel"])
        assert found["net_adjustment"].abs().min() < WATERFRONT_EFFECT / 2
        years = (pd.Timestamp("2024-01-01") - found["date"]).dt.days / 365.25
        np.testing.assert_allclose(
            np.log1p(found["time_adjustment"]), YEARLY_GROWTH * years, atol=0.05
        )


@pytest.mark.parametrize("name", ["roll.html", "appeal.html", "check.html"])
def test_the_pages_pass_in_a_browser(browser, project, name):
    assert SCRIPT in check_page(browser, project.folder / name)


def test_the_account_gives_both_totals_and_finds_a_parcel_to_review(browser, project, roll):
    page = browser.new_page()
    page.goto((project.folder / "roll.html").as_uri())
    totals = roll.dropna(subset="value")[["prior", "value"]].sum()
    shown = re.search(r"from \$([\d,]+) to \$([\d,]+),", page.inner_text(".lead")).groups()
    assert [int(each.replace(",", "")) for each in shown] == pytest.approx(list(totals), rel=1e-3)
    page.click("text=reviewed by a person")
    rows = page.locator("details[open] tbody tr:visible")
    assert rows.count() == (roll["status"] == "review").sum()
    page.fill("details[open] input", "06-0000011")
    assert rows.count() == 1 and "no known place" in rows.inner_text()


def test_an_appeal_prints_on_one_page(browser, project):
    assert count_printed_pages(browser, project.folder / "appeal.html") == 1


@pytest.mark.slow
def test_new_sales_leave_the_roll_as_it_is_and_nothing_private_reaches_git(tmp_path, project):
    copy = project.copied_to(tmp_path / "county")
    shutil.copy(project.folder.parent / "later_sales.csv", copy.folder / "data/raw/a.csv")
    copy.run("dvc", "repro", "roll")
    assert text_of(copy, "data/roll.csv") == text_of(project, "data/roll.csv")
    copy.commit()
    tracked = copy.run("git", "ls-files").split()
    assert "metrics/roll.json" in tracked
    assert not [name for name in tracked if name.startswith("data/") or name.endswith(".html")]


@posix_only
@pytest.mark.slow
def test_after_an_interruption_in_its_own_stages_the_next_run_gives_the_same(tmp_path, project):
    copy = project.copied_to(tmp_path / "county")
    for stage, how in (("roll_report", signal.SIGINT), ("roll", signal.SIGKILL)):
        interrupt_at(copy, stage, how)
    assert not (copy.folder / "data/roll.csv").exists()
    copy.run("dvc", "repro", "--no-run-cache")
    for name in ("data/roll.csv", "metrics/roll.json"):
        assert text_of(copy, name) == text_of(project, name)


@pytest.mark.parametrize("name", ["roll", "roll_report"])
def test_its_own_stages_declare_what_they_touch(tmp_path, project, name):
    copy = project.copied_to(tmp_path / "county")
    stages = (ROOT / "stages/reassessment/stages.yaml").read_text(encoding="utf-8")
    stage = YAML(typ="safe").load(stages.replace("${roll.overrides}", "data/overrides.csv"))[name]
    trace = traced(stage, copy.folder.resolve())
    trace["read"] -= {"homeworth.lock"}
    assert untruths(name, stage, trace) == set()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--id", "77", "-o", "x.html"], 'no row with the id "77"'),
        (["--id", "03-0000005", "--as-of", "2020-01-01", "-o", "x.html"], "its own date"),
        (["--id", "03-0000005", "--id", "77", "-o", "x.html"], "a folder of pages"),
    ],
)
def test_explain_names_a_slip(project, options, cause):
    assert cause in project.run("homeworth", "explain", *options, succeeds=False)
