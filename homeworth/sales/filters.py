"""The rules under `data.keep`."""

import numpy as np

from homeworth.errors import HomeworthError, did_you_mean
from homeworth.params.sections import Cell, KeepRule
from homeworth.sales.inference import date_column, infer_column, number_column
from homeworth.sales.roles import Roles
from homeworth.tables.dates import read_day
from homeworth.tables.numbers import read_number
from homeworth.tables.table import Table
from homeworth.tables.text import category_key, read_categories


def kept_by(table: Table, rule: KeepRule, setting: str, roles: Roles) -> np.ndarray:
    name = table.find(rule.column, f"{setting}.column")
    kept = np.ones(len(table), dtype=bool)
    if rule.among is not None:
        kept &= _is_among(table, name, rule.among, f"{setting}.in")
    if rule.not_in is not None:
        kept &= ~_is_among(table, name, rule.not_in, f"{setting}.not_in")
    ends = (("min", rule.min, np.greater_equal), ("max", rule.max, np.less_equal))
    for end, bound, compare in ends:
        if bound is None:
            continue
        number = read_number(bound).point if isinstance(bound, str) else bound
        if [name] == roles.date or infer_column(table, name).kind == "date":
            kept &= compare(read_days(table, [name]), read_day(bound, f"{setting}.{end}"))
        elif np.isnan(number):
            raise HomeworthError(
                f'{setting}.{end} must be a number, as "{name}" is; got "{bound}".'
            )
        else:
            kept &= compare(number_column(table, name, name == roles.target).read(table)[0], number)
    return kept


def read_days(table: Table, names: list[str]) -> np.ndarray:
    if not names:
        return np.full(len(table), np.nan)
    column = date_column(table, names)
    days, unreadable = table.dates(names, column.date_order)
    if np.isfinite(days).sum() <= unreadable.sum():
        raise HomeworthError(f'data.date is "{column.name}", but that does not hold dates.')
    return days


def _is_among(table: Table, name: str, values: list[Cell | None], setting: str) -> np.ndarray:
    cells = read_categories(table.cells(name))
    keys = [category_key(each) for each in cells.categories]
    wanted = {category_key(value): value for value in values if value is not None}
    # A value that no row holds is a slip, which would silently keep or drop the wrong rows.
    for key in sorted(wanted.keys() - set(keys)):
        raise HomeworthError(
            f'{setting} lists "{wanted[key]}", but no row of "{name}" holds that. '
            + did_you_mean(wanted[key], cells.categories)
        )
    return np.array([*(key in wanted for key in keys), None in values])[cells.codes]
