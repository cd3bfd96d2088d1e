"""Whether the order of the ids, or of the addresses, says where homes are."""

import numpy as np

from homeworth.numerics.regression import NormalEquations
from homeworth.planning.areas import Categorising
from homeworth.preparation.features.nearby import N_SURROUNDING, point_tree, query
from homeworth.sales.rows import Space

# The share of the remaining variance that an order must explain. More is asked of ids beside
# coordinates, since a file to price would then need its ids.
MIN_EXPLAINED, MIN_BESIDE_A_MAP = 0.01, 0.05


def telling_orders(evidence: Categorising, areas: list[str]) -> list[Space]:
    """Those in which a sale's neighbours explain what the map, the areas and the numbers do not."""
    meta, residuals = evidence.sample.rows().meta, evidence.residuals
    known = [_around(meta.points, meta.home, residuals), *map(evidence.premiums, areas)]
    found: list[Space] = []
    for space in evidence.schema.lines:
        around = _around(meta.points_in(space), meta.home, residuals)
        needed = MIN_BESIDE_A_MAP if space == "id" and evidence.has_map else MIN_EXPLAINED
        # One more column explains about 1 / n by chance.
        needed += 10 / len(residuals)
        if _left(residuals, [*known, around]) < (1 - needed) * _left(residuals, known):
            found.append(space)
            known.append(around)
    return found


def _around(points: np.ndarray, homes: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The mean residual of the nearest other homes, the nearer counting more; or else zero."""
    placed = np.flatnonzero(np.isfinite(points[:, 0]))
    if len(placed) <= N_SURROUNDING:
        return np.zeros(len(points))
    found = query(point_tree(points[placed]), points, N_SURROUNDING + 1)
    others = placed[found.sales]
    weights = (
        np.isfinite(found.km) * (homes[others] != homes[:, None]) / (2 + np.arange(others.shape[1]))
    )
    return (weights * residuals[others]).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-9)


def _left(y: np.ndarray, columns: list[np.ndarray]) -> float:
    x = np.column_stack([np.ones(len(y)), *columns])
    return float((y - x @ NormalEquations.of(x, y).solve(0)).var())
