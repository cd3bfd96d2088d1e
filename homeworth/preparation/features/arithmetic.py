"""Working out a parsed formula on columns."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.params.expressions import ColumnName, Operation, Term
from homeworth.sales.categories import Categories
from homeworth.tables.dates import as_datetimes
from homeworth.tables.numbers import LARGEST, YES_NO
from homeworth.tables.text import category_key, cell_text

# A day's start must not be rounded into the month before.
_NUDGE = 1e-6


def calendar_years(days: np.ndarray) -> np.ndarray:
    """A date as a formula has it: the year, plus the share of it that has passed."""
    dates = pd.DatetimeIndex(as_datetimes(np.floor(days + _NUDGE)))
    return np.asarray(
        dates.year + (dates.day_of_year - 1) / (365 + dates.is_leap_year), dtype=float
    )


def _month(years: np.ndarray) -> np.ndarray:
    is_leap = np.floor(years) % 4 == 0
    day = years % 1 * (365 + is_leap) + _NUDGE
    starts = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])
    return np.searchsorted(starts, day - (is_leap & (day >= starts[2])))


_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "//": np.floor_divide},
    **{"%": np.mod, "**": np.power, "negative": np.negative, "positive": np.positive},
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"==": np.equal, "!=": np.not_equal, "not": np.logical_not},
    **{"abs": np.abs, "exp": np.exp, "floor": np.floor, "log": np.log, "log1p": np.log1p},
    **{"round": np.round, "sqrt": np.sqrt, "year": np.floor, "month": _month, "clip": np.clip},
    "log10": np.log10,
    "and": lambda *terms: reduce(np.logical_and, terms),
    "or": lambda *terms: reduce(np.logical_or, terms),
    "min": lambda *terms: reduce(np.minimum, terms),
    "max": lambda *terms: reduce(np.maximum, terms),
}


def work_out(term: Term, columns: Mapping[str, Any]) -> np.ndarray:
    """True is 1 and false is 0. What has no finite result, or rests on a blank, is NaN."""
    with np.errstate(all="ignore"):
        values = _numbers(term, columns)
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def compared_categories(term: Term, columns: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each column of categories in a formula, with a value that it is compared to."""
    if not isinstance(term, Operation):
        return []
    for one, other in (term.terms, term.terms[::-1]) if term.name in ("==", "!=") else ():
        is_category = isinstance(one, ColumnName) and isinstance(columns[one.name], pd.Categorical)
        if is_category and isinstance(one, ColumnName) and isinstance(other, str | float):
            return [(one.name, cell_text(other))]
    return [pair for each in term.terms for pair in compared_categories(each, columns)]


def _numbers(term: Term, columns: Mapping[str, Any]) -> np.ndarray:
    if isinstance(term, ColumnName):
        if isinstance(columns[term.name], pd.Categorical):
            raise HomeworthError(
                f'"{term.name}" holds categories, not numbers. Compare it to one with == or in.'
            )
        return columns[term.name]
    if isinstance(term, str):
        if category_key(term) not in YES_NO:
            raise HomeworthError(
                f'"{term}" is text, which only a column of categories can equal. A column\'s name '
                "goes in backticks, and a date is a number of years, such as 2020.5."
            )
        return np.asarray(YES_NO[category_key(term)])
    if isinstance(term, float):
        return np.asarray(term)
    if not any(isinstance(each, Operation) for each in term.terms):
        for name, value in compared_categories(term, columns):
            is_equal = Categories(names=[value]).codes(columns[name]) == 0
            return np.where(columns[name].isna(), np.nan, is_equal == (term.name == "=="))
    terms = [_numbers(each, columns) for each in term.terms]
    if term.name == "where":
        return np.where(np.isnan(terms[0]), np.nan, np.where(*terms))
    is_blank = reduce(np.logical_or, map(np.isnan, terms))
    return np.where(is_blank, np.nan, _OPERATIONS[term.name](*terms))
