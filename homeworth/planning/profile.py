"""What can be seen of each column without a look at the prices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import spread_sample
from homeworth.sales.inference import SAMPLE_ROWS, infer_column
from homeworth.sales.schema import Column
from homeworth.tables.numbers import scan_numbers
from homeworth.tables.table import Table
from homeworth.tables.text import MISSING_WORDS, distinct_cells
from homeworth.tables.vocabulary import hints_at

# Copies are looked for among this many rows, which is plenty to draw a sample from.
_SEARCHED_ROWS = 200_000


@dataclass(frozen=True)
class Profile:
    """One column, on a sample of the distinct rows that have a price."""

    table: Table
    name: str
    rows: np.ndarray

    @classmethod
    def of_rows(cls, table: Table, names: list[str], rows: np.ndarray) -> list["Profile"]:
        return [cls(table, name, rows[spread_sample(len(rows), SAMPLE_ROWS)]) for name in names]

    @cached_property
    def cells(self) -> pd.Series:
        return self.table.cells(self.name).iloc[self.rows].reset_index(drop=True)

    @cached_property
    def texts(self) -> pd.Series:
        """The filled cells, as text."""
        places, distinct = distinct_cells(self.cells)
        texts = pd.Series(pd.array([*distinct, ""], dtype="str")[places]).str.strip()
        return texts[~texts.str.lower().isin(MISSING_WORDS)]

    @cached_property
    def column(self) -> Column:
        return infer_column(self.table, self.name, self.rows)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The values of a column of numbers, without the missing ones; else none."""
        if self.column.kind != "number":
            return np.zeros(0)
        scan = scan_numbers(self.cells)
        values = scan.values(self.column.format, scan.decimal or "point")[scan.places]
        return values[np.isfinite(values)]

    @cached_property
    def n_distinct(self) -> int:
        return self.texts.nunique()

    @property
    def filled(self) -> float:
        return len(self.texts) / len(self.rows)

    @property
    def distinct(self) -> float:
        return self.n_distinct / max(len(self.texts), 1)

    @property
    def is_whole(self) -> bool:
        return len(self.numbers) > 0 and not (self.numbers % 1).any()

    def hints(self, *vocabularies: frozenset[str]) -> bool:
        return any(hints_at(self.name, words) for words in vocabularies)

    def share_matching(self, pattern: str) -> float:
        return float(self.texts.head(2_000).str.contains(pattern).mean()) if len(self.texts) else 0


def profile_columns(table: Table, has_price: np.ndarray) -> dict[str, Profile]:
    """Copies are left out, since they would make every column look like a category."""
    rows = np.flatnonzero(has_price)
    rows = rows[spread_sample(len(rows), _SEARCHED_ROWS)]
    frame = pd.DataFrame({name: table.cells(name).iloc[rows] for name in table.names})
    columns = Profile.of_rows(table, table.names, rows[~frame.duplicated().to_numpy()])
    return {each.name: each for each in columns}
