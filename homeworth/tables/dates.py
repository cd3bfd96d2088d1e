"""Dates in their usual spellings. The whole column decides the order of day, month and year."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.tables.text import MISSING_WORDS, distinct_cells, normalise

DateOrder = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
DAYS_PER_YEAR = 365.25
_EPOCH = datetime.date(1970, 1, 1)
_EXCEL_EPOCH = (datetime.date(1899, 12, 30) - _EPOCH).days
_TIME = re.compile(r"(?:t|,? )\d{1,2}:\d\d.*$|(?<=\d{8})t\d{4,6}z?$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_FIELDS = re.compile(r"\d+|[^\W\d_]+")
_FILLERS = {"st", "nd", "rd", "th", "of", "年", "月", "日", "년", "월", "일"}
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}
# Fewer distinct dates than this do not show which field moves as a day of the month does.
ENOUGH_DATES = 12


@dataclass(frozen=True)
class DateCells:
    """A column's distinct cells as days since 1970, in each order; `places` maps rows to them."""

    places: np.ndarray
    days: dict[DateOrder, np.ndarray]
    words: np.ndarray

    @cached_property
    def is_date(self) -> np.ndarray:
        return np.isfinite(np.fmax.reduce(list(self.days.values())))

    @cached_property
    def orders(self) -> list[DateOrder]:
        """The orders that the column could be in. With none, its cells contradict each other."""
        failures = {
            order: (self.is_date & np.isnan(days)).sum() for order, days in self.days.items()
        }
        # Four-digit years rule out "ymd", which says nothing of the other two.
        allowed = 0.05 * max(failures["dmy"], failures["mdy"])
        orders = [order for order in ORDERS if failures[order] <= allowed]
        if "ymd" in orders and self.differ(orders).sum() >= ENOUGH_DATES:
            other = next(order for order in orders if order != "ymd")
            as_year_first, as_year_last = (self._day_likeness(order) for order in ("ymd", other))
            if as_year_first != as_year_last:
                return ["ymd"] if as_year_first > as_year_last else orders[:-1]
        return orders

    def differ(self, orders: list[DateOrder]) -> np.ndarray:
        """The cells that are different days in different ones of these orders."""
        days = [self.days[order] for order in orders]
        return np.fmax.reduce(days) > np.fmin.reduce(days)

    def _day_likeness(self, order: DateOrder) -> int:
        """Days of the month take many values, or are all the first or the last. Years take few."""
        days = self.days[order][np.isfinite(self.days[order])]
        values = np.unique(pd.DatetimeIndex(as_datetimes(days)).day)
        if values[0] >= 28 or values[-1] == 1:
            return 31
        return len(values) if np.ptp(values) >= 20 else 0


def scan_dates(cells: pd.Series, bare_numbers: bool) -> DateCells:
    """With `bare_numbers`, the likes of 2021, 202103, Mar-21 and day counts are dates too."""
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        cells = cells.dt.tz_localize(None)
    if pd.api.types.is_datetime64_dtype(cells.dtype):
        cells = cells.dt.normalize()
    places, texts = distinct_cells(cells)
    texts = [_TIME.sub("", normalise(text)) for text in [*texts, ""]]
    readings = {text: _read_date(text, bare_numbers) for text in set(texts)}
    if bare_numbers:
        readings |= _decimal_years(readings)
    days = np.array([readings[text] for text in texts]).T
    words = np.array(["" if text in MISSING_WORDS else text for text in texts], dtype=object)
    return DateCells(places, dict(zip(ORDERS, days, strict=True)), words)


def join_date_parts(
    years: pd.Series, months: pd.Series, days: pd.Series | None = None
) -> pd.Series:
    """A year, a month and perhaps a day, each in a column of its own, as one column of text."""

    def texts(cells: pd.Series, width: int) -> pd.Series:
        places, distinct = distinct_cells(cells)
        plain = [re.sub(r"[.,]0+$", "", text.strip()) for text in distinct]
        # A year of two digits is written out, so that nothing takes it for a day.
        plain = [
            str(_full_year(int(text))) if width == 4 and text.isdecimal() else text
            for text in plain
        ]
        return pd.Series(pd.array([*plain, ""], dtype="str")[places])

    year, month = texts(years, 4), texts(months, 2)
    joined = year + "-" + month + ("" if days is None else "-" + texts(days, 2))
    return joined.where((year != "") | (month != ""), "")


def read_day(text: object, setting: str) -> float:
    """A date that the user gave in a setting."""
    cells = scan_dates(pd.Series([text]), bare_numbers=False)
    orders: list[DateOrder] = [order for order in cells.orders if order != "ymd"] or cells.orders
    if not cells.is_date[0] or cells.differ(orders)[0]:
        raise HomeworthError(f'{setting} must be a date such as 2025-01-31; got "{text}".')
    return float(cells.days[orders[0]][0])


def as_datetimes(days: np.ndarray) -> np.ndarray:
    return np.asarray(days * 86400).astype("datetime64[s]")


def as_days(datetimes: pd.Series) -> np.ndarray:
    return (datetimes.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def as_years(days: np.ndarray) -> np.ndarray:
    return 1970 + days / DAYS_PER_YEAR


def day_text(day: float) -> str:
    return (_EPOCH + datetime.timedelta(days=int(day))).isoformat()


def _read_date(text: str, bare_numbers: bool) -> tuple[float, float, float]:
    """The day in each of ORDERS."""
    if compact := re.fullmatch(r"((?:19|20|25)\d\d)(\d\d)(\d\d)(?:\.0)?", text):
        text = "-".join(compact.groups())
    elif bare_numbers and (dotted := re.fullmatch(r"(\d\d?)\.((?:19|20)\d\d)", text)):
        text = f"{dotted[2]}-{dotted[1]}"
    elif bare_numbers and re.fullmatch(r"\d{4,13}([.,]\d+)?", text):
        return (_from_digits(re.split("[.,]", text)[0]),) * 3
    fields = [each for each in _FIELDS.findall(_WEEKDAY.sub("", text)) if each not in _FILLERS]
    is_decimal = re.fullmatch(r"[\d.,]+", text)
    match [int(each) if each.isdecimal() and len(each) < 5 else each for each in fields]:
        case [int(first), int(second), int(last)] if len(fields[0]) < 3 and len(fields[2]) in (
            2,
            4,
        ):
            year_first = _day(first, second, last) if len(fields[0]) == 2 else np.nan
            return _day(last, second, first), _day(last, first, second), year_first
        case [int(year), "年第", int(quarter), _] | [int(year), int(quarter), "분기"]:
            day = _day(year, 3 * quarter - 2, 1)
        case [int(year), "q" | "k" | "kw" | "t", int(quarter)] | [
            "q" | "t",
            int(quarter),
            int(year),
        ]:
            day = _day(year, 3 * quarter - 2, 1)
        case [int(year), "m", int(month)]:
            day = _day(year, month, 1)
        case [int(year), month, int(day_of_month)] if len(fields[0]) >= 4 - bare_numbers:
            day = _day(year, month, day_of_month)
        case [int(day_of_month), str(month), int(year)] | [
            str(month),
            int(day_of_month),
            int(year),
        ]:
            day = _day(year, month, day_of_month)
        case [int(year), month] if year > 1800 and not is_decimal:
            day = _day(year, month, 1)
        case [month, int(year)] if year > 1800 and not is_decimal:
            day = _day(year, month, 1)
        case [str(month), int(year)] | [int(year), str(month)] if bare_numbers:
            day = _day(year, month, 1)
        case _:
            day = np.nan
    return day, day, day


def _decimal_years(texts: Iterable[str]) -> dict[str, tuple[float, float, float]]:
    """2013.583 is a share of a year. Where none is past 2013.12, they are months."""
    years = {text: re.fullmatch(r"((?:19|20)\d\d)[.,](\d+)", text) for text in texts}
    parts = {text: (int(each[1]), each[2]) for text, each in years.items() if each}
    are_months = all(0 < int(after) <= 12 for _, after in parts.values())
    days = {
        # A program that takes 2013.10 for a number drops its zero.
        text: _day(year, int(after.ljust(2, "0")), 1)
        if are_months
        else _day(year, 1, 1) + round(float(f".{after}") * 365)
        for text, (year, after) in parts.items()
    }
    return {text: (day, day, day) for text, day in days.items()}


def _from_digits(digits: str) -> float:
    """A year; a spreadsheet's day count; 202103; the Republic of China's 1081215; Unix time."""
    number = int(digits)
    match len(digits):
        case 4 if number > 1800:
            return _day(number, 1, 1)
        case 5:
            return float(number + _EXCEL_EPOCH)
        case 6:
            return _day(*divmod(number, 100), 1)
        case 7:
            return _day(1911 + number // 10_000, *divmod(number % 10_000, 100))
        case 9 | 10 | 12 | 13:
            day = number // (86_400 if len(digits) < 12 else 86_400_000)
            return float(day) if day < 130 * DAYS_PER_YEAR else np.nan
    return np.nan


def _full_year(year: int) -> int:
    if year < 100:
        # POSIX's fixed pivot, so that no result depends on the clock.
        return year + (2000 if year < 69 else 1900)
    # The calendars of the Republic of China and of Thailand.
    return year + 1911 if year < 200 else year - 543 if year > 2400 else year


def _day(year: int, month: int | str, day: int) -> float:
    try:
        date = datetime.date(
            _full_year(year), _MONTHS[month] if isinstance(month, str) else month, day
        )
    except (KeyError, ValueError):
        return np.nan
    return float((date - _EPOCH).days) if 1700 <= date.year <= 2200 else np.nan
