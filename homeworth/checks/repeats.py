"""Finding the rows that are one sale: copies of it, and the parcels or buildings that it covers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.checks.coincidences import (
    are_beyond_chance,
    rare_coincidences,
    same_day_and_price,
    same_key,
)
from homeworth.numerics.blocks import spread_sample
from homeworth.sales.assignment import connected_groups, linked_by
from homeworth.sales.identity import NO_HOME, id_numbers, repeats_of
from homeworth.sales.inference import counts_rows, infer_column
from homeworth.sales.roles import Roles
from homeworth.sales.schema import id_texts
from homeworth.tables.numbers import scan_numbers
from homeworth.tables.table import Table
from homeworth.tables.text import read_categories
from homeworth.tables.vocabulary import AREA_UNIT, LOT, PRICE, hints_at

# Rounding changes a number by at most this share, or from ten up by a half.
ROUNDING = 0.01
# One sale may be dated by its contract in one export, and by its deed in another.
SAME_SALE_DAYS = 45
# An id names a deed if this share of its repeats, and so many of them, agree in price or date.
DEED_SHARE, MIN_DEEDS = 0.9, 3
# In logs: a size that differs by less was measured again, and is no other building's.
REVISION = 0.1
# Fewer rows show nothing of what is usual.
MIN_ROWS = 30
# Rounding can put a copy a few places from its original, once the rows are sorted.
_REACH = 3


@dataclass(frozen=True)
class Repeats:
    """Each array has a value for each of the rows that were given."""

    # A later copy of a row.
    is_copy: np.ndarray
    # A lesser row of a sale that has a main one; and any row of one deed that has none.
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
    """`by_chance` looks for the parts of a sale among rows with one date and price too.

    With a `parcel_id`, a sale of several parcels has no main row: each is valued on its own.
    """
    names = [name for name in roles.ids if not _is_per_file(table, name)]
    ids = [id_numbers(id_texts(table, name)[rows]) for name in names]
    file = pd.Series(table.sources["file"].cat.codes.to_numpy()[rows])
    alike = _alike(table, roles, rows, prices, days)
    keys = pd.DataFrame(np.column_stack([alike, *ids]))
    is_copy = keys.duplicated().to_numpy()
    if is_copy.any() and not ids:
        again = keys.groupby([0, file]).cumcount()
        cells = {name: table.cells(name).array[rows] for name in _traits(table, roles)}
        traits = pd.DataFrame({"": np.zeros(len(rows)), **cells})
        hashes = pd.util.hash_pandas_object(traits, index=False).to_numpy()
        # Look-alikes within a file then stay, and a later file's copy is matched with each.
        if not are_beyond_chance(
            hashes, prices, days, _count_copies(again > 0, alike, prices, days)
        ):
            is_copy = keys.assign(again=again).duplicated().to_numpy()
    by_id = [_same_sale(numbers, prices, days) for numbers in ids]
    # A later export may have revised a sale's other cells.
    for sale in by_id if len(table.sheets) > 1 else []:
        is_copy = is_copy | (file > file.groupby(sale).transform("min")).to_numpy()

    everyone, rare = np.arange(len(rows)), np.full(len(rows), NO_HOME)
    rare[~is_copy] = rare_coincidences(prices[~is_copy], days[~is_copy])
    place = _places(table, roles, rows)
    at_a_place = same_key(place, same_day_and_price(prices, days))
    at_a_place[np.isnan(days)] = NO_HOME
    n_matches = len(repeats_of(at_a_place[~is_copy])[0])
    is_placed = place >= 0
    is_real = n_matches and are_beyond_chance(
        place[is_placed], prices[is_placed], days[is_placed], n_matches
    )
    deed = connected_groups(everyone, *by_id)
    sale = connected_groups(deed, at_a_place) if is_real else deed
    if by_chance:
        # A mere match of date and price must not join sales that an id or a place tells apart.
        is_alone = np.bincount(sale, ~is_copy)[sale] <= 1
        sale = connected_groups(sale, np.where(is_alone, rare, NO_HOME))
    is_several = ~is_copy & (np.bincount(sale, ~is_copy)[sale] > 1)
    is_again, is_part, is_bundle = np.zeros((3, len(rows)), dtype=bool)
    if is_several.any():
        # Sales of one row show what a whole home has, if there are enough of them.
        is_single = ~is_copy & ~is_several
        homes = rows[is_single if is_single.sum() >= MIN_ROWS else ~is_copy]
        sizes = _sizes(table, roles, homes, rows[is_several])
        # Only an id or a place can show that two rows are one home.
        own = np.where(is_placed & bool(is_real), place, -1 - everyone)
        home = [each[is_several] for each in ([*ids, place] if ids else [own])]
        is_again[is_several] = _are_revisions(sizes, [sale[is_several], *home])
        is_several, sizes = is_several & ~is_again, sizes[~is_again[is_several]]
        is_main, has_main = _main_rows(sizes, sale[is_several])
        if parcel_id:
            parcels = id_numbers(*(id_texts(table, name)[rows[is_several]] for name in parcel_id))
            n_parcels = pd.Series(parcels).groupby(sale[is_several]).transform("nunique")
            has_main &= n_parcels.to_numpy() == 1
        is_part[is_several], is_bundle[is_several] = has_main & ~is_main, ~has_main
        # Without an id to show that they are one deed, the screen asks what their price looks like.
        is_bundle &= np.bincount(deed, is_several)[deed] > 1
    same_day = [same_key(numbers, days) for numbers in ids if np.isfinite(days).any()]
    group = connected_groups(alike, sale, rare, at_a_place, *same_day)
    return Repeats(is_copy | is_again, is_part, is_bundle, group)


def _count_copies(
    is_again: pd.Series, alike: np.ndarray, prices: np.ndarray, days: np.ndarray
) -> int:
    """At their rate among rows whose date and price no other home has, as list prices do."""
    key = same_key(pd.factorize(prices)[0], np.nan_to_num(days))
    is_alone = pd.Series(alike).groupby(key).transform("nunique") == 1
    if (is_alone & ~is_again).sum() < MIN_ROWS:
        return int(is_again.sum())
    return int((is_alone & is_again).sum() / (is_alone & ~is_again).sum() * (~is_again).sum())


def _places(table: Table, roles: Roles, rows: np.ndarray) -> np.ndarray:
    """One number for rows with one address or point; -1 for those with none."""
    names = roles.address or roles.coordinates
    if not names:
        return np.full(len(rows), NO_HOME)
    cells = pd.DataFrame({name: table.cells(name).array[rows] for name in names})
    groups = cells.mask(cells == "").groupby(names, sort=False).ngroup()
    return groups.fillna(NO_HOME).to_numpy(int)


def _same_sale(numbers: np.ndarray, prices: np.ndarray, days: np.ndarray) -> np.ndarray:
    """One number for rows with one id, one price and about one date.

    An id whose repeats nearly all agree in the price or the date names a deed, and not a home. Its
    rows are then one sale under any date.
    """
    order = np.lexsort((prices, days, numbers))
    same = (np.diff(numbers[order]) == 0) & (numbers[order][1:] != NO_HOME)
    at_a_price = _equal_but_for_rounding(prices[order][:-1][same], prices[order][1:][same])
    at_a_date = ~(np.diff(days[order]) > SAME_SALE_DAYS)[same]
    names_a_deed = same.sum() >= MIN_DEEDS and (at_a_price | at_a_date).mean() > DEED_SHARE
    same[same] = at_a_price & (at_a_date | names_a_deed)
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
    names = _traits(table, roles)
    sample = rows[spread_sample(len(rows), 2_000)]
    n_values = {name: table.cells(name).iloc[sample].nunique(dropna=False) for name in names}
    # Where the cells allow hardly more different rows than there are, equal ones say nothing.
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


def _traits(table: Table, roles: Roles) -> list[str]:
    special = (roles.target, *roles.date, *roles.ids)
    return [name for name in table.names if not (name in special or _is_per_file(table, name))]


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
    for name in table.names:
        if name in special or hints_at(name, PRICE):
            continue
        column = infer_column(table, name, homes)
        values = column.read(table)[0] if column.kind == "number" else np.zeros(len(table))
        known = values[homes][np.isfinite(values[homes])]
        # A column with many zeros, such as a basement's size, is lacking in whole homes too.
        is_usual = (known > 0).sum() >= (0.8 if len(known) == len(homes) else 0.5) * len(known)
        if is_usual and len(np.unique(known)) >= min(30, len(homes) / 4):
            sizes[name] = np.where(values[rows] > 0, values[rows], np.nan)
    return pd.DataFrame(sizes, index=range(len(rows)))


def _are_revisions(sizes: pd.DataFrame, keys: list[np.ndarray]) -> np.ndarray:
    """Later rows of one sale and one home, whose sizes are about those of its first.

    Two buildings on one parcel differ in their floor area, or else in half their measurements.
    """
    floors = [name for name in sizes if hints_at(name, AREA_UNIT) and not hints_at(name, LOT)]
    logs = np.log(sizes[floors or list(sizes)]).fillna(-1)
    agrees = (logs - logs.groupby(keys).transform("first")).abs() < REVISION
    is_alike = agrees.all(axis=1) if floors or sizes.empty else agrees.mean(axis=1) > 0.5
    return pd.DataFrame(np.column_stack(keys)).duplicated().to_numpy() & is_alike.to_numpy()


def _main_rows(sizes: pd.DataFrame, sale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which row is its sale's main one, and whose sale has one.

    The main row is the only one with a building, beside rows of land, garages or cellars. The
    building's size is the measurement that such rows most often lack.
    """
    is_candidate = np.ones(len(sizes), dtype=bool)
    filled = sizes.notna().groupby(sale).mean()
    partly_filled = ((filled > 0) & (filled < 1)).mean()[(filled > 0).mean() >= 0.5]
    if partly_filled.any():
        is_candidate = sizes[partly_filled.idxmax()].notna().to_numpy()
    has_main = np.bincount(sale, is_candidate)[sale] == 1
    return is_candidate & has_main, has_main
