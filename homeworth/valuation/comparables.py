"""The sales most near to a home and most like it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import spread_sample
from homeworth.reading.dates import DAYS_PER_YEAR, as_datetimes
from homeworth.reading.labels import unused_name
from homeworth.sampling.rows import NO_HOME, Rows
from homeworth.valuation.sales import KnownSales

CANDIDATES = 300
# What one usual distance between candidates, and one year, count beside being wholly unlike.
DISTANCE_WEIGHT = 0.3
YEAR_WEIGHT = 0.03


def find_comparables(
    sales: KnownSales,
    home: Rows,
    weights: dict[str, float],
    price: Callable[[Rows], np.ndarray],
    count: int,
    own_sales: bool,
) -> pd.DataFrame:
    """`weights` says how much each column matters to the price."""
    candidates, km = np.arange(len(sales.homes)), np.full(len(sales.homes), np.nan)
    if sales.has_map and np.isfinite(home.facts.x[0]):
        candidates, km = (
            found[0] for found in sales.nearest(home.facts.points, max(CANDIDATES, 2 * count))
        )
    day = np.nan_to_num(home.facts.day[0], nan=sales.period[1] if sales.period else np.nan)
    cost = _unlikeness(sales, candidates, home, weights)
    cost += DISTANCE_WEIGHT * np.nan_to_num(km / (np.median(km) or 1))
    cost += YEAR_WEIGHT * np.nan_to_num(np.abs(sales.days[candidates] - day) / DAYS_PER_YEAR)

    best = np.argsort(cost, kind="stable")[: count + 50]
    rows = Rows.of(sales.columns, sales.homes.iloc[candidates[best]])
    own = (rows.facts.home == home.facts.home[0]) & (rows.facts.home != NO_HOME) & (not own_sales)
    kept = np.flatnonzero(~own & (rows.facts.twin != home.facts.twin[0]))[:count]
    chosen = candidates[best[kept]]
    theirs, ours = price(rows.take(kept)), price(home)[0]
    prices = sales.prices[chosen]
    table = sales.homes.iloc[chosen].reset_index(drop=True)
    if sales.columns.date:
        del table[sales.columns.date.name]
    figures = {
        "distance_km": km[best[kept]],
        "date": as_datetimes(sales.days[chosen]),
        "price": prices,
        # The model's own view of how the two homes and their dates differ.
        "adjusted_price": np.where(
            np.minimum(theirs, ours) > 0, prices * ours / theirs, prices + ours - theirs
        ),
    }
    table = table.rename(columns={name: unused_name(name, {*figures, *table}) for name in figures})
    for position, (name, values) in enumerate(figures.items(), start=len(sales.columns.ids)):
        table.insert(position, name, values)
    return table


def _unlikeness(
    sales: KnownSales, candidates: np.ndarray, home: Rows, weights: dict[str, float]
) -> np.ndarray:
    """A weighted mean over the columns, from 0 for equal to 1 for unrelated."""
    total, names = (
        np.zeros(len(candidates)),
        [name for name in weights if name in {*sales.levels, *sales.extremes}],
    )
    for name in names:
        if name in sales.levels:
            own = sales.levels[name].codes(home.columns[name])[0]
            apart = sales.homes[name].cat.codes.to_numpy()[candidates] != own
        else:
            values = sales.homes[name].to_numpy()
            known = np.sort(values[spread_sample(len(values), 5_000)])
            # On ranks, so that one huge lot does not make all other lots look alike.
            ranks = np.searchsorted(known, [home.columns[name][0], *values[candidates]]) / len(
                known
            )
            apart = np.minimum(3 * np.abs(ranks[1:] - ranks[0]), 1.5)
        total += weights[name] * apart
    return total / (sum(weights[name] for name in names) or 1)
