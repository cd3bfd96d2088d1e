"""Kriging: weights for nearby sales that allow for how much those sales repeat one another."""

import numpy as np

from homeworth.archive import Stored
from homeworth.preparation.features.nearby import NeighbourCount


class Kriging(Stored):
    """Simple kriging with an exponential covariance in space, and a Gaussian one in features.

    c(a, b) = exp(−distance / reach) · (1 − s + s · exp(−d² / 2m)), where d is the distance in
    features, m the mean of d² from the home to its neighbours, and s is `similarity_share`.
    A third factor, of the same form, fades with the time between two sales.
    The defaults were chosen by cross-validation.
    """

    # The nearest sales that take part. The time grows with the cube of this.
    n_sales: NeighbourCount = 24
    # The variance of a price that no neighbour explains, beside a shared variance of one.
    nugget: float = 0.25
    # The share of the covariance that only similar homes have in common.
    similarity_share: float = 0.6
    # The share that fades as two sales lie further apart in time, to 1/e after so many years.
    time_share: float = 0.4
    fading_years: float = 3.0

    def weights(
        self,
        offsets: np.ndarray,
        differences: np.ndarray,
        seen: np.ndarray,
        reach: np.ndarray,
        years: np.ndarray | None = None,
    ) -> np.ndarray:
        """w = (C + nugget · I)⁻¹ c, (n, k), for n homes with k neighbours each.

        `offsets` (n, k, 3) and `differences` (n, k, p) are each neighbour's place and features,
        less the home's, and `years` (n, k) is its date less the home's. A neighbour that is not
        `seen` (n, k) gets no weight. `reach` is (n,).
        """
        in_space, in_features = _squared_distances(offsets), _squared_distances(differences)
        n_seen = np.maximum(seen.sum(axis=1), 1).astype(np.float32)
        usual = (in_features[:, 0, 1:] * seen).sum(axis=1) / n_seen
        similarity = np.exp(in_features / (-2 * usual - 1e-9)[:, None, None])
        covariance = np.exp(np.sqrt(in_space) / -reach[:, None, None])
        covariance *= 1 - self.similarity_share + self.similarity_share * similarity
        if self.time_share and years is not None:
            years = np.pad(years, ((0, 0), (1, 0))).astype(np.float32) / -self.fading_years
            closeness = np.exp(-np.abs(years[:, :, None] - years[:, None, :]))
            covariance *= 1 - self.time_share + self.time_share * closeness
        among = covariance[:, 1:, 1:] * (seen[:, :, None] & seen[:, None, :])
        among += self.nugget * np.eye(seen.shape[1], dtype=np.float32)
        return np.linalg.solve(among, covariance[:, 1:, :1] * seen[:, :, None])[:, :, 0]


def _squared_distances(points: np.ndarray) -> np.ndarray:
    """Between all pairs, (n, k + 1, k + 1), with the home itself, at the origin, put first."""
    points = np.pad(points, ((0, 0), (1, 0), (0, 0)))
    squares = (points**2).sum(axis=2)
    distances = points @ np.ascontiguousarray(-2 * points.transpose(0, 2, 1))
    distances += squares[:, :, None]
    distances += squares[:, None, :]
    return np.maximum(distances, 0, out=distances)
