"""One file's cells, read as numbers or dates by the spelling that each column shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.frames import FEW_ROWS, float_columns
from homeworth.params.sections import DecimalMark, Spelling
from homeworth.tables.dates import (
    ORDERS,
    DateCells,
    DateOrder,
    as_datetimes,
    join_date_parts,
    scan_dates,
)
from homeworth.tables.numbers import LARGEST, YES_NO, NumberCells, NumberFormat, scan_numbers
from homeworth.tables.shapes import Shapes
from homeworth.tables.text import (
    MISSING_WORDS,
    category_key,
    cell_text,
    distinct_cells,
    unused_name,
)

# Enough rows to show a file's decimal mark.
SAMPLE_ROWS = 2_000

if TYPE_CHECKING:
    from homeworth.tables.table import Table


class Values(NamedTuple):
    """A column as floats, and which of its missing values are cells that could not be read."""

    floats: np.ndarray
    unreadable: np.ndarray


class Origin(NamedTuple):
    """Where a joined column came from: for each row, its position there, or -1."""

    sheet: "Sheet | Table"
    column: str
    rows: np.ndarray
    # What other rows add to each of these numbers.
    added: np.ndarray | float = 0.0

    def taken(self, values: Values) -> Values:
        floats, unreadable = np.append(values.floats, np.nan), np.append(values.unreadable, False)
        return Values(floats[self.rows] + self.added, unreadable[self.rows])


@dataclass
class Sheet:
    name: str
    cells: pd.DataFrame
    # Each row's line in the file, counted from 1.
    lines: np.ndarray
    spelling: Spelling = field(default_factory=Spelling)
    # A workbook has neither. A frame counts as comma-separated, as Python writes decimal points.
    separator: str | None = None
    encoding: str | None = None
    has_header: bool = True
    # That of the training file, if this one is saved like it.
    usual_decimal: DecimalMark | None = None
    # Lines below the header that hold no home, by kind.
    skipped: dict[str, int] = field(default_factory=dict)
    shapes: Shapes | None = None
    # A joined column is read in its own file, which may be spelled unlike this one.
    origins: dict[str, Origin] = field(default_factory=dict)

    def joined(self, other: "Sheet", columns: Sequence[str], rows: np.ndarray) -> "Sheet":
        """With these columns of `other`, from its `rows`; a row of -1 gives blanks."""
        cells = other.cells[list(columns)]
        # Whole numbers would otherwise turn into floats, where a cell is missing.
        cells = cells.astype(dict.fromkeys(cells.select_dtypes("integer"), "Int64"))
        cells = cells.astype(dict.fromkeys(cells.select_dtypes("bool"), "boolean"))
        cells = cells.reindex(rows).set_axis(self.cells.index)
        cells = cells.fillna(dict.fromkeys(cells.select_dtypes(["string", "object"]), ""))
        origins = self.origins | {name: Origin(other, name, rows) for name in columns}
        cells = pd.concat([self.cells, cells], axis=1)
        return replace(self, cells=cells, origins=origins, shapes=self.shapes or other.shapes)

    def with_shapes(self, shapes: Shapes) -> "Sheet":
        """With their middles as two columns, in place of any that it had for them."""
        cells = self.cells.drop(columns=self.shapes.columns if self.shapes else [])
        place = {
            unused_name(name, cells.columns): values for name, values in shapes.place().items()
        }
        return replace(
            self, cells=cells.assign(**place), shapes=replace(shapes, columns=list(place))
        )

    def brought_to(self, system: str | None) -> "Sheet":
        return self.with_shapes(self.shapes.brought_to(system)) if self.shapes and system else self

    def renamed(self, names: dict[str, str]) -> "Sheet":
        if all(old == new for old, new in names.items()):
            return self
        origins = {names.get(name, name): origin for name, origin in self.origins.items()}
        return replace(self, cells=self.cells.rename(columns=names), origins=origins)

    def numbers(self, column: str, spelling: NumberFormat) -> Values:
        if origin := self.origins.get(column):
            return origin.taken(origin.sheet.numbers(origin.column, spelling))
        cells = scan_numbers(self.cells[column], spelling.is_loose)
        decimal = self._decimal_of(column, cells, spelling) if cells.two_way.any() else "point"
        floats = cells.values(spelling, decimal)
        unreadable = np.isnan(floats) & (np.isfinite(cells.point) | (cells.words != ""))
        return Values(floats[cells.places], unreadable[cells.places])

    def typed_numbers(self) -> dict[str, np.ndarray]:
        """The columns that hold numbers already, all at once, where that is quicker."""
        if len(self.cells) > FEW_ROWS:
            return {}
        cells = self.cells.drop(columns=list(self.origins)).select_dtypes([np.float64, np.int64])
        fit = ~(np.abs(cells.to_numpy(float)) > LARGEST).any(axis=0)
        return float_columns(cells, cells.columns[fit].tolist())

    def yes_no(self, column: str) -> Values:
        places, texts = distinct_cells(self.cells[column])
        keys = [*map(category_key, texts), ""]
        answers = {**YES_NO, "1": 1.0, "0": 0.0}
        floats = np.array([answers.get(key, np.nan) for key in keys])
        unreadable = np.isnan(floats) & [key not in MISSING_WORDS for key in keys]
        return Values(floats[places], unreadable[places])

    def scan_dates(self, columns: Sequence[str]) -> DateCells:
        parts = [self.cells[name] for name in columns]
        return scan_dates(join_date_parts(*parts) if parts[1:] else parts[0], bare_numbers=True)

    def dates(self, columns: Sequence[str], usual: DateOrder | None) -> Values:
        """`usual` decides only where neither the column nor the user does."""
        if not columns[1:] and (origin := self.origins.get(columns[0])):
            return origin.taken(origin.sheet.dates([origin.column], usual))
        cells = self.scan_dates(columns)
        self._refuse_swapped_dates(columns[0], cells)
        order = self.date_order(columns[0], cells, usual)
        days = cells.days[order] if order else np.fmax.reduce(list(cells.days.values()))
        return Values(days[cells.places], (np.isnan(days) & (cells.words != ""))[cells.places])

    def date_order(
        self, column: str, cells: DateCells, usual: DateOrder | None
    ) -> DateOrder | None:
        """None where the order makes no difference."""
        possible = cells.orders or list(ORDERS)
        if len(possible) == 1:
            return possible[0]
        if not cells.differ(possible).any():
            return None
        hints = (self.spelling.date_order, usual if cells.orders else None)
        if hinted := [order for order in hints if order in possible]:
            return hinted[0]
        example = cells.words[cells.differ(possible)][0]
        # With slashes, the year hardly ever comes first.
        likely = [order for order in possible if order != "ymd" or "/" not in example]
        if not cells.differ(likely).any():
            return likely[0]
        raise HomeworthError(
            f'{self.name}: dates such as "{example}" in "{column}" can be read in more than one '
            "order. Say what comes first with --day-first, --no-day-first (the month) or "
            "--year-first, or with data.day_first or data.year_first in params.yaml."
        )

    @cached_property
    def decimal(self) -> DecimalMark | None:
        """The decimal mark that the file's columns of numbers agree on."""
        own = self.cells.head(SAMPLE_ROWS).drop(columns=list(self.origins))
        sample = own.select_dtypes(exclude=["number", "bool", "datetime"])
        scans = [scan_numbers(cells) for _, cells in sample.items()]
        marks = {scan.decimal for scan in scans if np.isfinite(scan.point).mean() >= 0.5}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    def _decimal_of(self, column: str, cells: NumberCells, spelling: NumberFormat) -> DecimalMark:
        if mark := cells.decimal or self.spelling.decimal:
            return mark
        # Programs that write decimal commas do not separate cells with commas.
        mark = self.decimal or self.usual_decimal or ("point" if self.separator == "," else None)
        # Money may be spelled unlike the rest of a file, and 469.000 is seldom meant as 469.
        as_decimals = (cells.point < cells.comma).any() == (mark == "point")
        if mark and not (spelling.is_money and as_decimals and not cells.has_multipliers):
            return mark
        # What follows such a price is a currency, and an amount does not have three decimals.
        if (
            spelling.is_money
            and (cells.suffix[cells.two_way] != "").all()
            and not cells.has_multipliers
        ):
            return "comma" if (cells.point < cells.comma).any() else "point"
        example = self.cells[column].to_numpy()[cells.two_way[cells.places]][0]
        raise HomeworthError(
            f'{self.name}: "{example}" in "{column}" could hold a decimal or a thousands mark. '
            "Name the decimal mark (point or comma) with --decimal, or data.decimal in params.yaml."
        )

    def _refuse_swapped_dates(self, column: str, cells: DateCells) -> None:
        """A spreadsheet in another locale swaps the dates that it can, and leaves the rest text."""
        is_typed = np.isfinite(list(cells.days.values())).all(axis=0) & ~cells.differ(list(ORDERS))
        left_as_text = cells.is_date & ~is_typed
        if min(is_typed.sum(), left_as_text.sum()) < 20 or cells.differ(["dmy", "mdy"]).any():
            return
        if pd.DatetimeIndex(as_datetimes(cells.days["dmy"][is_typed])).day.max() <= 12:
            raise HomeworthError(
                f'{self.name}: "{column}" mixes dates such as "{cells.words[is_typed][0]}" with '
                f'text such as "{cells.words[left_as_text][0]}", as when a spreadsheet has swapped '
                "days and months. Export the file again with one kind of date."
            )


def typed_column(cells: Sequence[Any]) -> pd.Series:
    """A column of Python values as text, but for fractions, which text could make ambiguous."""
    values = [
        float(cell)
        if isinstance(cell, float | Decimal) and _needs_its_type(cell)
        else cell_text(cell).strip()
        for cell in cells
    ]
    return pd.Series(
        values, dtype=object if any(isinstance(each, float) for each in values) else "str"
    )


def _needs_its_type(number: float | Decimal) -> bool:
    return "." in (text := cell_text(number)) or "e" in text
