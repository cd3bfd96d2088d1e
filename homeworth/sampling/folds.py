"""Giving each sale its role: held out for the test, judged in one fold, or only trained on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.params.sections import Split

TEST = -2
ONLY_TRAINS = -1
VALIDATION_SHARE = 0.2
# With one validation set, this many slices of it play the part of folds.
SLICES = 5
FEWEST_PER_FOLD = 2


class TooFewRows(HomeworthError):
    """The sales cannot be cut as asked."""


@dataclass(frozen=True)
class Assignment:
    """Rows of one `unit` always share a role."""

    fold: np.ndarray
    unit: np.ndarray
    folds: int


def assign_at_random(unit: np.ndarray, strata: np.ndarray, split: Split, seed: int) -> Assignment:
    """Units are spread evenly by stratum, and by their number of rows."""
    _, first_rows, unit, sizes = np.unique(
        unit, return_index=True, return_inverse=True, return_counts=True
    )
    random = np.random.default_rng(seed)
    fold = np.full(len(sizes), ONLY_TRAINS)
    if split.test_size:
        fold[_held_out(strata[first_rows], sizes, split, seed)] = TEST
    training = random.permutation(np.flatnonzero(fold != TEST))
    folds = _fold_count(split, int(sizes[training].sum()))
    dealt = training[np.lexsort((-sizes[training], strata[first_rows][training]))]
    hands = folds if folds > 1 else round(SLICES / VALIDATION_SHARE)
    # Dealing there and back keeps the first hand from always getting the larger unit.
    turn = np.arange(len(dealt)) % (2 * hands)
    hand = np.minimum(turn, 2 * hands - 1 - turn)
    step = hands // SLICES
    fold[dealt] = hand if folds > 1 else np.where(hand % step, ONLY_TRAINS, hand // step)
    return _checked(Assignment(fold[unit], unit, folds), split)


def assign_by_time(unit: np.ndarray, days: np.ndarray, split: Split) -> Assignment:
    """The newest sales are the test. A sale with no date only trains."""
    fold = np.full(len(days), ONLY_TRAINS)
    dated = np.isfinite(days)
    if split.test_size:
        fold[dated & (_blocks(days, dated, [1 - split.test_size]) == 1)] = TEST
    training = dated & (fold != TEST)
    folds = _fold_count(split, int(training.sum()))
    if split.folds == "auto":
        folds = max(min(folds, SLICES, len(np.unique(days[training])) - 1), 1)
    if folds > 1:
        blocks = _blocks(days, training, np.arange(1, folds + 1) / (folds + 1))
        fold[training] = blocks[training] - 1
    else:
        newest = training & (_blocks(days, training, [1 - VALIDATION_SHARE]) == 1)
        fold[newest] = np.unique(unit[newest], return_inverse=True)[1] % SLICES
    return _checked(Assignment(fold, unit, folds), split)


def map_blocks(points: np.ndarray, count: int) -> np.ndarray:
    """Blocks with about as many sales each, made by halving the fullest along its longer side."""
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


def linked(*keys: np.ndarray) -> np.ndarray:
    """One number for rows that share any key, directly or through other rows. -1 links nothing."""
    numbers = np.arange(len(keys[0]))
    while True:
        before = numbers
        for key in keys:
            lowest = pd.Series(numbers).groupby(key, sort=False).transform("min").to_numpy()
            numbers = np.where(key == -1, numbers, lowest)
        numbers = numbers[numbers]
        if len(keys) == 1 or np.array_equal(before, numbers):
            return numbers


def _held_out(strata: np.ndarray, sizes: np.ndarray, split: Split, seed: int) -> np.ndarray:
    count = int(np.ceil(split.test_size * len(sizes)))
    members = np.bincount(strata)
    if split.kind == "stratified" and (members > 0).sum() <= min(count, len(sizes) - count):
        from sklearn.model_selection import StratifiedShuffleSplit

        # A stratum of one cannot be on both sides, so it joins the largest.
        strata = np.where(members[strata] < 2, members.argmax(), strata)
        splitter = StratifiedShuffleSplit(1, test_size=split.test_size, random_state=seed)
        return next(splitter.split(strata, strata))[1]
    # The same rows as scikit-learn's train_test_split, when every unit is one row.
    order = np.random.RandomState(seed).permutation(len(sizes))
    before = np.cumsum(sizes[order]) - sizes[order]
    return order[before < split.test_size * sizes.sum()]


def _blocks(days: np.ndarray, rows: np.ndarray, shares: list[float] | np.ndarray) -> np.ndarray:
    """Cut between dates, as near to the shares as the dates allow, leaving no block empty."""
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


def _fold_count(split: Split, rows: int) -> int:
    if split.folds != "auto":
        return split.folds
    return 1 if rows > 60_000 else 10 if 50 <= rows <= 1_000 else 5


def _checked(assignment: Assignment, split: Split) -> Assignment:
    fold = assignment.fold
    slices = assignment.folds if assignment.folds > 1 else SLICES
    smallest = np.bincount(fold[fold >= 0], minlength=slices).min()
    if smallest < FEWEST_PER_FOLD:
        training = fold != TEST
        units = len(np.unique(assignment.unit[training]))
        kind = {"group": "groups", "spatial": "map blocks"}.get(split.kind, "distinct sales")
        raise TooFewRows(
            f"There are too few rows to judge a model: {training.sum()} training rows ({units} "
            f"{kind}) with split.folds at {assignment.folds}. Add sales, or change split.folds."
        )
    return assignment
