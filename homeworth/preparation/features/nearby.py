"""Finding the sales near a home that it is allowed to see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from homeworth.archive import Array, Stored, require
from homeworth.numerics.blocks import cores, in_blocks
from homeworth.sales.identity import NO_HOME
from homeworth.sales.rows import Metadata, Space

# The nearest sales that count as a home's immediate surroundings.
N_SURROUNDING = 8
# A tower of flats must not crowd out all other neighbours.
MAX_AT_ADDRESS = 16
# The share of a day's other sales at its address that a training row does not see. The mean of
# all the others could be turned back into the row's own price.
HIDDEN_SHARE = 0.2
# Larger groups are districts or map blocks, too large to skip among the nearest sales.
MAX_SMALL_GROUP = 8
# A count of neighbours in a model file. The bound keeps a damaged file from exhausting memory.
NeighbourCount = Annotated[int, Field(ge=1, le=1_000)]


@dataclass(frozen=True)
class Found:
    """Each row's nearest sales in order, (n, k). A place that none fills is infinitely far."""

    sales: np.ndarray
    km: np.ndarray


class SaleMap(Stored):
    points: Array
    home: Array
    fingerprint: Array
    # The day, plus a random fraction that puts one day's sales in an order.
    time: Array
    own_sales: bool
    space: Space = "map"
    # Extra neighbours to search for, in place of those that a row may not see.
    n_spare: NeighbourCount = 8

    @model_validator(mode="after")
    def _one_entry_a_sale(self) -> Self:
        n_sales = len(self.points)
        are_places = self.points.shape == (n_sales, 3) and np.isfinite(self.points).all()
        require(n_sales and are_places, "the sales' places")
        shapes = {self.home.shape, self.fingerprint.shape, self.time.shape}
        require(shapes == {(n_sales,)}, "the sales")
        return self

    @cached_property
    def tree(self) -> Any:
        return point_tree(self.points)

    def near(self, meta: Metadata, count: int) -> Found:
        """The neighbours of rows to price: at their own address, the sales up to their date."""
        found = query(self.tree, meta.points_in(self.space), count + self.n_spare)
        return self.visible(meta, np.nan_to_num(meta.day), found, count, hidden_share=0)

    def visible(
        self, meta: Metadata, time: np.ndarray, found: Found, count: int, hidden_share: float
    ) -> Found:
        """The first `count` that are not the row's home, a copy of it, or later at its address."""
        times = self.time[found.sales]
        days = np.floor(times)
        own = (self.home[found.sales] == meta.home[:, None]) & (meta.home != NO_HOME)[:, None]
        if self.own_sales:
            own &= ~(days < meta.day[:, None])
        copies = self.fingerprint[found.sales] == meta.fingerprint[:, None]
        hidden = (days == np.floor(time)[:, None]) & ((times - time[:, None]) % 1 < hidden_share)
        later = (found.km == 0) & ((days > time[:, None]) | hidden)
        km = np.where(own | copies | later, np.inf, found.km)
        order = np.argsort(np.isinf(km), axis=1, kind="stable")[:, :count]
        return Found(np.take_along_axis(found.sales, order, 1), np.take_along_axis(km, order, 1))


class TrainingMap:
    """A map of the training rows, which finds their neighbours as a new row would have them."""

    def __init__(self, meta: Metadata, space: Space, own_sales: bool, seed: int) -> None:
        random, points = np.random.default_rng(seed), meta.points_in(space)
        self.meta, self.order = meta, map_order(points)
        self.time = np.nan_to_num(meta.day) + random.random(len(points))
        placed = random.permutation(np.flatnonzero(np.isfinite(points[:, 0])))
        rank_at_address = pd.DataFrame(points[placed]).groupby([0, 1, 2], sort=False).cumcount()
        is_mapped = np.zeros(len(points), dtype=bool)
        is_mapped[placed[rank_at_address < MAX_AT_ADDRESS]] = True
        # For each sale on the map, its position among the training rows.
        self.rows = self.order[is_mapped[self.order]]
        self.map = SaleMap(
            points=points[self.rows],
            home=meta.home[self.rows],
            fingerprint=meta.fingerprint[self.rows],
            time=self.time[self.rows],
            own_sales=own_sales,
            space=space,
        )

    @cached_property
    def _trees_without_each_inner_fold(self) -> list[tuple[np.ndarray, Any]]:
        """Only where groups are large; the inner folds keep them whole."""
        sizes = np.unique(self.meta.group, return_counts=True)[1]
        if sizes[sizes > MAX_SMALL_GROUP].sum() <= 0.2 * sizes.sum():
            return []
        folds = self.meta.inner_fold
        others = [np.flatnonzero(folds[self.rows] != fold) for fold in range(folds.max() + 1)]
        if not all(map(len, others)):
            return []
        return [(sales, point_tree(self.map.points[sales])) for sales in others]

    @cached_property
    def spatial_weights(self) -> Any:
        """A sparse (n, n) matrix that takes the mean over each row's immediate surroundings."""
        from scipy.sparse import csr_array

        def nearest(rows: np.ndarray) -> np.ndarray:
            found = self.near(rows, N_SURROUNDING)
            return np.where(np.isfinite(found.km), self.rows[found.sales], -1)

        neighbours = over_the_map(nearest, self.order)
        seen, n_rows = neighbours >= 0, len(neighbours)
        weights = (seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        starts = np.arange(n_rows + 1) * N_SURROUNDING
        return csr_array(
            (weights.ravel(), np.maximum(neighbours, 0).ravel(), starts), (n_rows, n_rows)
        )

    def mean_around(self, others: Metadata, values: np.ndarray) -> np.ndarray:
        """Of the training rows' values, over the immediate surroundings of other rows."""
        found = self.map.near(others, N_SURROUNDING)
        seen = np.isfinite(found.km)
        return (values[self.rows[found.sales]] * seen).sum(axis=1) / np.maximum(seen.sum(axis=1), 1)

    def near(self, rows: np.ndarray | slice, count: int) -> Found:
        meta, n_searched = self.meta.take(rows), count + self.map.n_spare
        points = meta.points_in(self.map.space)
        if trees := self._trees_without_each_inner_fold:
            shape = len(meta.x), n_searched
            found = Found(np.zeros(shape, dtype=int), np.zeros(shape))
            for fold, (others, tree) in enumerate(trees):
                own = meta.inner_fold == fold
                among_others = query(tree, points[own], n_searched)
                found.sales[own], found.km[own] = others[among_others.sales], among_others.km
        else:
            found = query(self.map.tree, points, n_searched)
        found.km[self.meta.group[self.rows[found.sales]] == meta.group[:, None]] = np.inf
        return self.map.visible(meta, self.time[rows], found, count, HIDDEN_SHARE)


def point_tree(points: np.ndarray) -> Any:
    from scipy.spatial import KDTree

    return KDTree(points, balanced_tree=False, compact_nodes=False)


def query(tree: Any, points: np.ndarray, count: int) -> Found:
    """The `count` nearest neighbours of points (n, 3); infinitely far where a place is unknown."""
    placed = np.isfinite(points[:, 0])
    km, found = np.full((len(points), count), np.inf), np.zeros((len(points), count), dtype=np.intp)
    km[placed], found[placed] = tree.query(points[placed], k=list(range(1, count + 1)))
    return Found(np.minimum(found, tree.n - 1), km)


def map_order(points: np.ndarray) -> np.ndarray:
    """An order that keeps near places together, so that searches stay in the processor's cache."""
    return point_tree(np.nan_to_num(points)).indices


def over_the_map(work: Callable[[np.ndarray], np.ndarray], order: np.ndarray) -> np.ndarray:
    """Call `work` on the rows of one patch of the map after another. Results are in row order."""
    results = in_blocks(lambda rows: work(order[rows]), len(order), size=1024, threads=cores())
    return results[np.argsort(order)]
