"""Joining the files in `data.parcels` to one another, and to the sales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError, listed
from homeworth.numerics.blocks import spread_sample
from homeworth.params.sections import Data
from homeworth.sales.assignment import connected_groups
from homeworth.sales.buildings import Reduced
from homeworth.sales.categories import UNKNOWN, Categories
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.inference import number_column
from homeworth.sales.schema import id_texts
from homeworth.tables.dates import as_datetimes
from homeworth.tables.sheet import Sheet
from homeworth.tables.table import Table
from homeworth.tables.text import cell_text, find_column, match_name, read_categories

# A column under another name is the parcel id if this share of its cells are distinct, and this
# share of those are ids of the other file.
MIN_DISTINCT, MIN_MATCHED = 0.05, 0.02
SURELY_MATCHED = 0.9
# A later year is a slip of the keyboard, and says nothing of when a building was built.
LAST_YEAR = 2_100
# All that is read of an earlier roll of ours. Its other columns would pass for traits of the homes.
_IN_FORCE = ("value", "assessed", "land", "model_value")


@dataclass(frozen=True)
class Parcels:
    """A row for each parcel of the roll, in the roll's order."""

    # The parcel id is under the names in `key`, which are those of data.id.
    table: Table
    key: list[str]
    ids: IdKeys
    # The same ids, under the roll's own names.
    labels: pd.DataFrame
    # By file, how many different rows each parcel has in it.
    n_rows: dict[str, np.ndarray]
    findings: list[str]
    # Each building of the parcels that have several: its `parcel`, `size` and year `built`.
    buildings: pd.DataFrame | None

    @classmethod
    def of(cls, files: Sequence[Table], data: Data, known: pd.DataFrame) -> Self:
        """`known` holds the sales' ids, by which the roll's may be found under another name."""
        roll = files[0]
        key = [name for name in known if match_name(name, roll.names)] or list(known)[:1]
        if not key:
            raise HomeworthError("data.parcels needs data.id, the parcel id to join the files by.")
        roll, *others = _stacked(files, key, known, data.size)
        own = key_columns(roll, key, known)
        first = _reduced(roll, own, data)
        labels, findings = _ids_of(Table(roll.name, [first.sheet]), own), first.findings
        ids, counts = IdKeys.of(*(labels[name] for name in own)), {roll.title: first.n_rows}
        table = Table(roll.name, [first.sheet]).renamed(dict(zip(own, key, strict=True)))
        buildings = first.buildings
        for file in others:
            own = key_columns(file, key, labels.set_axis(key, axis=1))
            reduced = _reduced(file, own, data)
            sheet, n_rows = reduced.sheet, reduced.n_rows
            rows = _keys_of(Table(file.name, [sheet]), own).find(ids)
            if (rows == NO_MATCH).all():
                raise HomeworthError(_no_match(roll, file, listed(own)))
            is_our_roll = {"as_of", "model", "status", "value"} <= set(file.names)
            unread = [name for name in file.names if is_our_roll and name not in _IN_FORCE]
            table = table.joined(_without(sheet, [*own, *unread]), rows)
            counts[file.title] = np.append(n_rows, 0)[rows]
            findings += reduced.findings
            if buildings is None and reduced.buildings is not None:
                places = pd.Series(np.arange(len(rows)), rows).groupby(level=0).first()
                buildings = reduced.buildings.assign(parcel=reduced.buildings["parcel"].map(places))
            if lacking := (rows == NO_MATCH).sum():
                findings.append(f"{lacking:,} parcels of the roll have no row in {file.title}.")
            if spare := len(n_rows) - len(np.unique(rows[rows != NO_MATCH])):
                findings.append(f"{spare:,} parcels of {file.title} are not on the roll.")
        findings.insert(0, f"The roll, {roll.title}, has {len(table):,} parcels.")
        return cls(table, key, ids, labels, counts, findings, buildings)


@dataclass(frozen=True)
class Joined:
    """The sales, with the columns of their parcels that they do not have themselves."""

    table: Table
    # The sales that have no parcel, and that do not describe their home without one.
    is_undescribed: np.ndarray
    parcels: Parcels | None = None
    findings: Sequence[str] = ()

    @property
    def key(self) -> list[str]:
        return self.parcels.key if self.parcels else []


def join_parcels(sales: Table, files: Sequence[Table], data: Data) -> Joined:
    if not files:
        return Joined(sales, np.zeros(len(sales), dtype=bool))
    names = [own for name in data.id if (own := match_name(name, sales.names))]
    parcels = Parcels.of(files, data, _ids_of(sales, names))
    for key in ("prior", "prior_land", "lot"):
        if name := getattr(data, key):
            find_column(name, parcels.table.names, f"data.{key}", "the roll")
    rows = parcels.ids.find(_keys_of(sales, parcels.key))
    table, lacks = sales.joined(parcels.table.sheets[0], rows), rows == NO_MATCH
    shared = [name for name in files[0].names if match_name(name, sales.names)]
    describe_themselves = len(shared) - len(parcels.key) > (len(files[0].names) - 1) / 2
    if lacks.all() and not describe_themselves:
        raise HomeworthError(_no_match(sales, files[0], listed(parcels.key)))
    findings = parcels.findings
    # Those that are left out are counted with all other rows that are.
    if lacks.any() and describe_themselves:
        told = f"{lacks.sum():,} rows of sales have no parcel on it, but describe their own homes."
        findings = [*findings, told]
    return Joined(table, lacks & (not describe_themselves), parcels, findings)


def key_columns(file: Table, key: list[str], known: pd.DataFrame) -> list[str]:
    """A file's own names for the parcel id: by name, or else by holding the `known` ids."""
    if all(named := [match_name(name, file.names) or "" for name in key]):
        return named
    if len(key) == 1:
        name, share = best_match(file, IdKeys.of(known[key[0]]))
        if share >= MIN_MATCHED:
            return [name]
    raise HomeworthError(
        f"{file.title} has no column {listed(key)}, and none that holds those parcel ids."
    )


def best_match(file: Table, ids: IdKeys) -> tuple[str, float]:
    """The column that holds most of these ids, and its share of them."""
    shares = {}
    for name in file.names:
        shares[name] = _matched_share(file, name, ids)
        # Ids seldom match by chance, and each further column takes time.
        if shares[name] > SURELY_MATCHED:
            break
    return max(shares.items(), key=lambda each: each[1])


def _matched_share(file: Table, name: str, ids: IdKeys) -> float:
    """The share of the shorter list that is in the other; 0 if the column could not be an id."""
    cells = file.cells(name).iloc[spread_sample(len(file), 2_000)]
    is_fraction = cells.dtype.kind == "f" and (cells % 1 > 0).any()
    if is_fraction or cells.dtype.kind in "bM" or cells.nunique() < MIN_DISTINCT * len(cells):
        return 0
    if len(file) > 5 * len(ids.joined):
        return float((_keys_of(file, [name]).find(ids) != NO_MATCH).mean())
    sample = Table.of(cells.drop_duplicates().to_frame("id"))
    return float((ids.find(_keys_of(sample, ["id"])) != NO_MATCH).mean())


def lack_a_building(table: Table, size: Sequence[str]) -> np.ndarray:
    """Where the floor area is blank or zero. No row does, if there is no such column."""
    if not size:
        return np.zeros(len(table), dtype=bool)
    return ~(number_column(table, size[0]).read(table)[0] > 0)


def are_no_homes(table: Table, data: Data) -> np.ndarray:
    """The rows whose kind is under data.not_homes."""
    found, listed_kinds = np.zeros(len(table), dtype=bool), map(cell_text, data.not_homes)
    if data.not_homes and not data.kind:
        raise HomeworthError("data.not_homes needs data.kind, the column that holds its values.")
    kinds = Categories(names=list(listed_kinds))
    for name in filter(None, (match_name(each, table.names) for each in data.kind if len(kinds))):
        found |= kinds.codes(read_categories(table.cells(name))) != UNKNOWN
    return found


def built_after(table: Table, built: Sequence[str], days: np.ndarray) -> np.ndarray:
    """Where the year built is later than the year of each row's day."""
    if not built:
        return np.zeros(len(table), dtype=bool)
    years = number_column(table, built[0]).read(table)[0]
    return np.asarray(years > pd.DatetimeIndex(as_datetimes(days)).year) & (years <= LAST_YEAR)


def _stacked(
    files: Sequence[Table], key: list[str], known: pd.DataFrame, size: str | None
) -> list[Table]:
    """Files with like columns and other parcels, such as houses and flats, become one."""
    stacks: list[Table] = []
    for file in files:
        for at, stack in enumerate(stacks):
            shared = [name for name in file.names if match_name(name, stack.names)]
            if len(shared) - len(key) < max(len(file.names) - len(key), 1) / 2:
                continue
            own = key_columns(stack, key, known)
            if all(theirs := [match_name(name, file.names) or "" for name in own]):
                found = _keys_of(stack, own).find(_keys_of(file, theirs)) != NO_MATCH
                if found.mean() < 0.5:
                    lacking = [
                        each for each in (stack, file) if not match_name(size or "", each.names)
                    ]
                    if len(lacking) == 1:
                        raise HomeworthError(
                            f'{lacking[0].title} has no column "{size}", so its parcels would have '
                            "no building. Give its floor area that name."
                        )
                    stacks[at] = stack.stacked(file)
                    break
        else:
            stacks.append(file)
    return stacks


def _reduced(file: Table, key: list[str], data: Data) -> Reduced:
    return Reduced.of(file, connected_groups(*_keys_of(file, key).forms()), data)


def _without(sheet: Sheet, columns: list[str]) -> Sheet:
    origins = {name: each for name, each in sheet.origins.items() if name not in columns}
    return replace(sheet, cells=sheet.cells.drop(columns=columns), origins=origins)


def _ids_of(table: Table, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame({name: id_texts(table, name) for name in names})


def _keys_of(table: Table, names: list[str]) -> IdKeys:
    return IdKeys.of(*(id_texts(table, name) for name in names))


def _no_match(first: Table, second: Table, key: str) -> str:
    return (
        f"No parcel of {first.title} is in {second.title}, by {key}. Check that both hold the same "
        "kind of id, and name it with --id, or first under data.id."
    )
