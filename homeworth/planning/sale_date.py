"""Which column, or columns, hold the day of this sale."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from homeworth.planning.profile import Profile
from homeworth.sales.inference import holds_dates
from homeworth.tables import vocabulary as words
from homeworth.tables.dates import DAYS_PER_YEAR, as_years, join_date_parts, scan_dates
from homeworth.tables.vocabulary import hints_at, words_of

# Sales are recorded in these years, and no file of them spans a lifetime, as years built do.
YEARS = (1950, 2060)
MAX_SPAN_YEARS = 60
# A sale's contract, closing and deed are all dated within about this many days.
SAME_EVENT_DAYS = 120


@dataclass(frozen=True)
class _Candidate:
    names: list[str]
    # For each sampled row; NaN where it has none.
    days: np.ndarray

    @classmethod
    def of(cls, *columns: Profile) -> "_Candidate":
        parts = [each.cells for each in columns]
        scan = scan_dates(join_date_parts(*parts) if parts[1:] else parts[0], bare_numbers=True)
        orders = scan.orders or list(scan.days)
        days = np.fmin.reduce([scan.days[order] for order in orders[:2]])
        return cls([each.name for each in columns], days[scan.places])

    @property
    def name(self) -> str:
        return " + ".join(self.names)

    def hints(self, vocabulary: frozenset[str]) -> bool:
        return hints_at(self.name, vocabulary)


def is_surely_the_sales(names: list[str]) -> bool:
    """By its name: that of a sale, or one that says no more than "date", if it says anything."""
    name = " ".join(names)
    plain = words.DATE | words.YEAR | words.MONTH | words.DAY | {"of", "column"}
    return hints_at(name, words.SALE) or words_of(name) <= plain or not name.isascii()


def find_sale_date(columns: list[Profile], target: str) -> tuple[list[str], dict[str, str]]:
    """The date's columns, and why each other column that looks like a date is not it."""
    candidates, why_not = [], {}
    for candidate in _candidates(columns):
        if reason := _objection(candidate, target):
            why_not[candidate.names[0]] = reason
        else:
            candidates.append(candidate)
    for column in columns:
        is_named = column.hints(words.DATE - {"time", "day", "month", "period", "data"})
        if is_named and column.name not in (
            *why_not,
            *(name for each in candidates for name in each.names),
        ):
            if not column.filled:
                why_not[column.name] = "it is empty"
            elif column.column.kind == "category" or column.hints(words.SALE):
                why_not[column.name] = f'"{column.texts.iloc[0][:30]}" cannot be read as a date'
    if not candidates:
        return [], why_not

    def is_outdated(each: _Candidate) -> bool:
        """A "last sale" is this one, unless another of the dates comes after it."""
        later = (np.mean(other.days > each.days) > 0.5 for other in candidates)
        return each.hints(words.EARLIER) and not hints_at(target, words.EARLIER) and any(later)

    def rank(each: _Candidate) -> tuple[bool, ...]:
        # In a table of sales, a plain "date" is the sale's.
        is_plain = set() < words_of(each.name) <= words.DATE and len(each.names) == 1
        of_the_sale = each.hints(words.SALE - words.PAPERS)
        return not is_outdated(each), of_the_sale, each.hints(words.SALE), is_plain

    # This sale comes after the home's other dates, such as its listing and its last sale.
    named = [each for each in candidates if rank(each) == max(map(rank, candidates))]
    latest = max(np.nanmedian(each.days) for each in named)
    recent = [each for each in named if np.nanmedian(each.days) >= latest - SAME_EVENT_DAYS]
    best = max(recent, key=lambda each: (len(np.unique(each.days)), -len(each.names)))
    for other in candidates:
        if other.names[0] not in best.names:
            why_not[other.names[0]] = f'"{best.name}" is the likelier day of this sale'
    return best.names, {name: why for name, why in why_not.items() if name not in best.names}


def _candidates(columns: list[Profile]) -> Iterator[_Candidate]:
    years = []
    for column in columns:
        is_year = column.is_whole and column.numbers.max() < 10_000
        if (
            is_year
            and column.hints(words.YEAR, words.SALE, words.DATE)
            and (column.hints(words.YEAR) or column.numbers.min() >= YEARS[0])
        ):
            years.append(column)
        elif column.column.kind == "date" or (not is_year and _holds_bare_dates(column)):
            yield _Candidate.of(column)
    months = [each for each in columns if each.hints(words.MONTH) and each.n_distinct <= 13]
    days = [
        each
        for each in columns
        if each.hints(words.DAY) and each.is_whole and each.numbers.max() <= 31
    ]
    for year in years:
        # The parts of one date are named alike: deal_year and deal_month.
        subject = words_of(year.name) - words.YEAR
        month = next(
            (each for each in months if words_of(each.name) - words.MONTH in (subject, set())), None
        )
        day = next((each for each in days if words_of(each.name) - words.DAY == subject), None)
        if month:
            yield _Candidate.of(year, month, *([day] if day else []))
        elif year.hints(words.SALE) and year.numbers.min() >= YEARS[0]:
            yield _Candidate.of(year)


def _holds_bare_dates(column: Profile) -> bool:
    """Any number of five, ten or thirteen digits counts some day, so those need a date's name."""
    is_count = column.share_matching(r"^(?:\d{4,5}|\d{9,13})(?:\.\d+)?$") > 0.5
    if column.hints(words.PRICE) or (is_count and not column.hints(words.DATE)):
        return False
    return (column.n_distinct >= 6 or column.hints(words.DATE)) and holds_dates(
        column.cells, bare_numbers=True
    )


def _objection(candidate: _Candidate, target: str) -> str | None:
    known = candidate.days[np.isfinite(candidate.days)]
    if len(known) < 0.5 * len(candidate.days):
        return f"only {len(known) / len(candidate.days):.0%} of the sales have it"
    if candidate.hints(words.EARLIER - {"last"}) and not hints_at(target, words.EARLIER):
        return "its name is that of an earlier sale's"
    if candidate.hints(words.SALE) and not candidate.hints(words.OTHER_DATE):
        return None
    first, middle, last = np.quantile(known, [0.05, 0.5, 0.95])
    if candidate.hints(words.OTHER_DATE):
        return "its name is that of another event"
    if last - first > MAX_SPAN_YEARS * DAYS_PER_YEAR or not YEARS[0] < as_years(middle) < YEARS[1]:
        return f"it runs from {as_years(first):.0f} to {as_years(last):.0f}"
    return "it is the same for nearly every sale" if first == last else None
