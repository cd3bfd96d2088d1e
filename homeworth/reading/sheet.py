"""One file's cells, read as numbers, dates or categories by the spelling that the file shows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.params.sections import DecimalMark, Spelling
from homeworth.reading.dates import scan_dates
from homeworth.reading.numbers import YES_NO, NumberCells, scan_numbers
from homeworth.reading.text import MISSING_WORDS, category_key, distinct_cells

SAMPLE_ROWS = 2_000


class Values(NamedTuple):
    """A column as floats, and which of its missing values are cells that could not be read."""

    floats: np.ndarray
    unreadable: np.ndarray


@dataclass
class Sheet:
    name: str
    cells: pd.DataFrame
    spelling: Spelling = field(default_factory=Spelling)
    separator: str = ","
    usual_decimal: DecimalMark | None = None
    # Lines below the header that hold no home, by kind.
    skipped: dict[str, int] = field(default_factory=dict)

    def numbers(self, column: str, unit: str = "") -> Values:
        """A cell in another unit than `unit` is unreadable: 30 acres is not 30 square feet."""
        cells = scan_numbers(self.cells[column])
        by_comma = cells.two_way.any() and self._decimal_of(column, cells) == "comma"
        floats = cells.by_comma if by_comma else cells.by_point
        foreign = (cells.units != "") & (cells.units != unit)
        floats = np.where(foreign, np.nan, floats)
        return Values(floats[cells.places], (foreign | (cells.words != ""))[cells.places])

    def yes_no(self, column: str) -> Values:
        places, texts = distinct_cells(self.cells[column])
        keys = [*map(category_key, texts), ""]
        answers = {**YES_NO, "1": 1.0, "0": 0.0}
        floats = np.array([answers.get(key, np.nan) for key in keys])
        unreadable = np.isnan(floats) & [key not in MISSING_WORDS for key in keys]
        return Values(floats[places], unreadable[places])

    def dates(self, column: str, day_first: bool | None) -> Values:
        """`day_first` decides only where neither the column nor the user does."""
        cells = scan_dates(self.cells[column], bare_numbers=True)
        days = np.fmax(cells.by_day, cells.by_month)
        shown = next(iter(cells.orders_shown)) if len(cells.orders_shown) == 1 else None
        if cells.two_way.any():
            unshown = None if cells.orders_shown else day_first
            order = next(
                (o for o in (shown, self.spelling.day_first, unshown) if o is not None), None
            )
            if order is None:
                raise HomeworthError(
                    f'{self.name}: dates such as "{cells.words[cells.two_way][0]}" in "{column}" '
                    "could have the day or the month first. Say which with data.day_first in "
                    "params.yaml, or with --day-first or --no-day-first."
                )
            days = cells.by_day if order else cells.by_month
        return Values(days[cells.places], (np.isnan(days) & (cells.words != ""))[cells.places])

    @cached_property
    def decimal(self) -> DecimalMark | None:
        """The decimal mark that the file's columns of numbers agree on."""
        sample = self.cells.head(SAMPLE_ROWS).select_dtypes(exclude=["number", "bool", "datetime"])
        scans = [scan_numbers(cells) for _, cells in sample.items()]
        marks = {scan.decimal for scan in scans if np.isfinite(scan.by_point).mean() >= 0.5}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    def _decimal_of(self, column: str, cells: NumberCells) -> str:
        if mark := cells.decimal or self.spelling.decimal or self.decimal or self.usual_decimal:
            return mark
        # Programs that write decimal commas do not separate cells with commas.
        if self.separator == ",":
            return "point"
        example = self.cells[column].to_numpy()[cells.two_way[cells.places]][0]
        raise HomeworthError(
            f'{self.name}: "{example}" in "{column}" could hold a decimal or a thousands mark. '
            "Name the decimal mark (point or comma) with data.decimal in params.yaml, or --decimal."
        )
