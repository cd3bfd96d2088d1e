"""Pages in a real browser."""

import re

# A word is broken if its letters lie on two lines, and a cell is cut if it hides some of itself.
_FLAWS = r"""() => {
  const flaws = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, range = document.createRange();
    if (node.parentElement.closest("script")) continue;
    for (const word of node.data.matchAll(/[A-Za-z\d,.]{2,25}/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const tops = new Set([...range.getClientRects()].map(each => Math.round(each.top)));
      if (tops.size > 1 && !/\S{26}/.test(node.data)) flaws.push(`broken word: ${word[0]}`);
    }
  }
  for (const cell of document.querySelectorAll("td, th"))
    if (cell.scrollWidth > cell.clientWidth + 1 || cell.textContent.includes("…"))
      flaws.push(`cut cell: ${cell.textContent}`);
  if (document.documentElement.scrollWidth > innerWidth) flaws.push("sideways scroll");
  return flaws;
}"""
# The width of A4 within the margins.
_VIEWS = ((390, "screen"), (703, "print"), (1_280, "screen"))


def flaws_of(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    flaws = []
    for width, media in _VIEWS:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        flaws += [f"{flaw}, at {width}" for flaw in page.evaluate(_FLAWS)]
    return flaws


def check_page(browser, path):
    """It is offline, quiet and whole on a phone, a screen and paper. Returns all its text."""
    page, requests, problems = browser.new_page(viewport={"width": 1_280, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert problems == []
    assert page.locator(".lead").first.bounding_box()["y"] < 200
    assert flaws_of(page) == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("script").count() == page.locator("input").first.count()
    return page.inner_text("body")


def count_printed_pages(browser, path):
    """On Letter or on A4, whichever takes more."""
    page = browser.new_page()
    page.goto(path.as_uri())
    sheets = (page.pdf(format=paper) for paper in ("Letter", "A4"))
    return max(len(re.findall(rb"/Type /Page\b", each)) for each in sheets)
