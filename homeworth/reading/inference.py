"""Deciding what each column is from its cells."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.params.sections import Data
from homeworth.reading.dates import scan_dates
from homeworth.reading.header import was_unnamed
from homeworth.reading.numbers import YES_NO, is_placeholder, scan_numbers
from homeworth.reading.schema import Column, Schema
from homeworth.reading.table import Table
from homeworth.reading.text import category_key, read_categories, words_of

SAMPLE_ROWS = 10_000
MOSTLY = 0.9
FEW_VALUES = 30
FREE_TEXT_SHARE = 0.6
DATE_WORDS = {"date", "datum", "data", "fecha", "day", "saledate", "dt", "日期"}


@dataclass(frozen=True)
class Roles:
    """The columns that params.yaml gives a role to, under the names that the table has."""

    target: str
    ids: list[str]
    date: str | None
    coordinates: list[str]
    categories: list[str]
    trusted: list[str]
    features: list[str]

    @classmethod
    def find(cls, table: Table, data: Data) -> "Roles":
        def each(names: list[str] | None, setting: str) -> list[str]:
            return list(dict.fromkeys(table.find(name, f"data.{setting}") for name in names or []))

        target = table.find(data.target, "data.target")
        ids, coordinates = each(data.id, "id"), each(data.coordinates, "coordinates")
        date = table.find(data.date, "data.date") if data.date else None
        special = [target, *ids, *coordinates, *([date] if date else [])]
        excluded = each(data.exclude, "exclude")
        if len(coordinates) == 1:
            raise HomeworthError("data.coordinates names one column twice.")
        for name in special:
            if special.count(name) > 1:
                raise HomeworthError(
                    f'"{name}" can be only one of data.target, data.id, '
                    "data.date and data.coordinates."
                )
            if name in excluded and name not in (target, *ids):
                raise HomeworthError(
                    f'"{name}" is under data.exclude, and also under data.date or '
                    "data.coordinates. "
                    "Set that key to null to do without it."
                )
        used = table.names if data.use == "all" else each(data.use, "use")
        features = [name for name in used if name not in special and name not in excluded]
        categories, trusted = each(data.categories, "categories"), each(data.trust, "trust")
        return cls(target, ids, date, coordinates, categories, trusted, features)


def infer_schema(
    table: Table, roles: Roles, data: Data, training: np.ndarray
) -> tuple[Schema, dict[str, str]]:
    """The schema, and the reason for each column that is set aside."""
    features, set_aside = [], {}
    for name in roles.features:
        declared = name in roles.categories
        column = (
            Column(name=name, kind="category") if declared else infer_column(table, name, training)
        )
        if reason := _why_useless(column, pd.Series(column.read(table)[0][training]), declared):
            set_aside[name] = reason
        else:
            features.append(column)
    if not (features or roles.coordinates or roles.date):
        raise HomeworthError(f"{table.title} has no column to learn from besides the price.")
    first = table.sheets[0]
    schema = Schema(
        target=roles.target,
        ids=roles.ids,
        home_key=_home_key(table, roles.ids, training),
        date=date_column(table, roles.date) if roles.date else None,
        coordinates=[number_column(table, name) for name in roles.coordinates],
        units=data.coordinate_units,
        features=features,
        separator=first.separator,
        decimal=data.decimal or first.decimal,
    )
    return schema, set_aside


def infer_column(table: Table, name: str, rows: np.ndarray | None = None) -> Column:
    cells = _sample(table, name, rows)
    if pd.api.types.is_bool_dtype(cells.dtype):
        return Column(name=name, kind="yes_no")
    if _holds_dates(cells, name):
        return date_column(table, name)
    scan = scan_numbers(cells)
    counts = np.bincount(scan.places, minlength=len(scan.words))
    unit = _usual_unit(scan.units, counts * np.isfinite(scan.by_point))
    readable = np.isfinite(scan.by_point) & ((scan.units == "") | (scan.units == unit))
    words = {word for word in scan.words[scan.words != ""] if not is_placeholder(word)}
    answers = {category_key(word) for word in words}
    if answers and answers <= set(YES_NO) and set(scan.by_point[readable]) <= {0, 1}:
        return Column(name=name, kind="yes_no")
    stray = np.array([word in words for word in scan.words], dtype=bool)
    stray |= np.isfinite(scan.by_point) & ~readable
    if readable.any() and not _has_leading_zeros(cells):
        share = counts[readable].sum() / counts[readable | stray].sum()
        values = len(np.unique(scan.by_point[readable]))
        if _is_numeric(share, values, words, stray.sum(), unit):
            return Column(name=name, kind="number", unit=unit)
    return Column(name=name, kind="category")


def number_column(table: Table, name: str) -> Column:
    scan = scan_numbers(_sample(table, name))
    counts = np.bincount(scan.places, minlength=len(scan.words)) * np.isfinite(scan.by_point)
    return Column(name=name, kind="number", unit=_usual_unit(scan.units, counts))


def date_column(table: Table, name: str) -> Column:
    orders = scan_dates(table.cells(name), bare_numbers=True).orders_shown
    day_first = orders.pop() if len(orders) == 1 else table.sheets[0].spelling.day_first
    return Column(name=name, kind="date", day_first=day_first)


def counts_rows(values: np.ndarray) -> bool:
    """Whether numbers are distinct, whole and about consecutive, as a row counter's are."""
    if len(values) < 3 or not np.isfinite(values).all() or (values % 1).any():
        return False
    return len(np.unique(values)) == len(values) and np.ptp(values) < 2 * len(values)


def _sample(table: Table, name: str, rows: np.ndarray | None = None) -> pd.Series:
    rows = np.arange(len(table)) if rows is None else rows
    return table.cells(name).iloc[rows[:: len(rows) // SAMPLE_ROWS + 1]]


def _usual_unit(units: np.ndarray, counts: np.ndarray) -> str:
    totals = pd.Series(counts).groupby(units).sum()
    with_unit = totals.drop("", errors="ignore")
    # A rare unit among bare numbers is a different one; a common one is only sometimes left out.
    # A single letter is a unit only if it is always there: 12B beside 12 is a flat's number.
    unit = str(with_unit.idxmax()) if len(with_unit) else ""
    return unit if totals.get(unit, 0) > (0.25 if len(unit) > 1 else MOSTLY) * totals.sum() else ""


def _is_numeric(share: float, values: int, words: set[str], strays: int, unit: str) -> bool:
    if not strays:
        return True
    only_words = strays == len(words) and not any(re.search(r"\d", word) for word in words)
    if values > FEW_VALUES:
        return share >= MOSTLY or (only_words and strays <= 5)
    # Among few values, "2A" or "3 ROOM" beside "EXECUTIVE" mean that all of them are categories.
    return share >= 0.99 or (only_words and not unit and strays <= 2 and share >= 0.6)


def _has_leading_zeros(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.StringDtype) and cells.str.fullmatch(r"0\d{2,}").any()


def _holds_dates(cells: pd.Series, name: str) -> bool:
    cells = cells.dropna()
    cells = cells[cells != ""] if isinstance(cells.dtype, pd.StringDtype) else cells
    scan = scan_dates(cells.iloc[:: len(cells) // 200 + 1], bare_numbers=False)
    read = np.isfinite(np.fmax(scan.by_day, scan.by_month))
    written = np.array([not is_placeholder(word) for word in scan.words])
    if not read.any() or read[scan.places].sum() < 0.8 * written[scan.places].sum():
        return False
    # 20140502 could as well be a code or an amount.
    only_digits = all(word.isdecimal() for word in scan.words[read])
    return not only_digits or bool(read[written].all() or words_of(name) & DATE_WORDS)


def _why_useless(column: Column, values: pd.Series, declared: bool) -> str | None:
    filled, distinct = values.count(), values.nunique()
    if not filled:
        return "empty"
    if distinct == 1 and filled == len(values):
        return "constant"
    if column.kind == "category" and not declared and distinct > max(FREE_TEXT_SHARE * filled, 20):
        return "free text"
    if column.kind == "number" and was_unnamed(column.name) and counts_rows(values.to_numpy()):
        return "row counter"
    return None


def _home_key(table: Table, ids: list[str], training: np.ndarray) -> list[str]:
    """Of a parcel's number and a sale's, the parcel's is the one that resales repeat."""
    if len(ids) < 2:
        return ids
    values: dict[str, Any] = {
        name: read_categories(table.cells(name).iloc[training]) for name in ids
    }
    counts = {name: len(each.categories) for name, each in values.items()}
    single = [name for name in ids if counts[name] > 0.5 * len(training)]
    return [min(single, key=counts.__getitem__)] if single else ids
