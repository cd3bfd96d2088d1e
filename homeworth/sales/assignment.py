"""Assigning each sale to the test set, to one fold's validation rows, or to training alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.params.sections import Split

TEST = -2
ONLY_TRAINS = -1
# The share of the training rows in a single validation set: that of one fold in five.
VALIDATION_SHARE = 0.2
# A single validation set is cut into this many slices, which stand in for folds wherever a
# choice must be scored on other rows than it was made on.
SLICES = 5
# One row has no spread, so it has no R².
MIN_ROWS_PER_FOLD = 2
# Under `folds: auto`. Small tables cannot spare a fifth of their rows, tiny ones cannot fill ten
# folds, and in large ones a single validation set is precise enough.
TEN_FOLD_ROWS = range(50, 1_001)
SINGLE_SET_ROWS = 60_000


class TooFewRows(HomeworthError):
    """The sales cannot be cut as asked."""


@dataclass(frozen=True)
class Assignment:
    """Rows of one group always share a fold."""

    fold: np.ndarray
    group: np.ndarray
    n_folds: int


def assign_at_random(group: np.ndarray, strata: np.ndarray, split: Split, seed: int) -> Assignment:
    """Stratified group k-fold: groups are spread evenly by stratum, and by their size."""
    _, first_rows, group, sizes = np.unique(
        group, return_index=True, return_inverse=True, return_counts=True
    )
    strata, fold = strata[first_rows], np.full(len(sizes), ONLY_TRAINS)
    if split.test_size:
        fold[_test_groups(strata, sizes, split, seed)] = TEST
    training = np.random.default_rng(seed).permutation(np.flatnonzero(fold != TEST))
    n_folds = _fold_count(split, int(sizes[training].sum()))
    ordered = training[np.lexsort((-sizes[training], strata[training]))]
    n_bins = n_folds if n_folds > 1 else round(SLICES / VALIDATION_SHARE)
    # Going there and back keeps the first bin from always getting the larger group.
    position = np.arange(len(ordered)) % (2 * n_bins)
    bins = np.minimum(position, 2 * n_bins - 1 - position)
    if n_folds == 1:
        stride = n_bins // SLICES
        bins = np.where(bins % stride, ONLY_TRAINS, bins // stride)
    fold[ordered] = bins
    return _checked(Assignment(fold[group], group, n_folds), split)


def assign_by_time(group: np.ndarray, days: np.ndarray, split: Split) -> Assignment:
    """An expanding-window split: the newest sales are the test. An undated sale only trains."""
    fold = np.full(len(days), ONLY_TRAINS)
    days = pd.Series(days).groupby(group, sort=False).transform("max").to_numpy()
    dated = np.isfinite(days)
    if split.test_size:
        fold[dated & (_periods(days, dated, [1 - split.test_size]) == 1)] = TEST
    training = dated & (fold != TEST)
    n_folds = _fold_count(split, int(training.sum()))
    if split.folds == "auto":
        n_folds = max(min(n_folds, SLICES, len(np.unique(days[training])) - 1), 1)
    if n_folds > 1:
        periods = _periods(days, training, np.arange(1, n_folds + 1) / (n_folds + 1))
        fold[training] = periods[training] - 1
    else:
        newest = training & (_periods(days, training, [1 - VALIDATION_SHARE]) == 1)
        fold[newest] = np.unique(group[newest], return_inverse=True)[1] % SLICES
    return _checked(Assignment(fold, group, n_folds), split)


def map_blocks(points: np.ndarray, count: int) -> np.ndarray:
    """A k-d partition of points (n, 3): the fullest block is halved along its longer side.

    Returns each row's block, or -1 where its place is unknown.
    """
    blocks = [np.flatnonzero(np.isfinite(points[:, 0]))]
    whole: list[np.ndarray] = []
    while blocks and len(blocks) + len(whole) < count:
        rows = blocks.pop(max(range(len(blocks)), key=lambda at: len(blocks[at])))
        if len(rows) < 2 or not np.ptp(points[rows], axis=0).any():
            whole.append(rows)
            continue
        along = points[rows, points[rows].std(axis=0).argmax()]
        middle = np.median(along)
        lower = along <= middle if middle < along.max() else along < middle
        blocks += [rows[lower], rows[~lower]]
    numbers = np.full(len(points), -1)
    for number, rows in enumerate(blocks + whole):
        numbers[rows] = number
    return numbers


def connected_groups(*keys: np.ndarray) -> np.ndarray:
    """Connected components: one number for rows that share any key, directly or through others.

    A key of -1 links nothing. Groups are numbered in the order of their first rows.
    """
    edges = []
    for key in keys:
        rows = np.flatnonzero(key != -1)
        _, first, same = np.unique(key[rows], return_index=True, return_inverse=True)
        edges.append([rows, rows[first][same]])
    starts, ends = np.hstack(edges)
    return linked_by(starts, ends, len(keys[0]))


def linked_by(starts: np.ndarray, ends: np.ndarray, n_rows: int) -> np.ndarray:
    """One number for rows that these pairs connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(starts), dtype=bool), (starts, ends)), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1]


def _test_groups(strata: np.ndarray, sizes: np.ndarray, split: Split, seed: int) -> np.ndarray:
    count = int(np.ceil(split.test_size * len(sizes)))
    members = np.bincount(strata)
    if split.kind == "stratified" and (members > 0).sum() <= min(count, len(sizes) - count):
        from sklearn.model_selection import StratifiedShuffleSplit

        # A stratum of one cannot be on both sides, so it joins the largest.
        strata = np.where(members[strata] < 2, members.argmax(), strata)
        splitter = StratifiedShuffleSplit(1, test_size=split.test_size, random_state=seed)
        return next(splitter.split(strata, strata))[1]
    # The same rows as scikit-learn's train_test_split, when every group is one row.
    order = np.random.RandomState(seed).permutation(len(sizes))
    before = np.cumsum(sizes[order]) - sizes[order]
    return order[before < split.test_size * sizes.sum()]


def _periods(days: np.ndarray, rows: np.ndarray, shares: list[float] | np.ndarray) -> np.ndarray:
    """Cut between dates, as near to the shares as the dates allow, leaving no period empty."""
    dates, counts = np.unique(days[rows], return_counts=True)
    if len(dates) <= len(shares):
        raise TooFewRows(
            f"split.kind is time, but the sales fall on too few dates ({len(dates)}) to cut them. "
            "Lower split.folds, or choose another split.kind."
        )
    reached = np.cumsum(counts) / counts.sum()
    cuts = [-1]
    for number, share in enumerate(shares):
        latest = len(dates) - 1 - (len(shares) - number)
        cuts.append(int(np.clip(np.abs(reached - share).argmin(), cuts[-1] + 1, latest)))
    return np.searchsorted(dates[cuts[1:]], days)


def _fold_count(split: Split, n_rows: int) -> int:
    if split.folds != "auto":
        return split.folds
    return 1 if n_rows > SINGLE_SET_ROWS else 10 if n_rows in TEN_FOLD_ROWS else 5


def _checked(assignment: Assignment, split: Split) -> Assignment:
    fold = assignment.fold
    slices = assignment.n_folds if assignment.n_folds > 1 else SLICES
    if np.bincount(fold[fold >= 0], minlength=slices).min() < MIN_ROWS_PER_FOLD:
        training = fold != TEST
        groups = len(np.unique(assignment.group[training]))
        kind = {"group": "groups", "spatial": "map blocks"}.get(split.kind, "distinct sales")
        raise TooFewRows(
            f"There are too few rows to judge a model: {training.sum()} training rows ({groups} "
            f"{kind}) with split.folds at {assignment.n_folds}. Add sales, or change split.folds."
        )
    return assignment
