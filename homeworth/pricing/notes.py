"""What a reader should know before relying on a row's estimate."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from homeworth.pricing.known_sales import KnownSales
from homeworth.pricing.vicinity import Vicinity
from homeworth.sales.categories import UNKNOWN
from homeworth.sales.rows import Evidence, Rows
from homeworth.sales.schema import Typed
from homeworth.tables.dates import DAYS_PER_YEAR

# Within half a year of the sales, the market index is about as good as among them.
WELL_PAST_DAYS = 183
# Above this share, a blank is a column's ordinary value, as "no alley" is.
ORDINARILY_MISSING = 0.4


def notes_on(
    rows: Rows,
    evidence: Evidence,
    typed: Typed,
    estimates: np.ndarray,
    vicinity: Vicinity,
) -> list[str]:
    notes: dict[int, list[str]] = defaultdict(list)
    sales, unreadable = vicinity.sales, typed.unreadable
    for row, note in (
        *_on_the_record(typed),
        *_on_cells(rows, unreadable, sales),
        *_on_texts(rows, sales),
        *_on_place(rows, vicinity),
        *_on_date(rows, unreadable, sales),
    ):
        notes[row].append(note)
    for row in np.flatnonzero(evidence.overstated > 0).tolist():
        notes[row].append("its description says more than those of the sales, and counts in part")
    for row in np.flatnonzero(estimates <= 0).tolist():
        notes[row].append("the estimate is not above zero: the model does not suit this home")
    return ["; ".join(notes.get(row, ())) for row in range(len(rows))]


def shift_text(name: str, factor: float) -> str:
    return f"throughout this file, {name} is {factor:.2g} times that of the sales: check its unit"


def _on_the_record(typed: Typed) -> Iterator[tuple[int, str]]:
    for name, factor in typed.shifted.items():
        yield from ((row, shift_text(name, factor)) for row in range(len(typed.homes)))
    names, filled = np.array(list(typed.filled)), np.array(list(typed.filled.values())).T
    for row in np.flatnonzero(filled.any(axis=-1)).tolist():
        yield row, f"taken from its last record: {', '.join(names[filled[row]])}"


def _on_cells(
    rows: Rows, unreadable: dict[str, np.ndarray], sales: KnownSales
) -> Iterator[tuple[int, str]]:
    # Most columns have nothing to note, which is found for all the numbers at once.
    numbers, (least, most) = (
        list(sales.extremes),
        np.array([*sales.extremes.values()]).reshape(-1, 2).T,
    )
    matrix = rows.matrix(numbers)
    is_usual = dict(zip(numbers, ((least <= matrix) & (matrix <= most)).all(axis=0), strict=True))
    for column in (each for each in sales.columns.features if not is_usual.get(each.name)):
        name, values = column.name, rows.columns[column.name]
        missing = pd.isna(values)
        is_unread = unreadable.get(name, np.zeros(len(rows), dtype=bool))
        is_noted = missing if sales.missing_shares[name] < ORDINARILY_MISSING else is_unread
        for row in np.flatnonzero(is_noted).tolist():
            cause = "could not be read" if is_unread[row] else "is missing"
            yield row, f"{name} {cause} and was filled in"
        if column.kind == "category":
            names = values.categories.tolist()
            for row in np.flatnonzero(
                (sales.categories[name].codes(values) == UNKNOWN) & ~missing
            ).tolist():
                yield row, f'{name} "{names[values.codes[row]]}" is a new category'
        elif column.kind == "number":
            least, most = sales.extremes[name]
            for row in np.flatnonzero((values < least) | (values > most)).tolist():
                yield (
                    row,
                    f"{name} {values[row]:.10g} is outside the range seen "
                    f"({least:.10g} to {most:.10g})",
                )


def _on_texts(rows: Rows, sales: KnownSales) -> Iterator[tuple[int, str]]:
    for name in sales.usual_texts:
        for row in np.flatnonzero(
            pd.Series(rows.columns[name].read()).fillna("").isin([""])
        ).tolist():
            yield row, f"{name} is missing"


def _on_place(rows: Rows, vicinity: Vicinity) -> Iterator[tuple[int, str]]:
    if not vicinity.exists:
        return
    space = vicinity.space
    distances = vicinity.remoteness(rows.meta)
    for row in np.flatnonzero(distances > vicinity.far).tolist():
        if space != "map":
            yield row, f"its {space} is missing or unlike any sale's, so it has no neighbours"
        elif np.isfinite(distances[row]):
            yield row, f"far from every sale: the nearest is {distances[row]:,.1f} km away"
        else:
            yield row, "the location is missing"


def _on_date(
    rows: Rows, unreadable: dict[str, np.ndarray], sales: KnownSales
) -> Iterator[tuple[int, str]]:
    if not (sales.period and sales.columns.date):
        return
    (first, last), days, name = sales.period, rows.meta.day, sales.columns.date.name
    for row in np.flatnonzero(np.isnan(days) & unreadable.get(name, False)).tolist():
        yield row, f"{name} could not be read, so the home is valued as of the latest sale"
    for apart, words in ((days - last, "past the last"), (first - days, "before the first")):
        for row in np.flatnonzero(apart > WELL_PAST_DAYS).tolist():
            yield row, f"the date is {12 * apart[row] / DAYS_PER_YEAR:.0f} months {words} sale"
