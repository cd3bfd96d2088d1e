"""Dates in their usual spellings."""

import datetime
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.reading.text import MISSING_WORDS, distinct_cells, normalise

DAYS_PER_YEAR = 365.25
_EPOCH = datetime.date(1970, 1, 1)
_EXCEL_EPOCH = (datetime.date(1899, 12, 30) - _EPOCH).days
_TIME = re.compile(r"(?:t|,? )\d{1,2}:\d\d.*$|(?<=\d{8})t\d{4,6}z?$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_PARTS = re.compile(r"\d+|[^\W\d_]+")
_FILLERS = {"st", "nd", "rd", "th", "of", "年", "月", "日", "년", "월", "일"}
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}


@dataclass(frozen=True)
class DateCells:
    """A column's distinct cells as days since 1970, read both ways; `places` maps rows to them."""

    places: np.ndarray
    by_day: np.ndarray
    by_month: np.ndarray
    words: np.ndarray

    @cached_property
    def orders_shown(self) -> set[bool]:
        """True if some cell reads only day first, False if some reads only month first."""
        day, month = np.isfinite(self.by_day), np.isfinite(self.by_month)
        shown = {True: day & ~month, False: month & ~day}
        return {order for order, cells in shown.items() if cells.any()}

    @cached_property
    def two_way(self) -> np.ndarray:
        return np.abs(self.by_day - self.by_month) > 0


def scan_dates(cells: pd.Series, bare_numbers: bool) -> DateCells:
    """With `bare_numbers`, a year alone and a spreadsheet's day count are dates too."""
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        cells = cells.dt.tz_localize(None)
    if pd.api.types.is_datetime64_dtype(cells.dtype):
        cells = cells.dt.normalize()
    places, texts = distinct_cells(cells)
    normalised = [_TIME.sub("", normalise(text)) for text in [*texts, ""]]
    readings = {text: _read_date(text, bare_numbers) for text in set(normalised)}
    by_day, by_month = np.array([readings[text] for text in normalised]).T
    words = np.array(["" if text in MISSING_WORDS else text for text in normalised], dtype=object)
    return DateCells(places, by_day, by_month, words)


def read_day(text: object, setting: str) -> float:
    """A date that the user gave in a setting."""
    cells = scan_dates(pd.Series([text]), bare_numbers=False)
    day = np.fmax(cells.by_day, cells.by_month)[0]
    if np.isnan(day) or cells.two_way.any():
        raise HomeworthError(f'{setting} must be a date such as 2025-01-31; got "{text}".')
    return float(day)


def as_datetimes(days: np.ndarray) -> np.ndarray:
    return np.asarray(days * 86400).astype("datetime64[s]")


def as_days(datetimes: pd.Series) -> np.ndarray:
    return (datetimes.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def as_years(days: np.ndarray) -> np.ndarray:
    return 1970 + days / DAYS_PER_YEAR


def day_text(day: float) -> str:
    return (_EPOCH + datetime.timedelta(days=int(day))).isoformat()


def _read_date(text: str, bare_numbers: bool) -> tuple[float, float]:
    if bare_numbers and re.fullmatch(r"\d{4,6}([.,]\d+)?", text):
        day = _from_number(int(re.split("[.,]", text)[0]))
        return day, day
    if compact := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?", text):
        text = "-".join(compact.groups())
    parts = [part for part in _PARTS.findall(_WEEKDAY.sub("", text)) if part not in _FILLERS]
    match [int(part) if part.isdecimal() and len(part) < 5 else part for part in parts]:
        case [int(first), int(second), int(year)] if len(parts[0]) < 3 and len(parts[2]) in (2, 4):
            return _day(year, second, first), _day(year, first, second)
        case [int(year), "q", int(quarter)] | ["q", int(quarter), int(year)]:
            one_way = _day(year, 3 * quarter - 2, 1)
        case [int(year), month, int(day)] if len(parts[0]) == 4:
            one_way = _day(year, month, day)
        case [int(day), str(month), int(year)] | [str(month), int(day), int(year)] if (
            month in _MONTHS
        ):
            one_way = _day(year, month, day)
        case [int(year), month] if year > 1800 and not re.fullmatch(r"[\d.,]+", text):
            one_way = _day(year, month, 1)
        case [month, int(year)] if year > 1800 and not re.fullmatch(r"[\d.,]+", text):
            one_way = _day(year, month, 1)
        case [str(month), int(year)] if bare_numbers:
            one_way = _day(year, month, 1)
        case _:
            one_way = np.nan
    return one_way, one_way


def _from_number(number: int) -> float:
    if number < 10_000:
        return _day(number, 1, 1) if number > 1800 else np.nan
    return float(number + _EXCEL_EPOCH) if number < 100_000 else _day(*divmod(number, 100), 1)


def _day(year: int, month: int | str, day: int) -> float:
    if year < 100:
        # POSIX's fixed pivot, so that no result depends on the clock.
        year += 2000 if year < 69 else 1900
    try:
        date = datetime.date(year, _MONTHS[month] if isinstance(month, str) else month, day)
    except (KeyError, ValueError):
        return np.nan
    return float((date - _EPOCH).days) if 1700 <= year <= 2200 else np.nan
