"""Cross-fitting: means of the price in which no sale, and no home, takes part in its own."""

from typing import Self

import numpy as np
from pydantic import model_validator

from homeworth.archive import Array, Stored, require
from homeworth.sales.assignment import connected_groups
from homeworth.sales.identity import NO_HOME
from homeworth.sales.rows import NO_INNER_FOLD, Rows

# With ten, a training row's features rest on nine tenths of what a new row's do.
N_INNER_FOLDS = 10
# The overall mean is worth this many rows at least and at most, and ten where the data cannot say.
MIN_PRIOR_ROWS, MAX_PRIOR_ROWS, DEFAULT_PRIOR_ROWS = 0.3, 100.0, 10.0


class InnerFolds(Stored):
    """The inner fold of each home that was learned from, so that pricing it leaves that out."""

    # In rising order.
    homes: Array
    folds: Array

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        require(self.homes.shape == self.folds.shape and self.homes.ndim == 1, "homes and folds")
        require(np.isin(self.folds, np.arange(N_INNER_FOLDS)).all(), "the inner folds")
        return self

    @classmethod
    def fit_transform(cls, rows: Rows, seed: int) -> tuple[Self, Rows]:
        """Rows of one group, or of one home, share an inner fold."""
        groups = connected_groups(rows.meta.group, rows.meta.home)
        shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)
        folds = (shuffled % N_INNER_FOLDS).astype(np.int8)[groups]
        homes, first = np.unique(rows.meta.home, return_index=True)
        known = homes != NO_HOME
        return cls(homes=homes[known], folds=folds[first][known]), rows.with_meta(inner_fold=folds)

    def transform(self, rows: Rows) -> Rows:
        if not len(self.homes):
            return rows
        at = np.minimum(np.searchsorted(self.homes, rows.meta.home), len(self.homes) - 1)
        known = self.homes[at] == rows.meta.home
        return rows.with_meta(inner_fold=np.where(known, self.folds[at], NO_INNER_FOLD))


class CategoryMeans(Stored):
    """Target encoding with empirical Bayes shrinkage.

    A category with n rows and sum s gets (s + m·μ) / (n + m), where μ is the overall mean and m
    is `prior_rows`.
    """

    # (inner folds + 1, categories + 1): a line without each inner fold, then one with all rows;
    # a column for each category, then one for unknown ones. So an index of -1 means "none".
    means: Array

    @model_validator(mode="after")
    def _has_every_inner_fold(self) -> Self:
        require(self.means.ndim == 2 and len(self.means) == N_INNER_FOLDS + 1, "the category means")
        return self

    @classmethod
    def fit(
        cls, codes: np.ndarray, n_categories: int, values: np.ndarray, inner_fold: np.ndarray
    ) -> Self:
        shape = N_INNER_FOLDS + 1, n_categories + 1
        cells = np.ravel_multi_index((inner_fold, codes), shape, mode="wrap")

        def totals_without_each_fold(weights: np.ndarray | None) -> np.ndarray:
            own = np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
            return own.sum(axis=0) - own

        counts, sums, squares = map(totals_without_each_fold, (None, values, values**2))
        overall = sums.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        prior = np.array([[prior_rows(*line)] for line in zip(counts, sums, squares, strict=True)])
        means = (sums + prior * overall) / (counts + prior)
        means[:, -1] = overall[:, 0]
        return cls(means=means)

    def lookup(self, codes: np.ndarray, inner_fold: np.ndarray | int) -> np.ndarray:
        return self.means[inner_fold, codes]


def prior_rows(counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> float:
    """How many rows the overall mean is worth: σ²_within / σ²_between, by one-way ANOVA.

    The arguments are each category's count, sum and sum of squares. With N rows in k categories,
    σ²_between = (MS_between − MS_within) (k − 1) / (N − Σn² / N).
    """
    seen = counts > 0
    counts, sums, n_rows, k = counts[seen], sums[seen], counts.sum(), seen.sum()
    if k < 2 or n_rows <= k:
        return DEFAULT_PRIOR_ROWS
    explained = (sums**2 / counts).sum()
    within = (squares.sum() - explained) / (n_rows - k)
    among = (explained - sums.sum() ** 2 / n_rows) / (k - 1)
    between = (among - within) * (k - 1) / (n_rows - (counts**2).sum() / n_rows)
    if between <= 0:
        return MAX_PRIOR_ROWS
    return float(np.clip(within / between, MIN_PRIOR_ROWS, MAX_PRIOR_ROWS))
