"""Homes as a file gives them, checked against the sales and filled in from their last records."""

from dataclasses import replace

import numpy as np
import pandas as pd

from homeworth.pricing.known_sales import KnownSales
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.schema import Typed

# A column has shifted if it has so many cells, and their median is this factor from the sales' and
# beyond nearly all of those.
MIN_CELLS, SHIFT = 10, 3.0


def with_last_records(typed: Typed, sales: KnownSales) -> Typed:
    """A blank cell of a home that is known by its id, or else its address, is as it last was."""
    schema, homes = sales.columns, typed.homes
    names = [each.name for each in (*schema.coordinates, *schema.features)]
    blank = homes[names].isna().to_numpy()
    if not blank.any():
        return typed
    found, has_id = np.full(len(homes), NO_MATCH), np.zeros(len(homes), dtype=bool)
    if (ids := schema.identity.ids) and set(ids) <= set(homes):
        keys = IdKeys.of(*(homes[name] for name in ids))
        found, has_id = sales.index.ids.find(keys), keys.joined.notna().to_numpy()
    if schema.address and set(schema.address) <= set(homes):
        found = np.where(has_id, found, sales.index.at_address(homes))
    rows = np.flatnonzero((found != NO_MATCH) & blank.any(axis=1))
    if not len(rows):
        return typed
    records = sales.homes.iloc[sales.last_sales[found[rows]]].set_axis(homes.index[rows])
    # One address recurs in other towns, so the areas that a row gives must agree.
    for name in (name for name in schema.areas if name in sales.categories):
        given, known = (
            sales.categories[name].codes(each.array)
            for each in (homes[name].iloc[rows], records[name])
        )
        agrees = has_id[rows] | (given == known) | homes[name].iloc[rows].isna().to_numpy()
        rows, records = rows[agrees], records[agrees]
    homes, filled = homes.copy(), {}
    for name in names:
        is_unread = typed.unreadable.get(name, np.zeros(len(homes), dtype=bool))
        applies = (
            homes[name].isna() & records[name].notna().reindex(homes.index, fill_value=False)
        ) & ~is_unread
        if applies.any():
            cells = homes[name].astype(object).mask(applies, records[name].astype(object))
            is_category = name in sales.categories
            homes[name] = (
                cells.astype("str").astype("category")
                if is_category
                else cells.astype(homes[name].dtype)
            )
            filled[name] = applies.to_numpy()
    for name in schema.labels if filled else ():
        if name not in homes:
            homes[name] = records[name].reindex(homes.index, fill_value="")
    return replace(typed, homes=homes, filled=filled)


def shifted_columns(homes: pd.DataFrame, sales: KnownSales) -> dict[str, float]:
    """By column, how many times as large its numbers are as the sales', as in another unit."""
    found = {}
    for name, (low, middle, high) in sales.quantiles.items() if len(homes) >= MIN_CELLS else ():
        cells = homes[name][homes[name] > 0]
        median = (
            cells.median()
            if cells.nunique() >= MIN_CELLS / 2 and len(cells) >= MIN_CELLS
            else middle
        )
        if median < min(low, middle / SHIFT) or median > max(high, middle * SHIFT):
            found[name] = float(median / middle)
    return found
