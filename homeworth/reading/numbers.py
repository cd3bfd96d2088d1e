"""Numbers as people write them: money, thousands marks, decimal commas, units and ranges."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homeworth.params.sections import DecimalMark
from homeworth.reading.text import MISSING_WORDS, cell_text, normalise

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_TWO_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_MONEY = re.compile(
    r"[a-z]{0,2}\$|[€£¥₹₽₩₺₪฿₫₱₦]|(?<![^\W\d])"
    r"(?:usd|eur|gbp|pln|chf|cad|aud|nzd|sgd|inr|brl|cny|rmb|jpy|sek|nok|dkk|czk|huf|zar|aed|mxn"
    r"|zł|zl|kč|kr|rs|rp|rm)(?![^\W\d])\.?"
)
_DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|[.,]\d+)"
_CELL = re.compile(
    rf"(?P<sign>[-+−(]?) ?(?P<first>{_DIGITS})(?P<power>e[-+]?\d{{1,3}})?"
    rf"(?: ?(?:-|–|to) ?(?P<second>{_DIGITS}))?(?:[.,]-|(?P<minus_last>-))?\)? ?"
    r"(?P<unit>(?:(?:[^\W\d]|[%°/])\D{0,14}?(?:(?<=m)[23]|(?<=ft)2)?)?)"
)
_GROUPED = re.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}|\d*")
_MULTIPLES = {"k": 1e3, "m": 1e6, "mn": 1e6, "mln": 1e6, "million": 1e6}
_PLACEHOLDER = re.compile(r"[\W_]*|none|unknown|missing|[-+]?inf(inity)?|#\w+[!?]|#div/0!")
# Squares of larger values overflow the 32-bit floats that models work in.
LARGEST = 1e18
YES_NO = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}


class Reading(NamedTuple):
    """One cell, read with each decimal mark. The two differ only for the likes of `1,234`."""

    point: float
    comma: float
    unit: str = ""
    mark: str = ""


_UNREADABLE = Reading(np.nan, np.nan)


@dataclass(frozen=True)
class NumberCells:
    """A column's distinct cells, each read as a number; `places` maps rows to them."""

    places: np.ndarray
    by_point: np.ndarray
    by_comma: np.ndarray
    units: np.ndarray
    marks: np.ndarray
    # The text of each cell that is neither missing nor a number, and otherwise "".
    words: np.ndarray

    @cached_property
    def decimal(self) -> DecimalMark | None:
        """The decimal mark that the column itself shows."""
        points, commas = (self.marks == ".").sum(), (self.marks == ",").sum()
        return None if points == commas else "point" if points > commas else "comma"

    @cached_property
    def two_way(self) -> np.ndarray:
        return np.isfinite(self.by_point) & (self.by_point != self.by_comma)


def scan_numbers(cells: pd.Series) -> NumberCells:
    if pd.api.types.is_numeric_dtype(cells.dtype):
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        blank = np.full(len(values), "", dtype=object)
        words = blank.copy()
        words[np.abs(values) > LARGEST] = "inf"
        values = np.where(words == "", values, np.nan)
        return NumberCells(np.arange(len(values)), values, values, blank, blank, words)
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = pd.Series([cell_text(cell) for cell in cells], dtype="str")
    encoded = _as_arrow(cells).dictionary_encode()
    return _scan_distinct(encoded.indices.to_numpy(), encoded.dictionary)


def _as_arrow(cells: pd.Series) -> pa.Array:
    texts = pa.array(cells.array, pa.large_string())
    return (texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts).fill_null("")


def _scan_distinct(places: np.ndarray, texts: pa.Array) -> NumberCells:
    def matches(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)

    plain = matches(_PLAIN) & ~matches(_TWO_WAY)
    by_point = np.full(len(texts), np.nan)
    by_point[plain] = texts.filter(plain).cast(pa.float64()).to_numpy()
    by_comma = by_point.copy()
    units, marks, words = (np.full(len(texts), "", dtype=object) for _ in range(3))
    marks[plain & matches(r"\.")] = "."
    others = np.flatnonzero(~(np.abs(by_point) <= LARGEST))
    for place, text in zip(others, texts.take(others).to_pylist(), strict=True):
        normalised = normalise(text)
        reading = read_number(normalised)
        by_point[place], by_comma[place], units[place], marks[place] = reading
        if reading is _UNREADABLE and normalised not in MISSING_WORDS:
            words[place] = normalised
    return NumberCells(places, by_point, by_comma, units, marks, words)


def read_number(normalised: str) -> Reading:
    bare, is_money = _MONEY.subn("", normalised)
    # Accountants write a zero amount as a dash.
    cell = _CELL.fullmatch("0" if is_money and bare.strip() == "-" else bare.strip())
    if not cell:
        return _UNREADABLE
    # A range such as "2100 - 2850" stands for its middle.
    ends = [
        _read_digits(digits, is_money > 0) for digits in cell.group("first", "second") if digits
    ]
    negative = cell["sign"] in ("-", "−", "(") or cell["minus_last"]
    factor = float(f"{'-' if negative else ''}1{cell['power'] or ''}")
    unit = cell["unit"].replace(" ", "").replace(".", "")
    if unit == "k" or (is_money and unit in _MULTIPLES):
        factor, unit = factor * _MULTIPLES[unit], ""
    point = factor * sum(end.point for end in ends) / len(ends)
    comma = factor * sum(end.comma for end in ends) / len(ends)
    return Reading(point, comma, unit, ends[0].mark) if abs(point) <= LARGEST else _UNREADABLE


def _read_digits(digits: str, is_money: bool) -> Reading:
    spaced = re.sub(r"[ '’]", "", digits)
    point, comma = _with_point(spaced), _with_point(spaced.translate({44: ".", 46: ","}))
    if "." not in spaced and "," not in spaced:
        return Reading(point, point)
    if re.match(_TWO_WAY, spaced):
        # Money does not have three decimals.
        return Reading(max(point, comma), max(point, comma)) if is_money else Reading(point, comma)
    if np.isnan(comma) or (not np.isnan(point) and point < comma):
        return Reading(point, point, mark="" if np.isnan(point) else ".")
    return Reading(comma, comma, mark=",")


def _with_point(digits: str) -> float:
    whole, _, fraction = digits.partition(".")
    if not _GROUPED.fullmatch(whole) or (fraction and not fraction.isdecimal()):
        return np.nan
    return float(digits.replace(",", ""))


def is_placeholder(word: str) -> bool:
    """Whether a word stands for no value, as `?` and `-` do, rather than for a category."""
    return bool(_PLACEHOLDER.fullmatch(word))
