"""Draw docs/pictures: the top of each page that homeworth makes, for the made-up county."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.county import made_up_county
from tests.projects import follow

# Each picture's page, and how much of it is shown, in pixels.
PAGES = {
    "report": ("report.html", 1_150),
    "roll": ("roll.html", 1_100),
    "valuation": ("appeal.html", 1_500),
    "ratios": ("check.html", 870),
}
LABELS = {"LivingArea": "Living area", "LotSqft": "Lot size", "YearBuilt": "Year built"}


def main() -> None:
    labels = [{"column": column, "label": label} for column, label in LABELS.items()]
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        made_up_county(5_000, 2_000).write(Path(scratch))
        report = {"currency": "$", "labels": labels}
        project = follow("reassessment.md", Path(scratch), report=report)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (source, height) in PAGES.items():
            page = browser.new_page(viewport={"width": 940, "height": height})
            page.goto((project.folder / source).as_uri())
            page.screenshot(path=Path(__file__).parent / "pictures" / f"{name}.png")


if __name__ == "__main__":
    main()
