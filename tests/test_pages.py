"""Both pages in a real browser."""

import re
from contextlib import chdir

import pytest

from benchmarks.market import made_up_market
from homeworth.cli.main import main
from tests.browser import check_page, count_printed_pages, flaws_of
from tests.conftest import MARKET_COLUMNS
from tests.projects import run_stages
from tests.studies import Outputs, params_with

pytestmark = pytest.mark.xdist_group("pages")
SCRIPT = "<script>document.title='ran'</script>"
COLUMN = f"{SCRIPT} 面积 $x$ مساحة"
LABEL = "<img src=x onerror=alert(1)>" + " long" * 15


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    sales = made_up_market(600).rename(columns={"area": COLUMN}).replace({"flat": LABEL})
    sales["parcel_id"] += SCRIPT
    sales["asking price"] = (sales["price"] * (1 + (sales.index % 9 - 4) / 30)).round()
    folder = tmp_path_factory.mktemp("pages")
    run_stages(folder, sales, params_with(data=dict(MARKET_COLUMNS), report={"by": "kind"}))
    with chdir(folder):
        row = sales["kind"].eq(LABEL).argmax() + 1
        main(["explain", "sales.csv", "--row", str(row), "-o", "home.html"])
    return Outputs(folder)


@pytest.mark.parametrize("name", ["report.html", "home.html"])
def test_a_page_is_offline_quiet_narrow_and_keeps_text_as_text(browser, study, name):
    text = check_page(browser, study.folder / name)
    assert COLUMN in text and LABEL in text


@pytest.mark.parametrize(
    ("style", "flaw"),
    [
        ("td { overflow-wrap: anywhere } table { width: 5em }", "broken word"),
        ("td { max-width: 2em; overflow: hidden }", "cut cell"),
        ("table { width: 500px }", "sideways scroll"),
    ],
)
def test_the_browser_finds_each_flaw(browser, style, flaw):
    page = browser.new_page()
    page.set_content(f"<style>{style}</style><table><td>neighbourhood<td>location</table>")
    assert flaw in " ".join(flaws_of(page))


def test_a_valuation_quotes_the_coverage_that_the_report_found(study):
    coverage = study.json("metrics/summary.json")["test"]["coverage"]
    page = (study.folder / "home.html").read_text(encoding="utf-8")
    assert f"On 120 test sales, the 90% ranges held {coverage:.0%}" in page


def test_a_valuation_prints_on_one_page(browser, study):
    assert count_printed_pages(browser, study.folder / "home.html") == 1


def test_the_report_opens_with_the_test_figure_and_warns_of_an_asking_price(study):
    page = (study.folder / "report.html").read_text(encoding="utf-8")
    assert (
        f"off by <strong>{study.json('metrics/summary.json')['test']['mdape']:.1%}</strong>" in page
    )
    assert "120 sales that the model never saw" in page
    assert re.search(r"asking price.*is strong.*\n.*must be known before the sale", page)
