"""What one run judged, and how the sales of several runs are paired."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd

from homeworth.evaluation.breakdown import default_areas
from homeworth.sales.folds import Sales
from homeworth.sales.identity import hash_cells, hash_rows
from homeworth.training.selection import Selection

# With its price, either finds a sale in another run: its ids or else all its cells, which last when
# a file is sorted; or its line, which lasts when the columns change.
_MARKS = ["cells", "line"]


@dataclass(frozen=True)
class Run:
    """The frames have a row for each validation sale."""

    name: str
    selection: Selection
    # `price`, `fold`, `group`, and a key for each of the marks.
    sales: pd.DataFrame
    estimates: pd.DataFrame
    areas: pd.DataFrame
    # The digests of the user's files that it read.
    inputs: frozenset[str] = frozenset()

    @classmethod
    def of(cls, name: str, selection: Selection, train: Sales) -> Self:
        judged = train.loc(selection.estimates.index)
        schema, homes = judged.schema, judged.homes
        cells = hash_cells(homes, sorted(schema.ids or set(homes) - set(schema.text)))
        sales = judged.meta[["price", "fold", "group"]].assign(
            cells=_keys(cells, judged.prices),
            line=_keys(judged.meta["line"].to_numpy(), judged.prices),
        )
        areas = pd.DataFrame(default_areas(schema, homes), homes.index)
        return cls(name, selection, sales, selection.estimates, areas)

    @property
    def winner(self) -> pd.Series:
        return self.estimates[self.selection.best]

    @property
    def split(self) -> dict[str, object]:
        return self.selection.params["split"]

    def keyed_by(self, mark: str) -> Self:
        index = pd.Index(self.sales[mark].to_numpy())
        sales, estimates, areas = (
            frame.set_axis(index) for frame in (self.sales, self.estimates, self.areas)
        )
        return replace(self, sales=sales, estimates=estimates, areas=areas)


def paired(runs: Sequence[Run]) -> list[Run]:
    """The runs under the keys that pair the most of their sales."""
    ways = ([run.keyed_by(mark) for run in runs] for mark in _MARKS)
    return max(ways, key=lambda keyed: len(common_keys(keyed)))


def common_keys(runs: Sequence[Run]) -> pd.Index:
    return reduce(pd.Index.intersection, (run.sales.index for run in runs))


def _keys(marks: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """One for each sale; sales that are alike in both are told apart by their order."""
    hashes = pd.Series(hash_rows([marks, prices]))
    return (hashes + hashes.groupby(hashes).cumcount()).to_numpy()
