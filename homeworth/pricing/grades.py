"""The order of a column of grades, such as `C`, `B -` and `A+`, or `Fair` and `Good`."""

import re
from typing import Any

import numpy as np

from homeworth.pricing.known_sales import KnownSales
from homeworth.sales.categories import Categories
from homeworth.tables.text import cell_text, match_name
from homeworth.tables.vocabulary import GRADE, GRADES, hints_at

_WORDS = {word: at for at, equal in enumerate(GRADES.split(", ")) for word in equal.split("/")}
# The rest are such as "No data".
MIN_RANKED = 0.6


def grade_ranks(sales: KnownSales, orders: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """For each ranked column, its categories' ranks, the best highest; NaN for one with none.

    `orders` is `encode.ordered`. Such an order may run either way, so a price decides which.
    """
    found = {}
    for name, categories in sales.categories.items():
        texts = [" ".join(text.lower().split()) for text in categories.names]
        readings = [[_WORDS.get(text, np.nan) for text in texts]]
        if hints_at(name, GRADE):
            readings.append([_letter_rank(text) for text in texts])
        ranks = max(np.array(readings, dtype=float), key=lambda each: np.isfinite(each).sum())
        if np.isfinite(ranks).sum() >= max(MIN_RANKED * len(texts), 2):
            found[name] = ranks
        elif given := [each for each in orders if match_name(name, each["columns"])]:
            found[name] = _in_order(sales, name, given[0]["order"])
    return found


def _letter_rank(text: str) -> float:
    """A is above B, and AA above A. A sign is worth less than half a letter."""
    if not (found := re.fullmatch(r"([a-f])(\1*) ?([+-]*)", text)):
        return np.nan
    letter, doubled, signs = found.groups()
    return len(doubled) - ord(letter) + 0.15 * (signs.count("+") - signs.count("-"))


def _in_order(sales: KnownSales, name: str, order: list[Any]) -> np.ndarray:
    cells = sales.homes[name]
    codes = Categories(names=list(map(cell_text, order))).codes(cells.array)
    ranks = np.full(len(cells.cat.categories) + 1, np.nan)
    ranks[cells.cat.codes] = np.where(codes >= 0, codes, np.nan)
    known = codes >= 0
    is_falling = known.sum() > 1 and np.cov(codes[known], np.log(sales.prices[known]))[0, 1] < 0
    return -ranks[:-1] if is_falling else ranks[:-1]
