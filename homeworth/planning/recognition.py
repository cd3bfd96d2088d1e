"""Guessing each column's role from its name and its cells."""

import numpy as np

from homeworth.params.sections import Units
from homeworth.planning import vocabulary
from homeworth.reading.header import was_unnamed
from homeworth.reading.inference import DATE_WORDS, counts_rows
from homeworth.reading.schema import Column
from homeworth.reading.table import Table
from homeworth.reading.text import category_key, read_categories, words_of


def sale_date(table: Table, columns: list[Column]) -> str | None:
    ranks = {}
    for column in columns:
        words = words_of(column.name)
        named = bool(words & DATE_WORDS)
        if words & vocabulary.OTHER_DATE or not (
            column.kind == "date" or (named and _counts_days(table, column))
        ):
            continue
        ranks[column.name] = (
            bool(words & vocabulary.SALE),
            named,
            table.cells(column.name).nunique(),
        )
    return max(ranks, key=ranks.__getitem__, default=None)


def coordinates(table: Table, columns: list[Column]) -> tuple[list[str], Units] | None:
    def first(words: frozenset[str]) -> tuple[str, np.ndarray] | None:
        for column in columns:
            if column.kind == "number" and words_of(column.name) & words:
                values = column.read(table)[0]
                values = values[np.isfinite(values) & (values != 0)]
                if len(np.unique(values)) > 2:
                    return column.name, values
        return None

    for firsts, seconds in (
        (vocabulary.LATITUDE, vocabulary.LONGITUDE),
        (vocabulary.Y, vocabulary.X),
    ):
        north, east = first(firsts), first(seconds)
        if not (north and east) or north[0] == east[0]:
            continue
        sizes = [float(np.median(np.abs(values))) for _, values in (north, east)]
        # A bare x and y may be lengths; degrees have many decimals, and grid references are large.
        precise = all(
            (np.abs(values - values.round(3)) > 1e-9).mean() > 0.5 for _, values in (north, east)
        )
        if sizes[0] <= 90 and sizes[1] <= 360 and (precise or firsts is vocabulary.LATITUDE):
            return [north[0], east[0]], "degrees"
        if max(sizes) > 1_000:
            return [east[0], north[0]], "feet" if words_of(east[0]) & {"ft", "feet"} else "metres"
    return None


def ids(table: Table, columns: list[Column]) -> list[str]:
    found, addresses = [], []
    for column in columns:
        words, cells = words_of(column.name), table.cells(column.name)
        filled = cells[cells.notna() & (cells != "")]
        distinct = filled.nunique() / max(len(filled), 1)
        if (
            column.kind not in ("number", "category")
            or len(filled) < 0.5 * len(cells)
            or was_unnamed(column.name)
        ):
            continue
        values = column.read(table)[0] if column.kind == "number" else None
        if values is not None and (np.nan_to_num(values) % 1).any():
            continue
        named = bool(words & vocabulary.ID) and not words & (
            vocabulary.MEASURE | {"area", "acres", "sf"}
        )
        if (named and distinct > 0.3) or (values is not None and _is_counter(words, values)):
            found.append(column.name)
        elif values is None and words & vocabulary.ADDRESS and distinct > 0.6:
            addresses.append(column.name)
    return found + addresses[:1]


def is_code(name: str, values: np.ndarray, log_prices: np.ndarray) -> bool:
    """Whether whole numbers are codes: by their name, or because their order means nothing."""
    known = np.isfinite(values)
    codes, groups, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    words = words_of(name)
    if (
        len(codes) < 3
        or (codes % 1).any()
        or words & vocabulary.MEASURE
        or len(codes) > 0.6 * known.sum()
    ):
        return False
    if words & vocabulary.CODE or {"sub", "class"} <= words or "id" in words:
        return True
    common = counts >= 20
    if common.sum() < 12 or counts[common].sum() < 0.9 * known.sum():
        return False
    means = (np.bincount(groups, log_prices[known]) / counts)[common]
    matters = means.var() > 0.1 * log_prices.var() + 4 * log_prices.var() * np.mean(
        1 / counts[common]
    )
    # For a quantity, neighbouring values have like prices; for codes they differ as any two do.
    return bool(matters and np.mean(np.diff(means) ** 2) > 0.8 * means.var())


def invalid_sale_marks(table: Table, columns: list[Column]) -> dict[str, list[str]]:
    """By column, the values that seem to mark sales that were not at arm's length."""
    marks = {}
    for column in columns:
        words = words_of(column.name)
        is_flag = words & (vocabulary.VALID | vocabulary.NOT_VALID)
        if not (is_flag or words & vocabulary.SALE) or column.kind == "date":
            continue
        categories = read_categories(table.cells(column.name)).categories.tolist()
        bad = {"yes", "y", "1"} if words & {*vocabulary.NOT_VALID, "non"} else {"no", "n", "0", "u"}
        values = [
            value
            for value in categories
            if (is_flag and category_key(value) in bad)
            or (
                words_of(value) & vocabulary.INVALID_SALE
                and not words_of(value) & vocabulary.KIND_OF_HOME
            )
        ]
        if 0 < len(values) < len(categories) <= 30:
            marks[column.name] = values
    return marks


def _is_counter(words: set[str], values: np.ndarray) -> bool:
    """Floor areas can be distinct and consecutive too, but they do not start at one."""
    starts_or_says_so = values.min() <= 1 or bool(words & vocabulary.COUNTER)
    return len(values) >= 20 and counts_rows(values) and starts_or_says_so


def _counts_days(table: Table, column: Column) -> bool:
    """Whether numbers are a spreadsheet's day counts, from 1970 to 2060."""
    if column.kind != "number":
        return False
    values = column.read(table)[0]
    values = values[np.isfinite(values)]
    return len(values) > 0 and bool(((values > 25_569) & (values < 58_440)).all())
