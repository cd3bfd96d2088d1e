"""Reading the columns that a split needs, and making it."""

from typing import Any

import numpy as np
import pandas as pd

from homeworth.checks.eligibility import Eligible
from homeworth.errors import HomeworthError
from homeworth.params.sections import Data, Split
from homeworth.sales.assignment import (
    Assignment,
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


def strata_of(table: Table, sales: Eligible, split: Split) -> pd.Categorical:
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


def assign(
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
