"""Which rows are sales to learn from, with a count of every row that is not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError, did_you_mean
from homeworth.params.sections import Data, KeepRule
from homeworth.reading.dates import read_day
from homeworth.reading.inference import Roles, date_column, infer_column, number_column
from homeworth.reading.table import Table
from homeworth.reading.text import category_key, cell_text, read_categories

# A bundle is so many rows with one price on one day that chance gives fewer than this.
BUNDLE_CHANCE = 0.005


@dataclass(frozen=True)
class Eligible:
    """`rows` are positions in the table; prices and days are those rows'."""

    rows: np.ndarray
    prices: np.ndarray
    days: np.ndarray
    left_out: dict[str, int]
    # Every price above zero, before any rule left a row out.
    priced: np.ndarray


def find_sales(table: Table, roles: Roles, data: Data) -> Eligible:
    if not len(table):
        raise HomeworthError(f"{table.title} has a header but no rows.")
    prices, unreadable = number_column(table, roles.target).read(table)
    _refuse_misread_prices(table, roles.target, prices, unreadable)
    days = _days(table, roles.date)
    kept = np.ones(len(table), dtype=bool)
    left_out: dict[str, int] = {}

    def leave_out(reason: str, rows: np.ndarray) -> None:
        if count := int((rows & kept).sum()):
            left_out[reason] = count
        kept[rows] = False

    leave_out("no_price", np.isnan(prices))
    leave_out("zero_or_negative_price", prices <= 0)
    for number, rule in enumerate(data.keep):
        leave_out(
            f"keep[{number}] {rule.column}", ~_kept_by(table, rule, f"data.keep[{number}]", roles)
        )
    if not kept.any():
        raise HomeworthError(f"No sale in {table.title} is left to learn from: {left_out}.")
    leave_out("token_price", prices < data.token_price * _median_real_price(prices[kept], data))
    if data.bundles == "drop":
        if not roles.date:
            raise HomeworthError("data.bundles is drop, which needs data.date.")
        leave_out("bundle", find_bundles(np.where(kept, prices, np.nan), days))
    if len(np.unique(prices[kept])) < 2:
        raise HomeworthError(
            f'Every sale has the same "{roles.target}", so there is nothing to learn.'
        )
    return Eligible(np.flatnonzero(kept), prices[kept], days[kept], left_out, prices[prices > 0])


def find_bundles(prices: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Rows that share a date and a price more often than that price's popularity explains.

    A binomial test: each other sale at the price falls on the day with that day's share of sales.
    """
    from scipy.special import bdtrc

    sales = pd.DataFrame({"price": prices, "day": days}).dropna()
    together, at_price, on_day = (
        sales.groupby(keys)["price"].transform("size").to_numpy()
        for keys in (["price", "day"], ["price"], ["day"])
    )
    chance = bdtrc(np.maximum(together - 2, 0), np.maximum(at_price - 1, 1), on_day / len(sales))
    bundled = np.zeros(len(prices), dtype=bool)
    bundled[sales.index[(together > 1) & (chance < BUNDLE_CHANCE)]] = True
    return bundled


def _median_real_price(prices: np.ndarray, data: Data) -> float:
    # Where most deeds are $1 transfers, the plain median is itself a token price.
    top = np.quantile(prices, 0.9)
    return float(np.median(prices[prices >= top * min(data.token_price, 1e-4)]))


def _days(table: Table, name: str | None) -> np.ndarray:
    if name is None:
        return np.full(len(table), np.nan)
    days, unreadable = table.dates(name, date_column(table, name).day_first)
    if np.isfinite(days).sum() <= unreadable.sum():
        raise HomeworthError(f'data.date is "{name}", but that column does not hold dates.')
    return days


def _refuse_misread_prices(
    table: Table, name: str, prices: np.ndarray, unreadable: np.ndarray
) -> None:
    """Leaving out many real prices for their spelling would bias the model without a sign."""
    cells = table.cells(name)[unreadable].map(cell_text).astype("str")
    misread = cells[cells.str.contains(r"[1-9]")]
    if len(misread) > max(0.05 * np.isfinite(prices).sum(), 2):
        raise HomeworthError(
            f'{len(misread):,} cells of "{name}", such as "{misread.iloc[0]}", are not plain '
            "amounts in one unit. Write every price the same way."
        )
    if not (prices > 0).any():
        raise HomeworthError(f'data.target is "{name}", but that column holds no price above zero.')


def _kept_by(table: Table, rule: KeepRule, setting: str, roles: Roles) -> np.ndarray:
    name = table.find(rule.column, f"{setting}.column")
    kept = np.ones(len(table), dtype=bool)
    if rule.among is not None:
        kept &= _is_among(table, name, rule.among, f"{setting}.in")
    if rule.not_in is not None:
        kept &= ~_is_among(table, name, rule.not_in, f"{setting}.not_in")
    for end, bound, compare in (
        ("min", rule.min, np.greater_equal),
        ("max", rule.max, np.less_equal),
    ):
        if bound is None:
            continue
        if isinstance(bound, str) or name == roles.date or infer_column(table, name).kind == "date":
            limit = read_day(bound, f"{setting}.{end}")
            kept &= compare(_days(table, name), limit)
        else:
            kept &= compare(number_column(table, name).read(table)[0], bound)
    return kept


def _is_among(table: Table, name: str, values: list, setting: str) -> np.ndarray:
    cells = read_categories(table.cells(name))
    keys = [category_key(name) for name in cells.categories]
    wanted = {category_key(value) for value in values if value is not None}
    if wanted and wanted.isdisjoint(keys):
        first = next(value for value in values if value is not None)
        raise HomeworthError(
            f'{setting} lists "{first}", but no row of "{name}" holds that. '
            + did_you_mean(first, cells.categories)
        )
    return np.array([*(key in wanted for key in keys), None in values])[cells.codes]
