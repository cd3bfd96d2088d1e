"""Averages of the price by category in which no sale, and no home, takes part in its own."""

from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.sampling.folds import linked
from homeworth.sampling.rows import NO_HOME, Facts

PARTS = 10
ALL_PARTS = PARTS


def deal_parts(facts: Facts, seed: int) -> np.ndarray:
    """A part for each row, the same for rows of one unit or one home."""
    clusters = np.unique(linked(facts.unit, facts.home), return_inverse=True)[1]
    return (np.random.default_rng(seed).permutation(clusters.max() + 1) % PARTS)[clusters]


class SoldHomes(Stored):
    """The part of each home that was learned from, so that pricing it leaves that part out."""

    homes: Array
    parts: Array

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        require(self.homes.shape == self.parts.shape and self.homes.ndim == 1, "homes and parts")
        require(np.isin(self.parts, np.arange(PARTS)).all(), "the parts")
        return self

    @classmethod
    def of(cls, facts: Facts, parts: np.ndarray) -> Self:
        homes, first = np.unique(facts.home, return_index=True)
        return cls(
            homes=homes[homes != NO_HOME], parts=parts[first][homes != NO_HOME].astype(np.int8)
        )

    def parts_of(self, facts: Facts) -> np.ndarray:
        if not len(self.homes):
            return np.full(len(facts.home), ALL_PARTS)
        at = np.minimum(np.searchsorted(self.homes, facts.home), len(self.homes) - 1)
        return np.where(self.homes[at] == facts.home, self.parts[at], ALL_PARTS)


class LevelMeans(Stored):
    """Each level's mean, shrunk towards the overall mean by how little evidence it has."""

    # A line for each part left out, then for none; a column for each level, then for new ones.
    means: Array

    @model_validator(mode="after")
    def _has_every_part(self) -> Self:
        require(self.means.ndim == 2 and len(self.means) == PARTS + 1, "the category means")
        return self

    @classmethod
    def fit(cls, codes: np.ndarray, levels: int, values: np.ndarray, parts: np.ndarray) -> Self:
        cells = parts * (levels + 1) + codes % (levels + 1)

        def without_each_part(weights: np.ndarray | None) -> np.ndarray:
            own = np.bincount(cells, weights, (PARTS + 1) * (levels + 1)).reshape(PARTS + 1, -1)
            return own.sum(axis=0) - own

        counts, sums, squares = map(without_each_part, (None, values, values**2))
        overall = sums.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        prior = np.array(
            [[_prior_weight(*line)] for line in zip(counts, sums, squares, strict=True)]
        )
        means = (sums + prior * overall) / (counts + prior)
        means[:, -1] = overall[:, 0]
        return cls(means=means)

    def lookup(self, codes: np.ndarray, parts: np.ndarray) -> np.ndarray:
        return self.means[parts, codes]


def _prior_weight(counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> float:
    """How many rows the overall mean is worth: the variance within levels over that between."""
    seen = counts > 0
    counts, sums, total, levels = counts[seen], sums[seen], counts.sum(), seen.sum()
    if levels < 2 or total <= levels:
        return 10.0
    explained = (sums**2 / counts).sum()
    within = (squares.sum() - explained) / (total - levels)
    among = (explained - sums.sum() ** 2 / total) / (levels - 1)
    between = (among - within) * (levels - 1) / (total - (counts**2).sum() / total)
    return float(np.clip(within / between, 0.3, 100)) if between > 0 else 100.0
