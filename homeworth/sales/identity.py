"""Which rows are the same home: by their id, and failing that by their place and features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import blocks
from homeworth.sales.addresses import address_keys
from homeworth.sales.assignment import connected_groups
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.inference import counts_rows
from homeworth.sales.schema import Identity, Schema
from homeworth.tables.dates import as_days
from homeworth.tables.text import category_key

NO_HOME = NO_MATCH
# Columns tell homes apart when at least this share of their values belong to one home each.
DISTINCTIVE = 0.9
# An id on this many times the usual number of rows is a placeholder, such as 999999.
PLACEHOLDER_ROWS = 20


def decide_identity(schema: Schema, homes: pd.DataFrame, parcel_id: Sequence[str] = ()) -> Identity:
    """`parcel_id` gives the columns that name a home, where a roll has settled that."""
    ids = list(parcel_id) or _home_ids(schema, homes)
    by_id = id_numbers(*(homes[name] for name in ids)) if ids else np.full(len(homes), NO_HOME)
    place = schema.address or schema.coordinate_names
    first, second = repeats_of(by_id)
    # A column that changes between one home's sales, as its age does, is no part of its identity.
    stable = [
        column.name
        for column in schema.free_features
        if len(first) < 10 or same_cells(homes[column.name], first, second).mean() > 0.8
    ]
    features = [*place, *stable]
    by_features = hash_cells(homes, features)
    home = np.where(by_id == NO_HOME, by_features, by_id)
    is_distinctive = (
        place or _share_alone(by_features, by_id if ids else np.arange(len(homes))) >= DISTINCTIVE
    )
    is_one_home = place and _share_alone(hash_cells(homes, place), home) >= DISTINCTIVE
    return Identity(
        ids=ids, features=features if is_distinctive else [], place=place if is_one_home else []
    )


def number_homes(schema: Schema, homes: pd.DataFrame) -> np.ndarray:
    """One number for all rows of a home."""
    identity, unknown = schema.identity, np.full(len(homes), NO_HOME)
    by_id = id_numbers(*(homes[name] for name in identity.ids)) if identity.ids else unknown
    if not (identity.features and (by_id == NO_HOME).any()):
        return connected_groups(by_id)
    by_features = _placed_hashes(schema, homes, identity.features)
    # A row with no id joins a home that has its place and features, but two ids stay two homes.
    is_first = ~pd.Series(by_features).where(by_id != NO_HOME).duplicated().to_numpy()
    return connected_groups(by_id, np.where((by_id == NO_HOME) | is_first, by_features, NO_HOME))


@dataclass(frozen=True)
class HomeIndex:
    """Recognises, among rows to price, the homes that a model learned from."""

    schema: Schema
    homes: pd.DataFrame
    numbers: np.ndarray

    @cached_property
    def ids(self) -> IdKeys:
        return IdKeys.of(*(self.homes[name] for name in self.schema.identity.ids))

    def sales_of(self, homes: pd.DataFrame) -> np.ndarray:
        """For each row, the position of a sale of its home, or NO_MATCH."""
        identity, names = self.schema.identity, set(homes.columns)
        found, has_id = np.full(len(homes), NO_MATCH), np.zeros(len(homes), dtype=bool)
        if identity.ids and names.issuperset(identity.ids):
            keys = IdKeys.of(*(homes[name] for name in identity.ids))
            found, has_id = self.ids.find(keys), keys.joined.notna().to_numpy()
        features = tuple(name for name in identity.features if name in names)
        if features and (found == NO_MATCH).any():
            alike, is_only = self._find(homes, features)
            # An id that is not known may be a flat next door, unless the place holds one home.
            is_safe = ~has_id | (is_only & bool(identity.place))
            # Without its address, a row is recognised only if no other home is like it.
            is_safe &= is_only | (len(features) == len(identity.features))
            found = np.where((found == NO_MATCH) & is_safe, alike, found)
        open_rows = np.flatnonzero((found == NO_MATCH) & ~has_id)
        if identity.place and names.issuperset(identity.place) and len(open_rows):
            found[open_rows] = self._at_its_place(homes.iloc[open_rows])
        return found

    def at_address(self, homes: pd.DataFrame) -> np.ndarray:
        """A sale of the only home at each row's address, or NO_MATCH."""
        at = self._addresses.index.get_indexer(address_keys(homes[self.schema.address]))
        return np.append(self._addresses.to_numpy(), NO_MATCH)[at]

    @cached_property
    def _addresses(self) -> pd.Series:
        keys = address_keys(self.homes[self.schema.address])
        sales = pd.DataFrame({"row": np.arange(len(keys)), "home": self.numbers}, keys)
        by_key = sales[sales.index != ""].groupby(level=0)
        return by_key["row"].last()[by_key["home"].nunique() == 1]

    def _at_its_place(self, homes: pd.DataFrame) -> np.ndarray:
        """The only home at a row's place, if half its features agree: it may have been altered."""
        found, is_only = self._find(homes, tuple(self.schema.identity.place))
        if not is_only.any():
            return np.full(len(homes), NO_MATCH)
        agreements = [
            _cell_hashes(homes[column.name]) == _cell_hashes(self.homes[column.name].iloc[found])
            for column in self.schema.free_features
        ]
        agrees = np.mean(agreements, axis=0) >= 0.5 if agreements else True
        return np.where(is_only & agrees, found, NO_MATCH)

    def _find(self, homes: pd.DataFrame, names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The last sale that is equal in these columns, and whether no other home is."""
        if names not in self._lookups:
            keys = _placed_hashes(self.schema, self.homes, list(names))
            sales = pd.DataFrame({"row": np.arange(len(keys)), "home": self.numbers}, index=keys)
            by_key = sales[keys != NO_HOME].groupby(level=0, sort=False)
            self._lookups[names] = (
                by_key["row"].last(),
                by_key["home"].min() == by_key["home"].max(),
            )
        rows, is_only = self._lookups[names]
        at = rows.index.get_indexer(_placed_hashes(self.schema, homes, list(names)))
        return np.append(rows.to_numpy(), NO_MATCH)[at], np.append(is_only.to_numpy(), False)[at]

    @cached_property
    def _lookups(self) -> dict[tuple[str, ...], tuple[pd.Series, pd.Series]]:
        return {}


def id_numbers(*columns: pd.Series) -> np.ndarray:
    """One number for the spellings of an id; NO_HOME for a blank or a placeholder."""
    forms = IdKeys.of(*columns).forms()
    numbers = connected_groups(*forms)
    counts = np.bincount(numbers)
    is_placeholder = counts[numbers] > PLACEHOLDER_ROWS * np.median(counts)
    return np.where((forms[0] == NO_MATCH) | is_placeholder, NO_HOME, numbers)


def repeats_of(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows that share a number: each with the next that has it. -1 is no number."""
    order = np.argsort(numbers, kind="stable")
    same = (np.diff(numbers[order]) == 0) & (numbers[order][1:] != NO_HOME)
    return order[:-1][same], order[1:][same]


def same_cells(cells: pd.Series, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return _cell_hashes(cells.iloc[first]) == _cell_hashes(cells.iloc[second])


def fingerprints(schema: Schema, homes: pd.DataFrame) -> np.ndarray:
    """A hash of each row's place and numbers, which marks copies of it.

    Where there are ids it holds the date too: equal flats are then told apart by their ids.
    """
    dated = schema.date if schema.identity.ids else None
    days = as_days(homes[dated.name]) if dated else np.full(len(homes), np.nan)
    numbers = [
        each for name, each in schema.numbers_of(homes).items() if name not in schema.monotone
    ]
    hashes = []
    for rows in blocks(len(homes)):
        matrix = _narrowed(np.array([each[rows] for each in (days, *numbers)]))
        hashes.append(
            _combined(pd.util.hash_array(matrix.ravel(), categorize=False).reshape(matrix.shape))
        )
    return np.concatenate(hashes)


def hash_rows(columns: list[np.ndarray]) -> np.ndarray:
    """A non-negative 63-bit hash of each row. Model files hold these, so it must never change."""
    return _combined([pd.util.hash_array(values, categorize=False) for values in columns])


def _combined(hashes: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    total, prime = np.zeros(len(hashes[0]), dtype=np.uint64), np.uint64(1_000_003)
    for column in hashes:
        total = total * prime ^ column
    return (total >> np.uint64(1)).astype(np.int64)


def _home_ids(schema: Schema, homes: pd.DataFrame) -> list[str]:
    """Of a parcel's number, a sale's and a line's, the parcel's is the one that resales repeat."""
    counts = {}
    for name in schema.ids:
        # Line numbers start again in the next file, where they would name other homes.
        numbers = pd.to_numeric(homes[name].iloc[:100], errors="coerce")
        if not (
            numbers.max() <= 4 * len(homes)
            and counts_rows(pd.to_numeric(homes[name], errors="coerce").to_numpy(float))
        ):
            counts[name] = homes[name].nunique()
    single = [name for name, count in counts.items() if count > 0.3 * len(homes)]
    return [min(single, key=counts.__getitem__)] if single else list(counts)


def _share_alone(keys: np.ndarray, home: np.ndarray) -> float:
    """The share of homes whose key no other home has."""
    pairs = pd.DataFrame({"key": keys, "home": home}).drop_duplicates()
    return float((~pairs["key"].duplicated(keep=False)).mean())


def _placed_hashes(schema: Schema, homes: pd.DataFrame, names: list[str]) -> np.ndarray:
    """NO_HOME for a row that lacks its place, since the rest may then fit many homes."""
    place = [name for name in names if name in (*schema.address, *schema.coordinate_names)]
    lacking = np.zeros(len(homes), dtype=bool)
    for cells in (homes[name].array for name in place):
        lacking |= pd.isna(cells) | (np.asarray(cells, dtype=object) == "")
    return np.where(lacking, NO_HOME, hash_cells(homes, names))


def hash_cells(homes: pd.DataFrame, names: list[str]) -> np.ndarray:
    return hash_rows([_cell_hashes(homes[name]) for name in names] or [np.zeros(len(homes))])


def _cell_hashes(cells: pd.Series) -> np.ndarray:
    """The same for one value, however a file spelled it."""
    if pd.api.types.is_datetime64_dtype(cells.dtype):
        return pd.util.hash_array(_narrowed(as_days(cells)), categorize=False)
    if pd.api.types.is_float_dtype(cells.dtype):
        return pd.util.hash_array(_narrowed(cells.to_numpy()), categorize=False)
    places, distinct = pd.factorize(cells)
    keys = np.array([*map(category_key, distinct.tolist()), ""], dtype=object)
    return pd.util.hash_array(keys, categorize=False)[places]


def _narrowed(values: np.ndarray) -> np.ndarray:
    """In 32 bits, so that a spreadsheet's last digit does not make another home of a row."""
    return np.nan_to_num(values, nan=-0.5).astype(np.float32)
