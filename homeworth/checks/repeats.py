"""Finding the rows that are one sale: copies of it, and the parcels or buildings that it covers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import spread_sample
from homeworth.sales.assignment import connected_groups, linked_by
from homeworth.sales.identity import NO_HOME, id_numbers
from homeworth.sales.inference import counts_rows, infer_column
from homeworth.sales.roles import Roles
from homeworth.sales.schema import id_texts
from homeworth.tables.numbers import scan_numbers
from homeworth.tables.table import Table
from homeworth.tables.text import read_categories

# Rounding changes a number by at most this share, or from ten up by a half.
ROUNDING = 0.01
# One sale may be dated by its contract in one export, and by its deed in another.
SAME_SALE_DAYS = 45
# A bundle is so many rows with one price on one day that chance gives fewer than this.
BUNDLE_CHANCE = 0.005
# Rounding can put a copy a few places from its original, once the rows are sorted.
_REACH = 3


@dataclass(frozen=True)
class Repeats:
    """Each array has a value for each of the rows that were given."""

    # A later copy of a row.
    is_copy: np.ndarray
    # A lesser row of a sale that has a main one; and any row of a sale that has none.
    is_part: np.ndarray
    is_bundle: np.ndarray
    # One number for rows that may be one sale, and so must stay on one side of every split.
    group: np.ndarray


def find_repeats(
    table: Table,
    roles: Roles,
    rows: np.ndarray,
    prices: np.ndarray,
    days: np.ndarray,
    by_chance: bool,
    parcel_id: Sequence[str] = (),
) -> Repeats:
    """`by_chance` takes rows with one date and one rare price for one sale too.

    With a `parcel_id`, a sale of several parcels has no main row: each is valued on its own.
    """
    ids = [
        id_numbers(id_texts(table, name)[rows])
        for name in roles.ids
        if not _is_per_file(table, name)
    ]
    alike = _alike(table, roles, rows, prices, days)
    by_id = [_same_sale(numbers, prices, days) for numbers in ids]
    is_copy = pd.DataFrame(np.column_stack([alike, *ids])).duplicated().to_numpy()
    # A later export may have revised a sale's other cells.
    file = pd.Series(table.sources["file"].cat.codes.to_numpy()[rows])
    for sale in by_id if len(table.sheets) > 1 else []:
        is_copy = is_copy | (file > file.groupby(sale).transform("min")).to_numpy()

    rare = np.full(len(rows), NO_HOME)
    rare[~is_copy] = rare_coincidences(prices[~is_copy], days[~is_copy])
    likely = [rare, *_same_place(table, roles, rows, prices, days)]
    sale = connected_groups(np.arange(len(rows)), *by_id, *(likely if by_chance else []))
    is_several = ~is_copy & (np.bincount(sale, ~is_copy)[sale] > 1)
    is_part, is_bundle = np.zeros((2, len(rows)), dtype=bool)
    if is_several.any():
        # Sales of one row show what a whole home has, if there are enough of them.
        is_single = ~is_copy & ~is_several
        homes = rows[is_single if is_single.sum() >= 30 else ~is_copy]
        keys = [each[is_several] for each in (sale, *ids)]
        is_main, has_main = _main_rows(_sizes(table, roles, homes, rows[is_several]), keys)
        if parcel_id:
            parcels = id_numbers(*(id_texts(table, name)[rows[is_several]] for name in parcel_id))
            has_main &= pd.Series(parcels).groupby(keys[0]).transform("nunique").to_numpy() == 1
        is_part[is_several], is_bundle[is_several] = has_main & ~is_main, ~has_main
    same_day = [_same_key(numbers, days) for numbers in ids if np.isfinite(days).any()]
    return Repeats(is_copy, is_part, is_bundle, connected_groups(alike, sale, *likely, *same_day))


def rare_coincidences(prices: np.ndarray, days: np.ndarray) -> np.ndarray:
    """A number for rows that share a date and a price more often than chance explains; else -1.

    A binomial test: each other sale at the price falls on the day with that day's share of sales.
    """
    from scipy.special import bdtrc

    key = _same_key(pd.factorize(prices)[0], days)
    dated = key != NO_HOME
    if not dated.any():
        return key
    together, at_price, on_day = (
        np.bincount(codes)[codes]
        for codes in (key[dated], pd.factorize(prices[dated])[0], pd.factorize(days[dated])[0])
    )
    # The day's share leaves these rows out, but is never less than that of an even spread.
    dates = np.unique(days[dated])
    even = np.median(np.diff(dates)) if len(dates) < 0.5 * dated.sum() and len(dates) > 1 else 1
    share = np.maximum((on_day - together) / dated.sum(), min(even / (np.ptp(dates) + 1), 1))
    chance = bdtrc(np.maximum(together - 2, 0), np.maximum(at_price - 1, 1), share)
    # In a small file, a laxer test still takes only a row or two by mistake.
    is_rare = chance < max(BUNDLE_CHANCE, 3 / dated.sum())
    key[np.flatnonzero(dated)[(together < 2) | ~is_rare]] = NO_HOME
    return key


def _same_place(
    table: Table, roles: Roles, rows: np.ndarray, prices: np.ndarray, days: np.ndarray
) -> list[np.ndarray]:
    """One number for rows with one price, one day and one address or point, if there is one."""
    names = roles.address or roles.coordinates
    cells = [pd.Series(table.cells(name).array[rows]) for name in names]
    sales = pd.concat([pd.Series(prices), pd.Series(days), *cells], axis=1, ignore_index=True)
    groups = sales.mask(sales == "").groupby(list(sales), sort=False).ngroup()
    return [groups.fillna(NO_HOME).to_numpy(int)] if names else []


def _same_key(numbers: np.ndarray, days: np.ndarray) -> np.ndarray:
    """One number for rows with one number and one day; NO_HOME for those that lack either."""
    keys = pd.DataFrame({"number": numbers, "day": np.where(numbers == NO_HOME, np.nan, days)})
    groups = keys.groupby(["number", "day"], sort=False).ngroup()
    return groups.fillna(NO_HOME).to_numpy(int, copy=True)


def _same_sale(numbers: np.ndarray, prices: np.ndarray, days: np.ndarray) -> np.ndarray:
    """One number for rows with one id, one price and about one date."""
    order = np.lexsort((prices, days, numbers))
    same = (np.diff(numbers[order]) == 0) & (numbers[order][1:] != NO_HOME)
    same &= ~(np.diff(days[order]) > SAME_SALE_DAYS)
    same[same] = _equal_but_for_rounding(prices[order][:-1][same], prices[order][1:][same])
    return np.concatenate([[0], np.cumsum(~same)])[np.argsort(order)]


def _alike(
    table: Table, roles: Roles, rows: np.ndarray, prices: np.ndarray, days: np.ndarray
) -> np.ndarray:
    """One number for rows that differ in nothing but their ids, and rounding."""
    sales = pd.DataFrame({"price": prices, "day": days})
    key = sales.groupby(["price", "day"], dropna=False, sort=False).ngroup().to_numpy()
    shared = np.flatnonzero(np.bincount(key)[key] > 1)
    if not len(shared):
        return np.arange(len(rows))
    special = (roles.target, *roles.date, *roles.ids)
    names = [name for name in table.names if not (name in special or _is_per_file(table, name))]
    sample = rows[spread_sample(len(rows), 2_000)]
    n_values = {name: table.cells(name).iloc[sample].nunique(dropna=False) for name in names}
    # Where the cells allow hardly more different rows than there are, many are equal by chance.
    if math.prod([*n_values.values(), int(key.max()) + 1]) < 3 * len(rows) and not roles.ids:
        return np.arange(len(rows))
    # Sorted by the columns that vary most, so that a copy lies next to its original.
    names.sort(key=lambda name: -n_values[name])
    cells = [table.cells(name).iloc[rows[shared]] for name in names]
    leading = [_comparable(each) for each in cells[:3]]
    order = np.lexsort((*(values for values, _ in reversed(leading)), key[shared]))
    first, second = np.hstack([[order[:-step], order[step:]] for step in range(1, _REACH + 1)])
    same = key[shared][first] == key[shared][second]
    for column in cells:
        first, second = first[same], second[same]
        values, is_number = _comparable(column.iloc[np.concatenate([first, second])])
        (ours, theirs), numbers = np.split(values, 2), np.split(is_number, 2)
        same = (numbers[0] == numbers[1]) & np.where(
            numbers[0], _equal_but_for_rounding(ours, theirs), ours == theirs
        )
    return linked_by(shared[first[same]], shared[second[same]], len(rows))


def _comparable(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, or else a code for its text; and which of the two it is."""
    scan = scan_numbers(cells)
    is_number = (np.isfinite(scan.point) & (scan.pair == ""))[scan.places]
    values = scan.point[scan.places]
    values[~is_number] = read_categories(cells[~is_number]).codes
    return values, is_number


def _equal_but_for_rounding(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether one number is the other, rounded to some decimal place."""
    apart = np.abs(first - second)
    with np.errstate(all="ignore"):
        place = 10 ** np.ceil(np.log10(2 * apart) - 1e-9)
        is_round = [
            np.abs(each / place - np.round(each / place)) < 1e-6 for each in (first, second)
        ]
    is_near = apart <= np.maximum(ROUNDING * np.abs(first), 0.5 * (np.abs(first) >= 10))
    return (apart <= 1e-9 * np.abs(first)) | (is_near & (is_round[0] | is_round[1]))


def _is_per_file(table: Table, name: str) -> bool:
    """Whether a column numbers each file's lines, or is constant in each, like an export's date."""

    def holds(cells: pd.Series) -> bool:
        top = scan_numbers(cells.head(200))
        numbers = top.point[top.places]
        is_counter = counts_rows(numbers) and (np.diff(numbers) > 0).all()
        return bool(is_counter or (cells.head(200).nunique() <= 1 and cells.nunique() <= 1))

    return all(holds(sheet.cells[name]) for sheet in table.sheets)


def _sizes(table: Table, roles: Roles, homes: np.ndarray, rows: np.ndarray) -> pd.DataFrame:
    """For `rows`, the measurements that most of `homes` have; NaN where a row has none."""
    sizes = {}
    special = (roles.target, *roles.ids, *roles.date, *roles.coordinates, *roles.address)
    for name in (name for name in table.names if name not in special):
        column = infer_column(table, name, homes)
        values = column.read(table)[0] if column.kind == "number" else np.zeros(len(table))
        known = values[homes][np.isfinite(values[homes])]
        # A column with many zeros, such as a basement's size, is lacking in whole homes too.
        is_usual = (known > 0).sum() >= (0.8 if len(known) == len(homes) else 0.5) * len(known)
        if is_usual and len(np.unique(known)) >= min(30, len(homes) / 4):
            sizes[name] = np.where(values[rows] > 0, values[rows], np.nan)
    return pd.DataFrame(sizes, index=range(len(rows)))


def _main_rows(sizes: pd.DataFrame, keys: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Which row is its sale's main one, and whose sale has one. `keys` are the sale and the ids.

    The main row is the only one with a building, beside rows of land, garages or cellars. The
    building's size is the measurement that such rows most often lack.
    """
    sale, is_candidate = keys[0], np.ones(len(sizes), dtype=bool)
    filled = sizes.notna().groupby(sale).mean()
    partly_filled = ((filled > 0) & (filled < 1)).mean()[(filled > 0).mean() >= 0.5]
    if partly_filled.any():
        sizes = sizes[[partly_filled.idxmax()]]
        is_candidate = sizes.iloc[:, 0].notna().to_numpy()
    # Candidates that agree, and are of one parcel, are one building written twice.
    is_again = pd.DataFrame(np.column_stack([*keys, sizes.round(0)])).duplicated().to_numpy()
    is_distinct = is_candidate & ~is_again
    has_main = np.bincount(sale, is_distinct)[sale] == 1
    return is_distinct & has_main, has_main
