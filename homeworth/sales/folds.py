"""The sales as they were split, and the folds that are cut from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.numerics.blocks import spread_sample
from homeworth.sales.price_index import PublishedIndex
from homeworth.sales.rows import Evidence, Rows
from homeworth.sales.schema import Schema

FINAL = "final"


@dataclass(frozen=True)
class Sales:
    """Two frames under one index, which is each row's position in the user's table."""

    schema: Schema
    homes: pd.DataFrame
    # Each sale's fold, group, home, fingerprint and line; and its price, unless that is hidden.
    meta: pd.DataFrame

    def __len__(self) -> int:
        return len(self.homes)

    @property
    def prices(self) -> np.ndarray:
        return self.meta["price"].to_numpy()

    def rows(self) -> Rows:
        known = {name: values.to_numpy() for name, values in self.meta.items() if name != "line"}
        return Rows.of(self.schema, self.homes, **known)

    def with_prices(self, prices: pd.Series) -> "Sales":
        return Sales(self.schema, self.homes, self.meta.assign(price=prices))

    def sample(self, count: int) -> "Sales":
        return self.loc(self.homes.index[spread_sample(len(self), count)])

    def loc(self, rows: np.ndarray | pd.Index) -> "Sales":
        return Sales(self.schema, self.homes.loc[rows], self.meta.loc[rows])


class FoldPlan(Stored):
    # One means a single validation set.
    n_folds: int = 1
    # Whether a fold trains only on the sales before it.
    by_time: bool = False
    # What every fold may know of prices past its last sale.
    published: PublishedIndex | None = None
    # By column: 1 if its rise never lowers a value, and -1 if it never raises one.
    monotone: dict[str, int] = {}
    # The columns of the date of sale, and the columns that only formulas may read.
    date: list[str] = []
    operands: list[str] = []
    # For the screen: the column of the year built, and whether a price may be several homes' total.
    built: str | None = None
    bundles: bool = False

    @property
    def names(self) -> list[str]:
        """Of the folds of the cross-validation; FINAL is not among them."""
        return [f"fold_{number}" for number in range(self.n_folds)]

    def cut(self, name: str, train: Rows, test: Rows) -> "Fold":
        if name == FINAL:
            return Fold(FINAL, train, test, self)
        number, fold = self.names.index(name), train.meta.fold
        validates = fold == number if self.n_folds > 1 else fold >= 0
        trains = fold < number if self.by_time else ~validates
        return Fold(name, train.take(trains), train.take(validates), self)


@dataclass(frozen=True)
class Fold:
    """Rows to fit on, and rows to score the fit on.

    The last fold, FINAL, fits on all training rows. Its validation rows are the test homes,
    without their prices.
    """

    name: str
    train: Rows
    validation: Rows
    plan: FoldPlan = FoldPlan()
    # Of the validation rows, once the features are made.
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Splits:
    train: Sales
    # Without prices, so that nothing before the evaluation can read them.
    test: Sales
    plan: FoldPlan

    def folds(self) -> Iterator[Fold]:
        """Every fold, made when it is asked for; FINAL comes last."""
        train, test = self.train.rows(), self.test.rows()
        return (self.plan.cut(name, train, test) for name in (*self.plan.names, FINAL))

    def all_sales(self, test_prices: pd.Series) -> Sales:
        train, test = self.train, self.test.with_prices(test_prices)
        homes, meta = stacked(train.homes, test.homes), pd.concat([train.meta, test.meta])
        return Sales(train.schema, homes, meta)


def without_prices(rows: Rows) -> Rows:
    """Validation rows as a step is shown them, so that it cannot read their prices by mistake."""
    return rows.with_meta(price=np.full(len(rows), np.nan))


def stacked(*frames: pd.DataFrame) -> pd.DataFrame:
    """Typed homes one under another. Categories stay so, though each frame has its own."""
    both = pd.concat(frames)
    for name in frames[0].select_dtypes("category"):
        both[name] = both[name].astype("category")
    return both
