"""Deciding each column's type and spelling from its cells."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.params.sections import Data
from homeworth.sales.roles import Roles
from homeworth.sales.schema import Column, Schema
from homeworth.tables.dates import ENOUGH_DATES, scan_dates
from homeworth.tables.header import was_unnamed
from homeworth.tables.numbers import YES_NO, NumberCells, NumberFormat, is_placeholder, scan_numbers
from homeworth.tables.table import Table
from homeworth.tables.text import category_key, distinct_cells
from homeworth.tables.units import AREAS
from homeworth.tables.vocabulary import words_of

# Enough rows to show what a column is.
SAMPLE_ROWS = 10_000
# A column with more distinct numbers than this is a measurement, even with a few words in it.
FEW_VALUES = 30
# Categories that differ in a larger share of the rows have too few sales each to learn from.
FREE_TEXT_SHARE = 0.6


def infer_schema(
    table: Table, roles: Roles, data: Data, training: np.ndarray, in_formulas: Sequence[str] = ()
) -> tuple[Schema, dict[str, str]]:
    """The schema, and the reason for each column that is set aside."""
    features, set_aside, operands = {}, {}, []
    for name in dict.fromkeys([*roles.features, *in_formulas]):
        # An area that is also under data.numbers is read in both ways.
        declared = name in roles.categories or (name in roles.areas and name not in roles.numbers)
        if declared:
            column = Column(name=name, kind="category")
        else:
            column = (declared_number if name in roles.numbers else infer_column)(
                table, name, training
            )
        if name in roles.blank_if_zero:
            if column.kind != "number":
                raise HomeworthError(f'data.blank_if_zero lists "{name}", which holds no amounts.')
            column = column.model_copy(update={"blank_if_zero": True})
        values, unreadable = column.read(table)
        values = pd.Series(values[training])
        if unreadable[training].any() and not values.count() and name in roles.numbers:
            raise HomeworthError(f'data.numbers lists "{name}", but none of its cells is a number.')
        codes, distinct = pd.factorize(values)
        reason = _why_useless(column, values, len(distinct), declared)
        if reason and name not in in_formulas:
            set_aside[name] = reason
        else:
            operands += [name] if reason or name not in roles.features else []
            # Where its values repeat stays the same, however a column is named, placed or spelled.
            pattern = pd.util.hash_array(codes[:SAMPLE_ROWS]) @ np.arange(
                len(codes[:SAMPLE_ROWS]), dtype=np.uint64
            )
            first = (
                np.argsort(values[:20].to_numpy(), kind="stable").tolist()
                if column.kind == "number"
                else []
            )
            features[name] = (column.kind, len(distinct), int(pattern), first), column
    if not (features or roles.coordinates or roles.address or roles.text):
        raise HomeworthError(
            f"{table.title} has no column that describes the homes, so every one of them would "
            "get the same value. Add their sizes, places or other features."
        )
    first_sheet = table.sheets[0]
    schema = Schema(
        target=roles.target,
        ids=roles.ids,
        date=date_column(table, roles.date) if roles.date else None,
        coordinates=coordinate_columns(table, roles.coordinates),
        units=data.coordinate_units,
        reference_system=table.system,
        address=roles.address,
        text=roles.text,
        features=[column for _, column in sorted(features.values(), key=lambda each: each[0])],
        operands=operands,
        areas=[name for name in roles.areas if name in features and name not in operands],
        kinds=[name for name in roles.kinds if name in features],
        separator=first_sheet.separator,
        decimal=data.decimal or first_sheet.decimal,
    )
    ignored = [name for name in table.names if name not in schema.sources]
    return schema.model_copy(update={"ignored": ignored}), set_aside


def infer_column(table: Table, name: str, rows: np.ndarray | None = None) -> Column:
    cells = _sample(table, name, rows)
    if pd.api.types.is_bool_dtype(cells.dtype):
        return Column(name=name, kind="yes_no")
    if holds_dates(cells):
        return date_column(table, [name])
    scan = scan_numbers(cells)
    spelling = _format_of(scan, name)
    values = scan.values(spelling, "point")
    answers = {category_key(word) for word in _words_in(scan)}
    if answers and answers <= set(YES_NO) and set(values[np.isfinite(values)]) <= {0, 1}:
        return Column(name=name, kind="yes_no")
    if not np.isfinite(values).any() or _has_leading_zeros(cells):
        return Column(name=name, kind="category")
    # Words beside the numbers are passed over only where most cells have none: "Zone 3" is a name.
    if 0.5 <= _readable_share(scan, spelling) < 1:
        loose = spelling.model_copy(update={"is_loose": True})
        loosely = scan_numbers(cells, is_loose=True)
        if _readable_share(loosely, loose) > _readable_share(scan, spelling):
            scan, spelling = loosely, loose
    if _is_numeric(scan, spelling):
        return Column(name=name, kind="number", format=spelling)
    return Column(name=name, kind="category")


def declared_number(table: Table, name: str, rows: np.ndarray) -> Column:
    """A column under data.numbers, whose odd cells in a later file are read too."""
    spelling = _format_of(scan_numbers(_sample(table, name, rows), is_loose=True), name)
    return Column(name=name, kind="number", format=spelling.model_copy(update={"is_loose": True}))


def number_column(table: Table, name: str, is_money: bool = False) -> Column:
    scan = scan_numbers(cells := _sample(table, name))
    # The same words before every amount are a label or a currency. Different ones may matter.
    labels = {re.split(r"\d", word)[0] for word in scan.words if re.search(r"\d", word)}
    is_loose = len(labels) == 1 and _readable_share(scan, scan.usual_format(is_money)) < 0.5
    spelling = (scan_numbers(cells, is_loose) if is_loose else scan).usual_format(is_money)
    return Column(
        name=name, kind="number", format=spelling.model_copy(update={"is_loose": is_loose})
    )


def date_column(table: Table, names: Sequence[str]) -> Column:
    """Its order is that of the first file which shows one."""
    shown = (sheet.scan_dates(names).orders for sheet in table.sheets)
    order = next(
        (orders[0] for orders in shown if len(orders) == 1), table.sheets[0].spelling.date_order
    )
    made_of = list(names) if len(names) > 1 else []
    return Column(name=" + ".join(names), kind="date", date_order=order, made_of=made_of)


def coordinate_columns(table: Table, names: Sequence[str]) -> list[Column]:
    if len(names) != 1:
        return [number_column(table, name) for name in names]
    return [
        Column(name=f"{names[0]} (north)", kind="number", made_of=list(names), axis=0),
        Column(name=f"{names[0]} (east)", kind="number", made_of=list(names), axis=1),
    ]


def counts_rows(values: np.ndarray) -> bool:
    """Whether numbers are distinct, whole and about consecutive, as a row counter's are."""
    if len(values) < 3 or not np.isfinite(values).all() or (values % 1).any():
        return False
    return len(np.unique(values)) == len(values) and np.ptp(values) < 2 * len(values)


def holds_dates(cells: pd.Series, bare_numbers: bool = False) -> bool:
    cells = cells.dropna()
    cells = cells[cells != ""] if isinstance(cells.dtype, pd.StringDtype) else cells
    cells = cells.iloc[:: len(cells) // 200 + 1]
    # Only one in 27 numbers of seven digits is a day of the Republic of China's calendar.
    texts = distinct_cells(cells)[1]
    bare_numbers |= len(texts) >= ENOUGH_DATES and all(len(text) == 7 for text in texts)
    scan = scan_dates(cells, bare_numbers)
    written = np.array([not is_placeholder(word) and word != "0" for word in scan.words])
    # 20140502 could as well be a code or an amount, so digits alone must nearly all be dates.
    needed = 0.98 if all(word.isdecimal() for word in scan.words[scan.is_date]) else 0.8
    dates = scan.is_date[scan.places].sum()
    return bool(dates and dates >= needed * written[scan.places].sum())


def _sample(table: Table, name: str, rows: np.ndarray | None = None) -> pd.Series:
    rows = np.arange(len(table)) if rows is None else rows
    return table.cells(name).iloc[rows[:: len(rows) // SAMPLE_ROWS + 1]]


def _format_of(scan: NumberCells, name: str) -> NumberFormat:
    """A heading such as total_sqft gives the unit of the bare numbers among "30 acres"."""
    spelling = scan.usual_format()
    named_units = [word for word in sorted(words_of(name)) if len(word) > 2 and word in AREAS]
    is_named = named_units and not spelling.unit and (scan.suffix != "").any()
    is_count = len(np.unique(scan.point[np.isfinite(scan.point)])) <= FEW_VALUES
    unit = named_units[0] if is_named else spelling.unit
    return spelling.model_copy(update={"unit": unit, "is_count": is_count})


def _words_in(scan: NumberCells) -> set[str]:
    return {word for word in scan.words[scan.words != ""] if not is_placeholder(word)}


def _strays(scan: NumberCells, spelling: NumberFormat) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct cell, how many rows hold it as a number; and how many as anything else."""
    counts, words = np.bincount(scan.places, minlength=len(scan.words)), _words_in(scan)
    is_read = np.isfinite(scan.values(spelling, "point"))
    is_stray = np.array([word in words for word in scan.words], dtype=bool)
    return counts * is_read, counts * (is_stray | (np.isfinite(scan.point) & ~is_read))


def _readable_share(scan: NumberCells, spelling: NumberFormat) -> float:
    read, stray = map(np.sum, _strays(scan, spelling))
    return float(read / max(read + stray, 1))


def _is_numeric(scan: NumberCells, spelling: NumberFormat) -> bool:
    (read, stray), words = _strays(scan, spelling), _words_in(scan)
    share, n_strays = _readable_share(scan, spelling), int(np.count_nonzero(stray))
    # Lot numbers such as 174-1 make all the numbers beside them codes.
    if stray[scan.pair != ""].sum() > max(0.005 * len(scan.places), 1):
        return False
    only_words = n_strays == len(words) and not any(re.search(r"\d", word) for word in words)
    if len(np.unique(scan.point[read > 0])) > FEW_VALUES:
        return share >= 0.9 or (only_words and n_strays <= 5)
    # Among few values, "2A" or "3 ROOM" beside "EXECUTIVE" mean that all of them are categories.
    return share >= 0.99 or (only_words and not spelling.unit and n_strays <= 2 and share >= 0.6)


def _has_leading_zeros(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.StringDtype) and cells.str.fullmatch(r"0\d{2,}").any()


def _why_useless(column: Column, values: pd.Series, n_distinct: int, declared: bool) -> str | None:
    filled = values.count()
    if not filled:
        return "empty"
    if n_distinct == 1 and filled == len(values):
        return "constant"
    if (
        column.kind == "category"
        and not declared
        and n_distinct > max(FREE_TEXT_SHARE * filled, 20)
    ):
        return "free text"
    if column.kind == "number" and was_unnamed(column.name) and counts_rows(values.to_numpy()):
        return "row counter"
    return None
