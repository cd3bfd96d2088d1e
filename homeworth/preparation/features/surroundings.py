"""The spatial lag: for each training row, a mean over other sales at about the same place."""

from collections.abc import Callable

import numpy as np

from homeworth.preparation.features.step import Training
from homeworth.sales.rows import Rows

# From values (n,) or (n, p) to their local means, in the same shape.
SpatialLag = Callable[[np.ndarray], np.ndarray]


def surroundings(rows: Rows, training: Training) -> SpatialLag:
    """By the map; without one, by the order or the area that says most about the price."""
    if training.map and training.map.map.space == "map":
        return training.map.spatial_weights.dot
    lags = [
        _others_in(areas.codes(rows.columns[name]) + 1) for name, areas in training.areas.items()
    ]
    lags += [training.map.spatial_weights.dot] if training.map else []
    y = np.log(rows.meta.price) - np.log(rows.meta.price).mean()
    return min(lags, key=lambda lag: (y - lag(y)).var(), default=np.zeros_like)


def _others_in(areas: np.ndarray) -> SpatialLag:
    from scipy.sparse import csr_array

    members = csr_array((np.ones(len(areas), dtype=np.float32), (areas, np.arange(len(areas)))))
    # Dividing by one more than the others' count shrinks small areas towards the whole.
    weights = (1 / np.bincount(areas)[areas]).astype(np.float32)
    return lambda values: (((members @ values)[areas] - values).T * weights).T
