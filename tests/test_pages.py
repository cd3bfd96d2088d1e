"""Both pages in a real browser."""

import os
import re
import shutil
from contextlib import chdir

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.market import made_up_market
from homeworth.cli.main import main
from tests.conftest import MARKET_COLUMNS
from tests.projects import run_stages
from tests.studies import Outputs, params_with

pytestmark = pytest.mark.xdist_group("pages")
SCRIPT = "<script>document.title='ran'</script>"
COLUMN = f"{SCRIPT} 面积 $x$ مساحة"
LABEL = "<img src=x onerror=alert(1)>" + "long" * 15


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the pages were not tested: Chromium is not on PATH"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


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
    page, requests, problems = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    address = (study.folder / name).as_uri()
    page.goto(address)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert problems == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("script").count() == 0
    assert COLUMN in page.inner_text("body") and LABEL in page.inner_text("body")


def test_a_valuation_prints_on_one_page(browser, study):
    page = browser.new_page()
    page.goto((study.folder / "home.html").as_uri())
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1


def test_the_report_opens_with_the_test_figure_and_warns_of_an_asking_price(study):
    page = (study.folder / "report.html").read_text(encoding="utf-8")
    assert (
        f"off by <strong>{study.json('metrics/summary.json')['test']['mdape']:.1%}</strong>" in page
    )
    assert "120 sales that the model never saw" in page
    assert re.search(r"asking price.*is strong.*\n.*must be known before the sale", page)
