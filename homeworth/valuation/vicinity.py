"""The market sales near a home: on the map, or in the order of the ids or the addresses."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homeworth.features.nearby import Found, point_tree, query
from homeworth.numerics.blocks import spread_sample
from homeworth.sampling.rows import Space
from homeworth.valuation.sales import KnownSales


@dataclass(frozen=True)
class Vicinity:
    sales: KnownSales
    space: Space

    @cached_property
    def _points(self) -> np.ndarray:
        if self.space == "map":
            return self.sales.columns.points(self.sales.homes)
        return self.sales.positions[f"{self.space}_order"][:, None] * np.array([1.0, 0, 0])

    @cached_property
    def _map(self) -> tuple[np.ndarray, Any]:
        placed = np.flatnonzero(np.isfinite(self._points[:, 0]) & self.sales.is_market)
        return placed, point_tree(self._points[placed])

    @property
    def exists(self) -> bool:
        return len(self._map[0]) > 1

    def nearest(self, points: np.ndarray, count: int) -> Found:
        placed, tree = self._map
        found = query(tree, points, min(count, len(placed)))
        return Found(placed[found.sales], found.km)

    @cached_property
    def far(self) -> float:
        """Twice as far as nearly any sale is from its tenth nearest; half a kilometre at least."""
        km = self.nearest(self._points[spread_sample(len(self._points), 2_000)], 11).km[:, -1]
        km = km[np.isfinite(km)]
        return max(2 * float(np.quantile(km, 0.99)) if len(km) else 0, 0.5)
