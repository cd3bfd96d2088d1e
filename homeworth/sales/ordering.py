"""Place without coordinates: parcel numbers run in blocks, and house numbers along streets.

Sorting by either puts homes on a line, on which neighbours are found as they are on a map.
"""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from homeworth.archive import Array, Stored, require

Line = Literal["id", "address"]
# Longer keys differ, if at all, in what no longer says where a home is.
KEY_BYTES = 64


class Ordering(Stored):
    """The training sales' keys in order, (n, width) bytes, and the position of each, (n,)."""

    # The table's columns that the keys are made from.
    columns: list[str]
    # For ids: whether each run of digits is a number of its own, as in 12-3.
    by_pieces: bool = False
    keys: Array
    positions: Array
    usual_gap: float

    @model_validator(mode="after")
    def _is_a_line(self) -> Self:
        are_keys = self.keys.ndim == 2 and self.keys.dtype == np.uint8 and self.keys.size
        require(are_keys and self.positions.shape == (len(self.keys),), "keys and positions")
        return self

    @classmethod
    def fit(cls, keys: pd.Series, columns: list[str], by_pieces: bool = False) -> Self | None:
        distinct = np.unique(_as_bytes(keys.dropna(), None))
        if len(distinct) < 3:
            return None
        shared = _shared_length(distinct[:-1], distinct[1:])
        # Two neighbours in the order lie as far apart as there are keys that begin as both do:
        # near if they are alone in a block, and far if they are in different districts.
        gaps = np.empty(len(shared))
        for length in np.unique(shared):
            runs = np.concatenate([[0], np.cumsum(shared < length)])
            gaps[shared == length] = np.bincount(runs)[runs[1:]][shared == length]
        return cls(
            columns=columns,
            by_pieces=by_pieces,
            keys=_as_matrix(distinct),
            positions=np.concatenate([[0], np.cumsum(gaps)]),
            usual_gap=float(np.median(gaps)),
        )

    def positions_of(self, keys: pd.Series) -> np.ndarray:
        """A new key lies beside the known one that begins most as it does. A missing one is NaN."""
        width, last = self.keys.shape[1], len(self.keys) - 1
        known = np.ascontiguousarray(self.keys).view(f"S{width}")[:, 0]
        new = _as_bytes(keys.fillna(""), width)
        at = np.searchsorted(known, new)
        left, right = np.maximum(at - 1, 0), np.minimum(at, last)
        to_left, to_right = (_shared_length(new, known[each]) for each in (left, right))
        start, end = self.positions[left], self.positions[right]
        step = np.minimum(self.usual_gap, end - start) / 2
        positions = np.select(
            [new == known[right], at == 0, at > last, to_left > to_right, to_left < to_right],
            [end, end - self.usual_gap, start + self.usual_gap, start + step, end - step],
            (start + end) / 2,
        )
        # A key that begins like no other, not even as all of them do, is of another system.
        is_foreign = np.maximum(to_left, to_right) < _shared_length(known[:1], known[-1:])
        return np.where(keys.isna() | is_foreign, np.nan, positions)


def _as_bytes(keys: pd.Series, width: int | None) -> np.ndarray:
    encoded = np.array([key.encode()[:KEY_BYTES] for key in keys.tolist()], dtype="S")
    return encoded.astype(f"S{width}") if width else encoded


def _as_matrix(keys: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(keys).view(np.uint8).reshape(len(keys), keys.itemsize)


def _shared_length(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The length of the common prefix of each pair of keys."""
    differ = _as_matrix(first) != _as_matrix(second)
    return np.where(differ.any(axis=1), differ.argmax(axis=1), differ.shape[1])
