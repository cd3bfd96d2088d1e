"""Finding the sales near a home that it is allowed to see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import cores, in_blocks
from homeworth.sampling.rows import NO_HOME, Facts

# A tower of flats must not crowd out all other neighbours.
MOST_AT_ADDRESS = 16
SPARE = 8
UNSEEN_SHARE = 0.2
# Units larger than this are groups or map blocks, too large to skip among the nearest.
LARGE_UNIT = 8


@dataclass(frozen=True)
class Found:
    """For each row, its nearest sales in order; a place that none fills is infinitely far."""

    sales: np.ndarray
    km: np.ndarray


class SaleMap(Stored):
    points: Array
    home: Array
    twin: Array
    # The order of sales at one address: the day, with ties broken at random.
    turn: Array
    own_sales: bool

    @model_validator(mode="after")
    def _one_entry_a_sale(self) -> Self:
        count = len(self.points)
        require(
            count and self.points.shape == (count, 3) and np.isfinite(self.points).all(),
            "the sales' places",
        )
        require({self.home.shape, self.twin.shape, self.turn.shape} == {(count,)}, "the sales")
        return self

    @cached_property
    def tree(self) -> Any:
        return point_tree(self.points)

    def near(self, facts: Facts, count: int) -> Found:
        """The neighbours of rows to price: at their own address, the sales up to their date."""
        sales, km = query(self.tree, facts.points, count + SPARE)
        turn = np.nan_to_num(facts.day)
        return self.visible(facts, turn, sales, km, count, unseen=0)

    def visible(
        self,
        facts: Facts,
        turn: np.ndarray,
        sales: np.ndarray,
        km: np.ndarray,
        count: int,
        unseen: float,
    ) -> Found:
        turns = self.turn[sales]
        own = (self.home[sales] == facts.home[:, None]) & (facts.home != NO_HOME)[:, None]
        if self.own_sales:
            own &= ~(np.floor(turns) < facts.day[:, None])
        # The mean of all other sales at an address can be turned back into one's own price. So a
        # sale sees no later day there, and misses a random share of its own day.
        same_day_unseen = (np.floor(turns) == np.floor(turn)[:, None]) & (
            (turns - turn[:, None]) % 1 < unseen
        )
        later = (km == 0) & ((np.floor(turns) > turn[:, None]) | same_day_unseen)
        km = np.where(own | later | (self.twin[sales] == facts.twin[:, None]), np.inf, km)
        order = np.argsort(np.isinf(km), axis=1, kind="stable")[:, :count]
        return Found(np.take_along_axis(sales, order, 1), np.take_along_axis(km, order, 1))


class MapInTraining:
    """A map of the fit rows, which finds their neighbours as a row to price would have them."""

    def __init__(self, facts: Facts, parts: np.ndarray, own_sales: bool, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.facts, self.parts = facts, parts
        self.turn = np.nan_to_num(facts.day) + random.random(len(parts))
        placed = random.permutation(np.flatnonzero(np.isfinite(facts.x)))
        place_in_line = pd.DataFrame(facts.points[placed]).groupby([0, 1, 2], sort=False).cumcount()
        kept = np.sort(placed[place_in_line < MOST_AT_ADDRESS])
        self.rows = kept[in_map_order(facts.points[kept])]
        mapped = facts.take(self.rows)
        self.map = SaleMap(
            points=mapped.points,
            home=mapped.home,
            twin=mapped.twin,
            turn=self.turn[self.rows],
            own_sales=own_sales,
        )
        sizes = np.unique(facts.unit, return_counts=True)[1]
        has_large_units = sizes[sizes > LARGE_UNIT].sum() > 0.2 * len(parts)
        outside = [np.flatnonzero(parts[self.rows] != part) for part in range(parts.max() + 1)]
        self.without_part = (
            [(sales, point_tree(mapped.points[sales])) for sales in outside]
            if has_large_units and all(map(len, outside))
            else []
        )

    def near(self, rows: np.ndarray | slice, count: int) -> Found:
        facts = self.facts.take(rows)
        if self.without_part:
            sales, km = (
                np.zeros((len(facts.x), count + SPARE), dtype=int),
                np.zeros((len(facts.x), count + SPARE)),
            )
            for part, (outside, tree) in enumerate(self.without_part):
                own = self.parts[rows] == part
                found, km[own] = query(tree, facts.points[own], count + SPARE)
                sales[own] = outside[found]
        else:
            sales, km = query(self.map.tree, facts.points, count + SPARE)
        km[self.facts.unit[self.rows[sales]] == facts.unit[:, None]] = np.inf
        return self.map.visible(facts, self.turn[rows], sales, km, count, UNSEEN_SHARE)


def point_tree(points: np.ndarray) -> Any:
    from scipy.spatial import KDTree

    return KDTree(points, balanced_tree=False, compact_nodes=False)


def in_map_order(points: np.ndarray) -> np.ndarray:
    """An order that keeps near places together, so that searches stay in the processor's cache."""
    return point_tree(np.nan_to_num(points)).indices


def over_the_map(work: Callable[[np.ndarray], np.ndarray], points: np.ndarray) -> np.ndarray:
    """Call `work` on the rows of one patch of the map after another. Results are in row order."""
    order = in_map_order(points)
    results = in_blocks(lambda part: work(order[part]), len(order), size=1024, threads=cores())
    return results[np.argsort(order)]


def query(tree: Any, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nearest `count` points and their distances, infinite where a place is unknown."""
    placed = np.isfinite(points[:, 0])
    km, found = np.full((len(points), count), np.inf), np.zeros((len(points), count), dtype=np.intp)
    km[placed], found[placed] = tree.query(points[placed], k=list(range(1, count + 1)))
    return np.minimum(found, tree.n - 1), km
