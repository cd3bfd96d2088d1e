"""Cutting the sales into the test set and the folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homeworth.checks.account import reason_text
from homeworth.checks.eligibility import Eligible
from homeworth.errors import HomeworthError
from homeworth.numerics.blocks import spread_sample
from homeworth.params.file import Params
from homeworth.params.sections import Data, Split
from homeworth.sales.assignment import (
    TEST,
    Assignment,
    TooFewRows,
    assign_at_random,
    assign_by_time,
    connected_groups,
    map_blocks,
)
from homeworth.sales.inference import coordinate_columns, infer_column
from homeworth.sales.roles import Roles
from homeworth.sales.strata import cut_strata
from homeworth.tables.points import points_in_km, possible_places
from homeworth.tables.table import Table
from homeworth.tables.text import read_categories

# Other splits are not stratified, but still report the shares of these bands of price.
REPORTED_BANDS = 5


@dataclass(frozen=True)
class Cut:
    """It depends on no column's type, and on no exclusion, so `init` makes it once."""

    sales: Eligible
    strata: pd.Categorical
    assignment: Assignment

    @classmethod
    def of(cls, table: Table, roles: Roles, sales: Eligible, params: Params) -> "Cut":
        data, split = params.section(Data), params.section(Split)
        strata = _strata(table, sales, split)
        try:
            assignment = _assign(table, roles, sales, strata, data, split, params.seed)
        except TooFewRows as error:
            if len(sales.rows) > len(table) / 2:
                raise
            counts = "; ".join(f"{reason_text(why)}: {n:,}" for why, n in sales.left_out.items())
            raise TooFewRows(
                f'Only {len(sales.rows):,} of {len(table):,} rows have a usable "{roles.target}" '
                f"({counts}). {error}"
            ) from None
        return cls(sales, strata, assignment)

    @property
    def is_test(self) -> np.ndarray:
        return self.assignment.fold == TEST

    @property
    def training_rows(self) -> np.ndarray:
        return self.sales.rows[~self.is_test]

    def sample(self, count: int, among: np.ndarray | None = None) -> "Cut":
        """Of the training sales, or of those `among` some rows of the table."""
        is_allowed = True if among is None else np.isin(self.sales.rows, among)
        at = np.flatnonzero(~self.is_test & is_allowed)
        at, own = at[spread_sample(len(at), count)], self.assignment
        assignment = replace(own, fold=own.fold[at], group=own.group[at])
        return Cut(self.sales.take(at), self.strata[at], assignment)


def _strata(table: Table, sales: Eligible, split: Split) -> pd.Categorical:
    if split.kind != "stratified":
        return cut_strata(sales.prices, REPORTED_BANDS)
    values: Any = sales.prices
    if split.by is not None:
        column = infer_column(table, table.find(split.by, "split.by"))
        if column.kind == "date":
            raise HomeworthError(
                f'split.by is "{split.by}", a date. Use split.kind: time for dates.'
            )
        values = column.read(table)[0][sales.rows]
    return cut_strata(values, split.bins)


def _assign(
    table: Table,
    roles: Roles,
    sales: Eligible,
    strata: pd.Categorical,
    data: Data,
    split: Split,
    seed: int,
) -> Assignment:
    needs = {
        "time": ("data.date", roles.date),
        "group": ("split.by", split.by),
        "spatial": ("data.coordinates", roles.coordinates),
    }
    if split.kind in needs and not needs[split.kind][1]:
        raise HomeworthError(f"split.kind is {split.kind}, which needs {needs[split.kind][0]}.")
    if split.kind == "time":
        return assign_by_time(sales.group, sales.days, split)
    group = sales.group
    if split.kind == "group":
        values = read_categories(table.cells(table.find(str(split.by), "split.by")))
        group = connected_groups(sales.group, values.codes[sales.rows])
    elif split.kind == "spatial":
        first, second = (
            column.read(table)[0] for column in coordinate_columns(table, roles.coordinates)
        )
        places = possible_places(first[sales.rows], second[sales.rows], data.coordinate_units)
        points = points_in_km(*places, data.coordinate_units)
        group = connected_groups(sales.group, map_blocks(points, split.blocks))
    codes = strata.codes if split.kind == "stratified" else np.zeros(len(group), dtype=int)
    return assign_at_random(group, codes, split, seed)
