"""Numbers as people write them. A cell is only scanned here; its column decides what it means."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homeworth.archive import Stored
from homeworth.params.sections import DecimalMark
from homeworth.tables import units
from homeworth.tables.text import MISSING_WORDS, as_arrow, cell_text, normalise, tidy

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_TWO_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|[.,]\d+)"
_CELL = re.compile(
    r"(?:ca\.?|c\.|approx\.?|about|[~≈约約약])? ?"
    rf"(?P<sign>[-+−(]?) ?(?P<first>{_DIGITS})(?P<power>e[-+]?\d{{1,3}})?"
    rf"(?:(?P<link> ?(?:-|–|to) ?)(?P<second>{_DIGITS}))?(?:[.,][-–—]|(?P<minus_last>-))?\)? ?"
    r"(?P<suffix>(?:(?:[^\W\d]|[%°/])\D{0,14}?(?:(?<=[^\W\d])[23])?)?)"
)
# A bound or words before a number; or a plus after it, with any extra, as in 5+ and 48+16.
_BESIDE = re.compile(r"^(?:[<>≤≥]=? ?|(?:[^\W\d]{2,}[.:]? ){1,3})|(?<=\d) ?\+ ?(?:\d[\d.,]*)?")
# No number is written with more characters, and the patterns would be slow on a long cell.
_LONGEST = 80
# A sum such as 1億2000万.
_MYRIADS = re.compile(r"(\d+) ?[亿億억] ?([\d,]{1,5}) ?(?=[万萬만])")
_GROUPED = re.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}|\d*")
_PLACEHOLDER = re.compile(r"[\W_]*|none|unknown|missing|[-+]?inf(inity)?|#[\w/]+[!?]")
# Squares of larger values overflow the 32-bit floats that models work in.
LARGEST = 1e18
YES_NO = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
# Had this many numbers three decimals by chance, some would have had one or two.
ENOUGH_TWO_WAY = 30


class Reading(NamedTuple):
    """One cell, read with each decimal mark. The two differ only for the likes of `1,234`."""

    point: float
    comma: float
    # The decimal mark that the cell proves, if any.
    mark: str = ""
    suffix: str = ""
    currency: str = ""
    # For two numbers with a hyphen: "range" if they could be one, or else "code".
    pair: str = ""


_UNREADABLE = Reading(np.nan, np.nan)


class NumberFormat(Stored):
    """How a column spells its numbers."""

    unit: str = ""
    currency: str = ""
    is_money: bool = False
    # Whether `10-20` stands for its middle. In other columns it is a code, and no number.
    has_ranges: bool = True
    # Whether a bound or a word beside a number is passed over, as in `5+` and `before 1900`.
    is_loose: bool = False
    # Whether it counts something, so that any word after a number only names that thing.
    is_count: bool = False


@dataclass(frozen=True)
class NumberCells:
    """A column's distinct cells, with a `Reading` of each; `places` maps rows to them."""

    places: np.ndarray
    point: np.ndarray
    comma: np.ndarray
    mark: np.ndarray
    suffix: np.ndarray
    currency: np.ndarray
    pair: np.ndarray
    # The text of each cell that is neither missing nor a number, and otherwise "".
    words: np.ndarray

    @classmethod
    def plain(cls, places: np.ndarray, values: np.ndarray) -> Self:
        mark, suffix, currency, pair, words = np.full((5, len(values)), "", dtype=object)
        words[np.abs(values) > LARGEST] = "inf"
        values = np.where(words == "", values, np.nan)
        return cls(places, values, values.copy(), mark, suffix, currency, pair, words)

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows that hold each cell, where it is a number."""
        return np.bincount(self.places, minlength=len(self.words)) * np.isfinite(self.point)

    @cached_property
    def two_way(self) -> np.ndarray:
        return np.isfinite(self.point) & (self.point != self.comma)

    @cached_property
    def has_multipliers(self) -> bool:
        """Whether the cells that read in two ways are all the likes of 1.460M."""
        suffixes = set(self.suffix[self.two_way])
        return all(units.split_multiplier(each, is_money=True)[0] != 1 for each in suffixes)

    @cached_property
    def decimal(self) -> DecimalMark | None:
        """The decimal mark that the column itself shows."""
        points, commas = (self.mark == ".").sum(), (self.mark == ",").sum()
        if points != commas:
            return "point" if points > commas else "comma"
        if points or self.two_way.sum() < (1 if self.has_multipliers else ENOUGH_TWO_WAY):
            return None
        # 1.250 beside 950, and 1.460M beside 794K, are read so as to lie near the other cells.
        marks: tuple[DecimalMark, ...] = ("point", "comma")
        for mark in marks:
            values = self.values(self.usual_format(is_money=True), mark)
            doubtful, sure = (values[(values > 0) & each] for each in (self.two_way, ~self.two_way))
            if len(doubtful) and len(sure) and 0.1 < np.median(doubtful) / np.median(sure) < 10:
                return mark
        return None

    def usual_format(self, is_money: bool = False) -> NumberFormat:
        """The commonest currency and unit. Other cells are converted, or are unreadable."""
        currency = _commonest(self.currency, self.counts)[0]
        is_money = (
            is_money or bool(currency) or not units.MULTIPLIERS.keys().isdisjoint(self.suffix)
        )
        bare = [
            units.split_multiplier(suffix, is_money)[1] for suffix in self.suffix[self.suffix != ""]
        ]
        unit, count = _commonest(np.array(bare, dtype=object), self.counts[self.suffix != ""])
        # A rare unit among bare numbers is a different one; a common one is only sometimes left
        # out. A single letter is a unit only if it is always there: 12B beside 12 is a flat.
        is_usual = count > (0.25 if len(unit) > 1 else 0.9) * self.counts.sum()
        return NumberFormat(
            unit=unit if is_usual else "",
            currency=currency,
            is_money=is_money,
            has_ranges=bool((self.pair == "code").sum() <= 0.1 * (self.pair != "").sum()),
        )

    def values(self, spelling: NumberFormat, decimal: DecimalMark) -> np.ndarray:
        """Each distinct cell in the format's own unit; NaN where it cannot be put in that."""
        values = (self.comma if decimal == "comma" else self.point).copy()
        for at in np.flatnonzero(self.suffix != ""):
            suffix, is_money = self.suffix[at], spelling.is_money or bool(self.currency[at])
            if suffix != spelling.unit:
                factor, unit = units.split_multiplier(suffix, is_money)
                rate = units.conversion(unit, spelling.unit)
                is_idle = (
                    spelling.is_loose
                    and spelling.is_count
                    and units.is_a_mere_word(unit, spelling.unit)
                )
                values[at] *= factor * (rate or (1 if is_idle else np.nan))
        if spelling.currency:
            values[(self.currency != "") & (self.currency != spelling.currency)] = np.nan
        if not spelling.has_ranges:
            values[self.pair != ""] = np.nan
        return np.where(np.abs(values) <= LARGEST, values, np.nan)


def scan_numbers(cells: pd.Series, is_loose: bool = False) -> NumberCells:
    """Typed cells keep their values: they never pass through text."""
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return NumberCells.plain(np.arange(len(cells)), cells.to_numpy(float, na_value=np.nan))
    typed = np.full(len(cells), np.nan)
    if not isinstance(cells.dtype, pd.StringDtype):
        typed = np.array([cell if isinstance(cell, float) else np.nan for cell in cells], float)
        cells = pd.Series(map(cell_text, cells), dtype="str").where(np.isnan(typed), "")
    encoded, is_typed = as_arrow(cells).dictionary_encode(), ~np.isnan(typed)
    texts, places = encoded.dictionary, encoded.indices.to_numpy().copy()
    places[is_typed] = len(texts) + np.arange(is_typed.sum())

    def matches(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)

    is_plain, values = matches(_PLAIN) & ~matches(_TWO_WAY), np.full(len(texts), np.nan)
    values[is_plain] = texts.filter(is_plain).cast(pa.float64()).to_numpy()
    scan = NumberCells.plain(places, np.concatenate([values, typed[is_typed]]))
    scan.mark[np.flatnonzero(is_plain & matches(r"\."))] = "."
    others, fields = np.flatnonzero(~is_plain), [getattr(scan, name) for name in Reading._fields]
    for at, text in zip(others, texts.take(others).to_pylist(), strict=True):
        reading = read_number(text)
        if is_loose and reading is _UNREADABLE and len(text) <= _LONGEST:
            reading = read_number(_BESIDE.sub("", text.strip()))
        for field, value in zip(fields, reading, strict=True):
            field[at] = value
        if reading is _UNREADABLE and (word := normalise(text)) not in MISSING_WORDS:
            scan.words[at] = word
    return scan


def read_number(text: str) -> Reading:
    if len(text.strip()) > _LONGEST:
        return _UNREADABLE
    # The currency goes first, since making plain forms would turn the ¹ of â‚¹ into a digit.
    text = tidy(text).casefold()
    sign = units.MONEY.search(text)
    currency = sign[0].rstrip(".") if sign else ""
    bare = unicodedata.normalize("NFKC", units.MONEY.sub("", text) if sign else text).strip()
    bare = _MYRIADS.sub(lambda sum: f"{sum[1]}{int(sum[2].replace(',', '') or 0):04d}", bare)
    # Accountants write a zero amount as a dash.
    cell = _CELL.fullmatch("0" if currency and bare == "-" else bare)
    if not cell:
        return _UNREADABLE
    suffix = cell["suffix"].replace(" ", "").replace(".", "")
    is_amount = bool(currency) and units.split_multiplier(suffix, is_money=True)[0] == 1
    ends = [_read_digits(digits, is_amount) for digits in cell.group("first", "second") if digits]
    negative = cell["sign"] in ("-", "−", "(") or cell["minus_last"]
    factor = float(f"{'-' if negative else ''}1{cell['power'] or ''}") / len(ends)
    point = factor * sum(end.point for end in ends)
    comma = factor * sum(end.comma for end in ends)
    if not abs(point) <= LARGEST:
        return _UNREADABLE
    pair = ""
    if cell["second"]:
        rises = ends[0].point < ends[1].point <= 10 * max(ends[0].point, 1)
        pair = "range" if "to" in cell["link"] or (rises and cell["second"][0] != "0") else "code"
    currency = units.CURRENCY_CODES.get(currency, currency)
    return Reading(point, comma, ends[0].mark, suffix, currency, pair)


def is_placeholder(word: str) -> bool:
    """Whether a word stands for no value, as `?` and `-` do, rather than for a category."""
    return bool(_PLACEHOLDER.fullmatch(word))


def _read_digits(digits: str, is_amount: bool) -> Reading:
    spaced = re.sub(r"[ '’]", "", digits)
    point, comma = _with_point(spaced), _with_point(spaced.translate({44: ".", 46: ","}))
    if "." not in spaced and "," not in spaced:
        return Reading(point, point)
    if re.match(_TWO_WAY, spaced):
        # An amount of money does not have three decimals.
        return Reading(max(point, comma), max(point, comma)) if is_amount else Reading(point, comma)
    if np.isnan(comma) or (not np.isnan(point) and point < comma):
        return Reading(point, point, mark="" if np.isnan(point) else ".")
    return Reading(comma, comma, mark=",")


def _with_point(digits: str) -> float:
    whole, _, fraction = digits.partition(".")
    if not _GROUPED.fullmatch(whole) or (fraction and not fraction.isdecimal()):
        return np.nan
    return float(digits.replace(",", ""))


def _commonest(words: np.ndarray, counts: np.ndarray) -> tuple[str, int]:
    written = (words != "") & (counts > 0)
    if not written.any():
        return "", 0
    totals = pd.Series(counts[written]).groupby(words[written]).sum()
    return str(totals.idxmax()), int(totals.max())
