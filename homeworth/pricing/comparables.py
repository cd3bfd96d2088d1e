"""The sales that need the least adjusting to stand for a home, and their adjustments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import spread_sample
from homeworth.pricing.adjustments import adjustments, unusual_traits
from homeworth.pricing.explainer import Explainer
from homeworth.pricing.known_sales import KnownSales
from homeworth.pricing.vicinity import Vicinity
from homeworth.sales.rows import Rows
from homeworth.tables.dates import DAYS_PER_YEAR, as_datetimes
from homeworth.tables.text import unused_name

# Wide enough to hold similar homes, and still one part of a town.
CANDIDATES = 300
# If so many of the nearest sales are so recent, no older one is used.
NEAREST, MIN_RECENT, RECENT_YEARS = 1_000, 10, 2
# How many of them the model adjusts, beyond those asked for.
SHORTLIST = 25
# What one usual distance between candidates, and one year, count beside being wholly unlike.
DISTANCE_WEIGHT = 0.3
YEAR_WEIGHT = 0.03
# In the last choice, that distance counts as an adjustment of this share of a price.
DISTANCE_SHARE = 0.1
# The weight of a rarer difference is too noisy to scale up in full.
MIN_CHANCE_TO_DIFFER = 0.02
# A trait that few homes have, such as a waterfront, makes a kind if it moves the log value so much.
KIND_EFFECT = 0.15
# A place with more sales than this is a building of flats.
MAX_SALES_OF_A_HOME = 5


@dataclass(frozen=True)
class Comparables:
    """The best first. Each array, and `amounts`, has a row for each."""

    known: KnownSales
    positions: np.ndarray
    km: np.ndarray
    is_of_its_kind: np.ndarray
    # What each line of an appraiser's grid adds to the price. The first is the time.
    amounts: pd.DataFrame
    # What else the whole model sees between each sale and the home. It is not added.
    unexplained: np.ndarray

    def figures(self) -> pd.DataFrame:
        """The net and the gross adjustment are shares of the price as time has adjusted it."""
        prices, time = self.known.prices[self.positions], self.amounts.iloc[:, 0].to_numpy()
        others = self.amounts.iloc[:, 1:].to_numpy()
        columns = {
            "distance_km": self.km,
            "date": as_datetimes(self.known.days[self.positions]),
            "price": prices,
            "adjusted_price": prices + time + others.sum(axis=1),
            "time_adjustment": time / prices,
            "net_adjustment": others.sum(axis=1) / (prices + time),
            "gross_adjustment": np.abs(others).sum(axis=1) / (prices + time),
        }
        return pd.DataFrame(columns)

    def homes(self) -> pd.DataFrame:
        return self.known.homes.iloc[self.positions].reset_index(drop=True)

    def table(self) -> pd.DataFrame:
        schema, figures = self.known.columns, self.figures()
        table = self.homes().drop(
            columns=[*schema.text, *([schema.date.name] if schema.date else [])]
        )
        names = {name: unused_name(name, {*figures, *table}) for name in figures}
        table, n_labels = table.rename(columns=names), len(schema.labels)
        return pd.concat([table.iloc[:, :n_labels], figures, table.iloc[:, n_labels:]], axis=1)

    def take(self, rows: np.ndarray) -> "Comparables":
        return Comparables(
            self.known,
            self.positions[rows],
            self.km[rows],
            self.is_of_its_kind[rows],
            self.amounts.iloc[rows].reset_index(drop=True),
            self.unexplained[rows],
        )


def find_comparables(
    home: pd.DataFrame, rows: Rows, vicinity: Vicinity, explainer: Explainer, count: int
) -> Comparables:
    """Other homes, sold by the day of valuation; those of the home's own kind come first.

    `home` and `rows` are one home, as it was typed and as it is priced.
    """
    sales = vicinity.sales
    day = np.nan_to_num(rows.meta.day[0], nan=sales.period[1] if sales.period else np.nan)
    pool = np.flatnonzero(sales.is_market & ~(np.floor(sales.days) > day))
    pool = pool[sales.home_numbers[pool] != rows.meta.home[0]]
    km, unlike = vicinity.distances(rows.meta)[pool], _other_kinds(sales, rows, explainer)[pool]
    near = np.lexsort((km, unlike))
    nearest = near[:NEAREST] if np.isfinite(km).any() else near
    nearest = nearest[unlike[nearest] == unlike[nearest[:1]]]
    recent = nearest[day - sales.days[pool[nearest]] < RECENT_YEARS * DAYS_PER_YEAR]
    if len(np.unique(sales.home_numbers[pool[recent]])) >= max(MIN_RECENT, 2 * count):
        near = recent
    near = near[: max(CANDIDATES, 10 * count)] if np.isfinite(km).any() else near
    pool, km, unlike = pool[near], km[near], unlike[near]

    cost = _dissimilarity(sales, pool, rows, dict(explainer.importance.itertuples(index=False)))
    known_km = km[np.isfinite(km)]
    remoteness = (
        np.nan_to_num(km / (np.median(known_km) or 1), nan=2) if len(known_km) else 0 * cost
    )
    cost += DISTANCE_WEIGHT * remoteness
    cost += YEAR_WEIGHT * np.nan_to_num((day - sales.days[pool]) / DAYS_PER_YEAR)
    best = np.lexsort((cost, unlike))[: 10 * (count + SHORTLIST)]
    best = best[_are_other_homes(sales, pool[best], home, rows)][: count + SHORTLIST]

    lines = adjustments(explainer, home, pool[best], day)
    amounts, rest = lines.iloc[:, :-1], lines.iloc[:, -1].to_numpy()
    shown_km = km[best] if vicinity.space == "map" else np.full(len(best), np.nan)
    found = Comparables(sales, pool[best], shown_km, unlike[best] == 0, amounts, rest)
    # In money, so that a sale is not chosen for its price.
    needed = np.abs(lines.to_numpy()).sum(axis=1)
    if len(best):
        needed += DISTANCE_SHARE * np.median(sales.prices[pool[best]]) * remoteness[best]
    return found.take(np.lexsort((needed, unlike[best]))[:count])


def _other_kinds(sales: KnownSales, home: Rows, explainer: Explainer) -> np.ndarray:
    """For each sale, in how many ways it is of another kind. A named kind counts most."""
    unlike = np.zeros(len(sales.homes))
    for name in sales.columns.kinds:
        own, values = sales.comparable_values(name, home)
        unlike += 10 * (values != own)
    for name, effect in unusual_traits(explainer, home).items():
        if abs(effect) >= KIND_EFFECT:
            unlike += (sales.homes[name] == sales.usual_values[name]).to_numpy()
    return unlike


def _are_other_homes(
    sales: KnownSales, positions: np.ndarray, home: pd.DataFrame, rows: Rows
) -> np.ndarray:
    """Whether each sale is the first of its home, and no copy of the home that is valued."""
    homes = sales.homes.iloc[positions]
    is_new = ~pd.Series(sales.home_numbers[positions]).duplicated().to_numpy()
    schema = sales.columns
    place = schema.coordinate_names or schema.address
    # Without ids, a home that was altered between its sales is known by its place alone.
    if place and not schema.identity.ids and set(place) <= set(home):
        places = pd.concat([home[place], homes[place]], ignore_index=True)
        n_sales = places.groupby(place).transform("size")
        is_new &= ~(places.duplicated() & (n_sales <= MAX_SALES_OF_A_HOME)).to_numpy()[1:]
    return is_new & (sales.rows_of(homes).meta.fingerprint != rows.meta.fingerprint[0])


def _dissimilarity(
    sales: KnownSales, candidates: np.ndarray, home: Rows, weights: dict[str, float]
) -> np.ndarray:
    """Gower's distance: a weighted mean over the columns, 0 for equal and about 1 for unrelated."""
    total = np.zeros(len(candidates))
    names = [name for name in weights if name in {*sales.categories, *sales.extremes}]
    for name in names:
        own, values = sales.comparable_values(name, home)
        known = np.sort(values[spread_sample(len(values), 5_000)])
        shares = np.unique(known, return_counts=True)[1] / len(known)
        if name in sales.categories or len(shares) <= 3:
            # A waterfront seldom differs, so its weight is small, but a difference is large.
            chance = max(1 - shares @ shares, MIN_CHANCE_TO_DIFFER)
            apart = ~np.isclose(values[candidates], own, equal_nan=True) / chance
        else:
            # On ranks, so that one huge lot does not make all other lots look alike.
            ranks = np.searchsorted(known, np.append(own, values[candidates])) / len(known)
            apart = np.minimum(3 * np.abs(ranks[1:] - ranks[0]), 1.5)
        total += weights[name] * apart
    return total / (sum(weights[name] for name in names) or 1)
