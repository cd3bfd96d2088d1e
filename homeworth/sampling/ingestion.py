"""From a table of cells to typed sales, each with its role."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.params.sections import Data, Split
from homeworth.reading.dates import day_text
from homeworth.reading.inference import Roles, infer_column, infer_schema, number_column
from homeworth.reading.labels import cell_text, read_labels
from homeworth.reading.schema import Schema, points_in_km, possible_places
from homeworth.reading.table import Table
from homeworth.sampling import folds
from homeworth.sampling.eligibility import Sales, find_sales
from homeworth.sampling.strata import cut_strata, stratum_shares


@dataclass(frozen=True)
class Ingested:
    """Frames are indexed by the row's position in the table."""

    schema: Schema
    homes: pd.DataFrame
    # Each sale's price, fold, unit and stratum.
    sales: pd.DataFrame
    account: dict[str, Any]
    unreadable_examples: dict[str, str]

    def part(self, test: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The homes and the sales of the test rows, or of the training rows."""
        rows = (self.sales["fold"] == folds.TEST) == test
        homes = self.homes[rows]
        for name in homes.select_dtypes("category"):
            homes[name] = homes[name].cat.remove_unused_categories()
        return homes, self.sales.loc[rows, ["price", "fold", "unit"]]

    def stratum_shares(self) -> pd.DataFrame:
        return stratum_shares(self.sales["stratum"], self.sales["fold"] == folds.TEST)


def ingest(table: Table, data: Data, split: Split, seed: int) -> Ingested:
    roles = Roles.find(table, data)
    sales = find_sales(table, roles, data)
    repeats = repeated_rows(table, roles, sales)
    strata = cut_strata(
        _stratified_values(table, sales, split), split.bins if split.kind == "stratified" else 5
    )
    assignment = _assign(table, roles, data, split, seed, sales, repeats, strata)
    is_test = assignment.fold == folds.TEST
    schema, set_aside = infer_schema(table, roles, data, sales.rows[~is_test])
    typed = schema.read(table)
    _refuse_impossible_places(schema, typed.homes.iloc[sales.rows[~is_test]])
    unreadable = {name: sales.rows[cells[sales.rows]] for name, cells in typed.unreadable.items()}
    unreadable = {name: rows for name, rows in unreadable.items() if len(rows)}
    account = {
        "rows": {
            "read": len(table),
            "priced": len(sales.priced),
            "used": len(sales.rows),
            "train": int((~is_test).sum()),
            "test": int(is_test.sum()),
            "repeated": len(repeats) - len(np.unique(repeats)),
            "left_out": sales.left_out,
        },
        "lines_skipped": table.skipped,
        "target": {
            "name": roles.target,
            "median": float(np.median(sales.prices)),
            "median_of_priced": float(np.median(sales.priced)),
        },
        "split": {"kind": split.kind, "folds": assignment.folds, **_periods(sales.days, is_test)},
        "columns": {
            "set_aside": set_aside,
            "excluded": [table.find(name, "data.exclude") for name in data.exclude],
            "unreadable_cells": {name: len(rows) for name, rows in unreadable.items()},
        },
    }
    parts = {
        "price": sales.prices,
        "fold": assignment.fold,
        "unit": assignment.unit,
        "stratum": strata,
    }
    return Ingested(
        schema,
        typed.homes.iloc[sales.rows],
        pd.DataFrame(parts, index=sales.rows),
        account,
        {name: cell_text(table.cells(name).iloc[rows[0]]) for name, rows in unreadable.items()},
    )


def unused_columns(table: Table, ingested: Ingested) -> pd.DataFrame:
    """The columns that the model does not read: a report may still be broken down by one."""
    names = [name for name in table.names if name not in (*ingested.homes, ingested.schema.target)]
    rows = ingested.homes.index
    return pd.DataFrame(
        {name: read_labels(table.cells(name).iloc[rows]) for name in names}, index=rows
    )


def summary_lines(ingested: Ingested) -> list[str]:
    rows, columns = ingested.account["rows"], ingested.account["columns"]
    lines = [
        f"{rows['read']:,} rows read: {rows['train']:,} to train on, {rows['test']:,} to test."
    ]
    unreadable = {
        name: f'{count:,}, such as "{ingested.unreadable_examples[name]}"'
        for name, count in columns["unreadable_cells"].items()
    }
    left_out = {
        reason.replace("_", " "): f"{count:,}" for reason, count in rows["left_out"].items()
    }
    lists = {
        "Rows left out": left_out,
        "Columns set aside": columns["set_aside"],
        "Unreadable cells, taken as gaps": unreadable,
    }
    for title, entries in lists.items():
        if entries:
            lines.append(
                f"{title}: "
                + "; ".join(f"{name} ({entry})" for name, entry in entries.items())
                + "."
            )
    return lines


def repeated_rows(table: Table, roles: Roles, sales: Sales) -> np.ndarray:
    """One number for rows that differ in nothing but an id or a counter."""
    keys = pd.DataFrame({"price": sales.prices, "day": sales.days})
    numbers = keys.groupby(["price", "day"], dropna=False, sort=False).ngroup().to_numpy().copy()
    for name in table.names:
        # Only rows that still have a match need a look, and they soon are few.
        matched = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
        if not len(matched):
            break
        cells = table.cells(name)
        if name in (roles.target, roles.date, *roles.ids) or cells.iloc[sales.rows].is_unique:
            continue
        codes = read_labels(cells.iloc[sales.rows[matched]]).codes.astype(np.int64) + 1
        numbers[matched] = (
            len(numbers) + pd.factorize(numbers[matched] * (len(codes) + 1) + codes)[0]
        )
        numbers = pd.factorize(numbers)[0]
    return numbers


def _stratified_values(table: Table, sales: Sales, split: Split) -> Any:
    if split.by is None or split.kind != "stratified":
        return sales.prices
    column = infer_column(table, table.find(split.by, "split.by"))
    if column.kind == "date":
        raise HomeworthError(f'split.by is "{split.by}", a date. Use split.kind: time for dates.')
    return column.read(table)[0][sales.rows]


def _assign(
    table: Table,
    roles: Roles,
    data: Data,
    split: Split,
    seed: int,
    sales: Sales,
    repeats: np.ndarray,
    strata: pd.Categorical,
) -> folds.Assignment:
    needs = {
        "time": ("data.date", roles.date),
        "group": ("split.by", split.by),
        "spatial": ("data.coordinates", roles.coordinates),
    }
    if split.kind in needs and not needs[split.kind][1]:
        raise HomeworthError(f"split.kind is {split.kind}, which needs {needs[split.kind][0]}.")
    if split.kind == "time":
        return folds.assign_by_time(repeats, sales.days, split)
    unit = repeats
    if split.kind == "group":
        groups = read_labels(table.cells(table.find(str(split.by), "split.by"))).codes
        unit = folds.linked(repeats, groups[sales.rows])
    elif split.kind == "spatial":
        first, second = (number_column(table, name).read(table)[0] for name in roles.coordinates)
        places = possible_places(first[sales.rows], second[sales.rows], data.coordinate_units)
        unit = folds.linked(
            repeats, folds.map_blocks(points_in_km(*places, data.coordinate_units), split.blocks)
        )
    codes = strata.codes if split.kind == "stratified" else np.zeros(len(unit), dtype=int)
    return folds.assign_at_random(unit, codes, split, seed)


def _refuse_impossible_places(schema: Schema, homes: pd.DataFrame) -> None:
    if schema.coordinates and np.isnan(schema.points(homes)[:, 0]).mean() > 0.95:
        raise HomeworthError(
            f"data.coordinates holds almost no places in {schema.units}. Give the latitude first, "
            "or set data.coordinate_units to metres or feet."
        )


def _periods(days: np.ndarray, is_test: np.ndarray) -> dict[str, list[str]]:
    """Months only: a first or last day would be one sale's."""
    parts = {"train_months": days[~is_test], "test_months": days[is_test]}
    return {
        name: [day_text(np.nanmin(part))[:7], day_text(np.nanmax(part))[:7]]
        for name, part in parts.items()
        if np.isfinite(part).any()
    }
