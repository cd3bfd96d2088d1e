"""Reading the file that `data.index` names."""

from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError, listed
from homeworth.files import is_litter
from homeworth.params.sections import INDEX, Data
from homeworth.sales.filters import read_days
from homeworth.sales.inference import holds_dates, number_column
from homeworth.sales.price_index import PublishedIndex
from homeworth.tables.dates import DAYS_PER_YEAR, day_text
from homeworth.tables.table import Table

# In logs. No market moves more between two dates than the first, plus the second for each year.
MAX_STEP, MAX_YEARLY_CHANGE = 0.12, 0.5


def read_index(data: Data) -> PublishedIndex | None:
    """A table of two columns: a date, then the index. The default folder may be empty."""
    path = Path(data.index)
    if data.index == INDEX and all(is_litter(each.name) for each in path.glob("*")):
        return None
    table = Table.read(path, data.model_copy(update={"sheet": None}), [])
    if len(table.names) != 2 or not holds_dates(table.cells(table.names[0]), bare_numbers=True):
        raise HomeworthError(
            f"data.index: {table.title} must have two columns, a date and then the index; "
            f"it has {listed(table.names)}."
        )
    days = read_days(table, table.names[:1])
    values = pd.Series(number_column(table, table.names[1]).read(table)[0], days)
    values = values[values.notna() & values.index.notna()].sort_index()
    if len(values) < 2 or values.min() <= 0 or not values.index.is_unique:
        raise HomeworthError(
            f"data.index: {table.title} must give one level above zero for each date, such as 100 "
            "and then 101.3, and not rates of change."
        )
    steps, years = np.abs(np.diff(np.log(values))), np.diff(values.index) / DAYS_PER_YEAR
    for at in np.flatnonzero(steps > MAX_STEP + MAX_YEARLY_CHANGE * years)[:1]:
        raise HomeworthError(
            f"data.index: {table.title} jumps from {values.iloc[at]:g} to {values.iloc[at + 1]:g} "
            f"on {day_text(values.index[at + 1])}. Give levels on one base, not rates of change."
        )
    # A month's or a quarter's value is dated by its first day, but stands for its middle.
    days = values.index.to_numpy()
    is_first = (pd.to_datetime(days, unit="D").day == 1).all()
    return PublishedIndex(
        days=days + is_first * np.median(np.diff(days)) / 2, logs=np.log(values.to_numpy())
    )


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
