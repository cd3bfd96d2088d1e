"""Making one row of each parcel from a file that may have several: of buildings, or of years."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from homeworth.params.sections import Data
from homeworth.sales.inference import infer_column, number_column
from homeworth.tables import vocabulary as words
from homeworth.tables.sheet import Sheet
from homeworth.tables.table import Table
from homeworth.tables.text import match_name, unused_name
from homeworth.tables.vocabulary import hints_at


@dataclass(frozen=True)
class Reduced:
    sheet: Sheet
    # How many different rows each parcel had; in the file with the floor areas, buildings.
    n_rows: np.ndarray
    findings: list[str]
    # Of the parcels with several: each building's `parcel` position, `size` and year `built`.
    buildings: pd.DataFrame | None = None

    @classmethod
    def of(cls, file: Table, parcel: np.ndarray, data: Data) -> Self:
        """A parcel is described by its largest building, with the areas and the rooms of all.

        `parcel` numbers the rows' parcels. If there is a row for each year, the latest counts.
        """
        sheet, is_shared = file.sheets[0], np.bincount(parcel)[parcel] > 1
        if not is_shared.any():
            return cls(sheet, np.ones(len(file), dtype=int), [])
        size, built = (name and match_name(name, file.names) for name in (data.size, data.built))
        sizes = np.nan_to_num(_numbers(file, size))
        year, years = _years(file, parcel)
        order = np.lexsort((-sizes, -years, parcel))
        main = order[np.unique(parcel[order], return_index=True)[1]]
        summed = [name for name in file.names if size and (name == size or _adds_up(file, name))]
        # Rows that differ only in an owner or a record's number are one building.
        telling = (
            [*summed, *filter(None, [built]), *_named(file, words.CARD)] if size else file.names
        )
        traits = sheet.cells.loc[is_shared, list(dict.fromkeys(telling))]
        is_copy = np.zeros(len(file), dtype=bool)
        traits = traits.set_axis(range(traits.shape[1]), axis=1)
        is_copy[is_shared] = traits.assign(at=parcel[is_shared], year=years[is_shared]).duplicated()
        is_blank = (sizes <= 0) & bool(size)
        counts = ~is_copy & ~is_blank & (years == years[main][parcel])
        n_rows = np.maximum(np.bincount(parcel, counts).astype(int), 1)

        own = pd.DataFrame(index=range(len(main)))
        if size:
            own[unused_name("buildings", file.names)] = n_rows
        reduced = replace(sheet, cells=own, lines=sheet.lines[main], origins={})
        reduced = reduced.joined(sheet, file.names, main)
        is_further = counts & (main[parcel] != np.arange(len(file)))
        for name in summed:
            added = np.bincount(parcel, np.nan_to_num(_numbers(file, name)) * is_further)
            reduced.origins[name] = reduced.origins[name]._replace(added=added)

        n_blank = (is_blank & ~is_copy & (main[parcel] != np.arange(len(file)))).sum()
        rule = f"Their {', '.join(summed)} are summed" if size else "The first of each is used"
        told = {
            f"{is_copy.sum():,} rows of {file.title} are copies.": is_copy.any(),
            f"{n_blank:,} further rows of {file.title} have no floor area, and are no building.": (
                n_blank
            ),
            f'{file.title} has a row for each "{year}". A parcel\'s latest is used.': year,
            f"{(n_rows > 1).sum():,} parcels have several rows in {file.title}. {rule}.": (
                n_rows.max() > 1
            ),
        }
        each = pd.DataFrame({"parcel": parcel, "size": sizes, "built": _numbers(file, built)})
        buildings = each[counts & (n_rows[parcel] > 1)] if size else None
        return cls(reduced, n_rows, [line for line, is_so in told.items() if is_so], buildings)


def _numbers(file: Table, name: str | None) -> np.ndarray:
    return number_column(file, name).read(file)[0] if name else np.full(len(file), np.nan)


def _named(file: Table, hints: words.Words) -> list[str]:
    return [name for name in file.names if hints_at(name, hints)]


def _adds_up(file: Table, name: str) -> bool:
    """A building's areas and rooms do. The lot is the whole parcel's, and so is a value."""
    is_size = hints_at(name, words.ROOMS | words.AMENITY | (words.AREA_UNIT - {"area"}))
    is_size = is_size or (hints_at(name, words.AREA_UNIT) and hints_at(name, words.LIVING))
    others = (
        words.LOT | words.PRICE | words.RATE | words.YEAR | words.BUILT | words.KIND | words.CODE
    )
    return (
        is_size
        and not hints_at(name, others - {"total"})
        and infer_column(file, name).kind == "number"
    )


def _years(file: Table, parcel: np.ndarray) -> tuple[str | None, np.ndarray]:
    """The column of years, other than a building's, in which most parcels' rows differ."""
    for name in _named(file, words.YEAR):
        if not hints_at(name, words.BUILT | words.REBUILT):
            years = np.nan_to_num(_numbers(file, name))
            if pd.Series(years).groupby(parcel).nunique().median() > 1:
                return name, years
    return None, np.zeros(len(file))
