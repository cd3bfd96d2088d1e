"""The market sales near a home: on the map, or in the order of the ids or the addresses."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homeworth.numerics.blocks import spread_sample
from homeworth.preparation.features.nearby import point_tree, query
from homeworth.pricing.known_sales import KnownSales
from homeworth.sales.rows import Metadata, Space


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
    def _tree(self) -> Any:
        return point_tree(self._points[np.isfinite(self._points[:, 0]) & self.sales.is_market])

    @property
    def exists(self) -> bool:
        return self._tree.n > 1

    def distances(self, home: Metadata) -> np.ndarray:
        """From one home to every sale; NaN where either has no place."""
        return np.linalg.norm(self._points - home.points_in(self.space), axis=1)

    def remoteness(self, homes: Metadata) -> np.ndarray:
        """Each home's distance from its nearest sale; infinite where it has no place."""
        return self._nearest(homes.points_in(self.space), 1)[:, 0]

    def _nearest(self, points: np.ndarray, count: int) -> np.ndarray:
        return query(self._tree, points, min(count, self._tree.n)).km

    @cached_property
    def far(self) -> float:
        """Twice as far as nearly any sale is from its tenth nearest; half a kilometre at least."""
        km = self._nearest(self._points[spread_sample(len(self._points), 2_000)], 11)[:, -1]
        km = km[np.isfinite(km)]
        return max(2 * float(np.quantile(km, 0.99)) if len(km) else 0, 0.5)
