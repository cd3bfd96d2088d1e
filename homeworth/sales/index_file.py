"""Reading the file that `data.index` names."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError, listed
from homeworth.files import is_litter
from homeworth.params.sections import INDEX, Data, Spelling
from homeworth.sales.inference import holds_dates, number_column
from homeworth.sales.price_index import PublishedIndex
from homeworth.tables.dates import DAYS_PER_YEAR, ORDERS, day_text
from homeworth.tables.sheet import Sheet
from homeworth.tables.table import Table
from homeworth.tables.text import cell_text
from homeworth.tables.vocabulary import EARLIER, hints_at

# In logs. No market moves more between two dates than the first, plus the second for each year.
MAX_STEP, MAX_YEARLY_CHANGE = 0.12, 0.5
MAX_RATE = 30


def read_index(data: Data) -> PublishedIndex | None:
    """A table of dates and levels. The default folder may be empty."""
    path = Path(data.index)
    if data.index == INDEX and all(is_litter(each.name) for each in path.glob("*")):
        return None
    # It comes from another publisher than the sales, so their spelling says nothing of it.
    table = Table.read(path, Spelling(), [])
    days, name = _days_and_level(table)
    levels, unreadable = _levels(table, name)
    if (lost := unreadable | (np.isnan(days) & np.isfinite(levels))).any():
        example = " ".join(cell_text(table.cells(each)[lost].iloc[0]) for each in table.names)
        raise HomeworthError(
            f'data.index: {table.title} has {lost.sum():,} unreadable lines, such as "{example}".'
        )
    values = pd.Series(levels, days).dropna().sort_index()
    # An index is 100, 1,000 or exactly 1 at its base, where percentages are small.
    are_rates = values.min() <= 0 or (values.max() < MAX_RATE and not (values == 1).any())
    # A chain index is "previous quarter = 100".
    are_rates |= hints_at(name, EARLIER)
    if len(values) < 2 or are_rates or not values.index.is_unique:
        raise HomeworthError(
            f"data.index: {table.title} must give one level for each date, such as 100 "
            "and then 101.3, and not rates of change."
        )
    steps, years = np.abs(np.diff(np.log(values))), np.diff(values.index) / DAYS_PER_YEAR
    for at in np.flatnonzero(steps > MAX_STEP + MAX_YEARLY_CHANGE * years)[:1]:
        raise HomeworthError(
            f"data.index: {table.title} jumps from {values.iloc[at]:g} to {values.iloc[at + 1]:g} "
            f"on {day_text(values.index[at + 1])}. Give levels on one base, not rates of change."
        )
    return PublishedIndex(days=_middles(values.index.to_numpy()), logs=np.log(values.to_numpy()))


def _days_and_level(table: Table) -> tuple[np.ndarray, str]:
    """The date may be a year and a quarter or a month. Constant columns only name the place."""
    names = [name for name in table.names if table.cells(name).nunique() > 1 or len(table) < 2]
    names = table.names if len(table.names) == 2 else names
    if len(names) > 2:
        # A period may be written as Q1, M01 or 1. Quartal.
        digits = (table.cells(name).map(cell_text).astype("str") for name in names[:2])
        years, periods = (each.str.extract(r"^\D*(\d+)\D*$")[0].to_numpy(float) for each in digits)
        if (years > 1_800).all() and np.isin(periods, range(1, 13)).all():
            # FHFA's files add a standard error, or the same index adjusted for the season.
            months = 12 * (years - 1970) + (periods - 1) * (3 if periods.max() <= 4 else 1)
            return months.astype("datetime64[M]").astype("datetime64[D]").astype(float), names[2]
    dated = len(names) > 1 and holds_dates(table.cells(names[0]), bare_numbers=True)
    if len(names) == 2 and not dated and len(table):
        raise HomeworthError(
            f"data.index: {table.title} must begin with a column of dates, such as 2020-01 or "
            f'2020 Q1, but "{cell_text(table.cells(names[0]).iloc[0])}" cannot be read as one.'
        )
    if not dated or any(np.isfinite(_levels(table, name)[0]).any() for name in names[2:]):
        raise HomeworthError(
            f"data.index: {table.title} must have two columns, a date and then the index, for one "
            f"place; it has {listed(table.names)}."
        )
    return np.concatenate([_evenest_days(sheet, names[0]) for sheet in table.sheets]), names[1]


def _evenest_days(sheet: Sheet, name: str) -> np.ndarray:
    """01/04/2020 reads in two ways, but only one of them gives dates that are evenly spaced."""
    cells = sheet.scan_dates([name])
    readings = [cells.days[order][cells.places] for order in cells.orders or ORDERS]
    return max(readings, key=lambda days: np.nanmin(np.diff(np.unique(days)), initial=np.inf))


def _levels(table: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Statistical offices flag a figure with a letter or a star, and write a gap as : or a dash."""
    cells = table.cells(name).map(cell_text).astype("str")
    plain = cells.str.replace(r"(?i)\s*\(?[a-z*]{1,3}\)?$|^[\s:.-]+$", "", regex=True)
    bare = Table(table.name, [replace(table.sheets[0], cells=plain.to_frame(), origins={})])
    return number_column(bare, name).read(bare)


def _middles(days: np.ndarray) -> np.ndarray:
    """A month's, a quarter's or a year's figure stands for its middle, whichever day names it."""
    months = round(np.median(np.diff(days)) * 12 / DAYS_PER_YEAR)
    dates = pd.to_datetime(days, unit="D")
    if not (months and (dates.is_month_start | dates.is_month_end).all()):
        return days
    first = (12 * (dates.year - 1970) + dates.month - 1).to_numpy() // months * months
    return (first + months / 2) * DAYS_PER_YEAR / 12


def check_index(index: PublishedIndex, days: np.ndarray) -> str:
    """Returns what the user should be told of it."""
    if not np.isfinite(days).any():
        raise HomeworthError("data.index needs data.date.")
    if index.days[0] > np.nanmax(days):
        raise HomeworthError(
            f"data.index starts on {day_text(index.days[0])}, but must reach back to the last "
            f"sale, on {day_text(np.nanmax(days))}."
        )
    end, last = day_text(index.days[-1]), np.nanmax(days)
    if index.days[-1] <= last:
        return f"The published index ends on {end}, so it carries no price past the last sale."
    return f"Past the last sale, prices follow the published index until {end}."
