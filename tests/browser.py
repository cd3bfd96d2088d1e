"""Pages in a real browser."""

import re


def check_page(browser, path):
    """It is offline, quiet and narrow enough for a phone, and runs nothing. Returns its text."""
    page, requests, problems = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert problems == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("script").count() == 0
    return page.inner_text("body")


def count_printed_pages(browser, path):
    page = browser.new_page()
    page.goto(path.as_uri())
    return len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
