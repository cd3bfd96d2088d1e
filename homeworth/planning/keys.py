"""Which columns are ids, and which are descriptions."""

import numpy as np
import pandas as pd

from homeworth.planning.profile import Profile
from homeworth.sales.identity import repeats_of
from homeworth.sales.inference import counts_rows
from homeworth.tables import vocabulary as words
from homeworth.tables.header import was_unnamed

# An id differs in at least this share of the rows, even where homes sell several times.
MIN_DISTINCT = 0.25
_LIST = r"[^\W\d][\"']? ?[,;|] ?[\"']?[^\W\d]"


def find_ids(columns: list[Profile], everything: list[Profile], target: str) -> list[str]:
    """An id has an id's form or name, and rows that share it are one home or one sale."""
    return [
        column.name
        for column in columns
        if column.filled >= 0.5
        and column.distinct > MIN_DISTINCT
        and has_the_form_of_an_id(column)
        and (column.hints(words.PARCEL) or _repeats_agree(column, everything, target))
    ]


def is_text(column: Profile) -> bool:
    """A description, or a list such as `Pool; Garage`, with too many wordings for a category."""
    if column.column.kind != "category" or column.n_distinct < 20:
        return False
    texts = column.texts.head(2_000)
    n_words = (texts.str.count(r"[ ,;|]+") + 1).mean()
    # Scripts without spaces have about two characters to a word.
    n_words += texts.str.count("[\u2e80-\u9fff]").mean() / 2
    is_list = n_words >= 3 and column.share_matching(_LIST) > 0.4
    return bool(is_list or (n_words >= 7 and column.distinct > 0.1))


def has_the_form_of_an_id(column: Profile) -> bool:
    is_named = column.hints(words.ID) and not column.hints(words.MEASURE, frozenset({"area"}))
    if column.column.kind == "category":
        is_code = (
            column.share_matching(r"\d") > 0.9
            and column.share_matching(r" .*[^\W\d]{3}|[^\W\d]{3}.* ") < 0.1
        )
        is_long = column.texts.str.len().median() >= 5
        return is_named or (
            is_code and is_long and column.distinct > 0.5 and not column.hints(words.AREA)
        )
    if not column.is_whole or column.column.format.unit or column.column.format.is_money:
        return False
    values = column.numbers
    # Floor areas can be distinct and consecutive too, but they do not start at one, or only rise.
    rises = (np.diff(values) > 0).mean() > 0.98 and len(values) >= 20
    if (
        counts_rows(values)
        and len(values) >= 20
        and (values.min() <= 1 or column.hints(words.COUNTER))
    ):
        return not was_unnamed(column.name)
    if is_named or (rises and column.hints(words.COUNTER)):
        return True
    if column.hints(words.MEASURE, words.PRICE) or np.quantile(values, 0.05) < 100_000:
        return False
    # An amount is round, or has a long tail of large values. A key is long, and neither.
    if np.median(values) >= 1e8:
        return bool((values % 100_000 != 0).mean() > 0.5)
    quartile, ninth, top = np.quantile(values, [0.75, 0.9, 0.99])
    return bool((values % 100 != 0).mean() > 0.5 and top - ninth < 1.2 * (ninth - quartile))


def _repeats_agree(column: Profile, everything: list[Profile], target: str) -> bool:
    """Rows that share a lot size do so by chance, and differ in their other columns."""
    codes = np.full(len(column.rows), -1)
    codes[column.texts.index] = pd.factorize(column.texts)[0]
    first, second = repeats_of(codes)
    if len(first) < max(5, 0.02 * len(codes)):
        return True
    others = [each for each in everything if each is not column and each.name != target]
    varied = sorted(others, key=lambda each: -each.n_distinct)[:6]

    def equal(other: Profile) -> np.ndarray:
        values = pd.factorize(other.cells)[0]
        return values[first] == values[second]

    is_one_home = np.mean([equal(each) for each in varied], axis=0) >= 0.3 if varied else False
    is_one_sale = equal(next(each for each in everything if each.name == target))
    return bool(np.mean(is_one_home | is_one_sale) > 0.5)
