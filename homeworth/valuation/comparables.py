"""The sales most near to a home and most like it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import spread_sample
from homeworth.reading.dates import DAYS_PER_YEAR, as_datetimes
from homeworth.reading.text import unused_name
from homeworth.sampling.identity import NO_HOME
from homeworth.sampling.rows import Rows
from homeworth.valuation.sales import KnownSales
from homeworth.valuation.vicinity import Vicinity

# Wide enough to hold similar homes, and still one part of a town.
CANDIDATES = 300
# What one usual distance between candidates, and one year, count beside being wholly unlike.
DISTANCE_WEIGHT = 0.3
YEAR_WEIGHT = 0.03
# The weight of a rarer difference is too noisy to scale up in full.
MIN_CHANCE_TO_DIFFER = 0.02


def find_comparables(
    vicinity: Vicinity,
    home: Rows,
    weights: dict[str, float],
    price: Callable[[Rows], np.ndarray],
    count: int,
    own_sales: bool,
) -> pd.DataFrame:
    """`weights` says how much each column matters to the price."""
    sales, place = vicinity.sales, home.meta.points_in(vicinity.space)
    candidates, km = np.flatnonzero(sales.is_market), np.full(sales.is_market.sum(), np.nan)
    if vicinity.exists and np.isfinite(place[0, 0]):
        found = vicinity.nearest(place, max(CANDIDATES, 2 * count))
        candidates, km = found.sales[0], found.km[0]
    day = np.nan_to_num(home.meta.day[0], nan=sales.period[1] if sales.period else np.nan)
    cost = _dissimilarity(sales, candidates, home, weights)
    cost += DISTANCE_WEIGHT * np.nan_to_num(km / (np.median(km) or 1))
    cost += YEAR_WEIGHT * np.nan_to_num(np.abs(sales.days[candidates] - day) / DAYS_PER_YEAR)

    best = np.argsort(cost, kind="stable")[: count + 50]
    rows = sales.rows_of(sales.homes.iloc[candidates[best]])
    own = (rows.meta.home == home.meta.home[0]) & (rows.meta.home != NO_HOME) & (not own_sales)
    kept = np.flatnonzero(~own & (rows.meta.fingerprint != home.meta.fingerprint[0]))[:count]
    chosen = candidates[best[kept]]
    theirs, ours = price(rows.take(kept)), price(home)[0]
    prices = sales.prices[chosen]
    table = sales.homes.iloc[chosen].reset_index(drop=True).drop(columns=sales.columns.text)
    if sales.columns.date:
        del table[sales.columns.date.name]
    figures = {
        "distance_km": km[best[kept]] if vicinity.space == "map" else np.nan,
        "date": as_datetimes(sales.days[chosen]),
        "price": prices,
        # The model's own view of how the two homes and their dates differ.
        "adjusted_price": np.where(
            np.minimum(theirs, ours) > 0, prices * ours / theirs, prices + ours - theirs
        ),
    }
    table = table.rename(columns={name: unused_name(name, {*figures, *table}) for name in figures})
    for position, (name, values) in enumerate(figures.items(), start=len(sales.columns.labels)):
        table.insert(position, name, values)
    return table


def _dissimilarity(
    sales: KnownSales, candidates: np.ndarray, home: Rows, weights: dict[str, float]
) -> np.ndarray:
    """Gower's distance: a weighted mean over the columns, 0 for equal and about 1 for unrelated."""
    total = np.zeros(len(candidates))
    names = [name for name in weights if name in {*sales.categories, *sales.extremes}]
    for name in names:
        own, values = home.columns[name], sales.homes[name]
        if name in sales.categories:
            own, values = sales.categories[name].codes(own), values.cat.codes
        values = values.to_numpy()
        known = np.sort(values[spread_sample(len(values), 5_000)])
        shares = np.unique(known, return_counts=True)[1] / len(known)
        if name in sales.categories or len(shares) <= 3:
            # A waterfront seldom differs, so its weight is small, but a difference is large.
            chance = max(1 - shares @ shares, MIN_CHANCE_TO_DIFFER)
            apart = ~np.isclose(values[candidates], own[0], equal_nan=True) / chance
        else:
            # On ranks, so that one huge lot does not make all other lots look alike.
            ranks = np.searchsorted(known, [own[0], *values[candidates]]) / len(known)
            apart = np.minimum(3 * np.abs(ranks[1:] - ranks[0]), 1.5)
        total += weights[name] * apart
    return total / (sum(weights[name] for name in names) or 1)
