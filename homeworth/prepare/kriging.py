"""Weights for nearby sales that allow for how much those sales repeat one another."""

import numpy as np

# The share of a sale's price that no neighbour can explain, and that only a like one can.
NUGGET = 0.25
BY_LIKENESS = 0.6


def kriging_weights(
    offsets: np.ndarray, gaps: np.ndarray, seen: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """`offsets` and `gaps` hold each neighbour's place and traits, less those of the home."""
    apart, unlike = _squared_distances(offsets), _squared_distances(gaps)
    usual_gap = (unlike[:, 0, 1:] * seen).sum(axis=1) / np.maximum(seen.sum(axis=1), 1).astype(
        np.float32
    )
    covariance = np.exp(np.sqrt(apart) / -reach[:, None, None])
    covariance *= (
        1 - BY_LIKENESS + BY_LIKENESS * np.exp(unlike / (-2 * usual_gap - 1e-9)[:, None, None])
    )
    among = covariance[:, 1:, 1:] * (seen[:, :, None] & seen[:, None, :])
    among += NUGGET * np.eye(seen.shape[1], dtype=np.float32)
    return np.linalg.solve(among, covariance[:, 1:, :1] * seen[:, :, None])[:, :, 0]


def _squared_distances(points: np.ndarray) -> np.ndarray:
    """Between all pairs, with the home itself, at the origin, put first."""
    points = np.pad(points, ((0, 0), (1, 0), (0, 0)))
    squares = (points**2).sum(axis=2)
    distances = points @ np.ascontiguousarray(-2 * points.transpose(0, 2, 1))
    distances += squares[:, :, None]
    distances += squares[:, None, :]
    return np.maximum(distances, 0, out=distances)
