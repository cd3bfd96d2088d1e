"""The values that people have set, in the file that `roll.overrides` names."""

from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError, listed
from homeworth.params.sections import Spelling
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.inference import number_column
from homeworth.sales.parcels import Parcels
from homeworth.sales.schema import id_texts
from homeworth.tables.table import Table
from homeworth.tables.text import match_name

COLUMNS = ["value", "factor", "reason", "by"]
# A larger one is a percentage.
MAX_FACTOR = 10


def read_overrides(path: Path, parcels: Parcels, step: float) -> pd.DataFrame:
    """The COLUMNS, and each one's `line`, under its parcel's position."""
    table = Table.read(path, Spelling(), COLUMNS) if path.exists() and path.stat().st_size else None
    if table is None or not len(table):
        empty = pd.DataFrame(columns=[*COLUMNS, "line"], index=pd.Index([], dtype=int))
        return empty.astype({"value": float, "factor": float, "reason": "str", "by": "str"})
    found, lines = pd.DataFrame(index=range(len(table))), table.sources["line"].to_numpy()

    def refuse(is_wrong: np.ndarray | pd.Series, why: str) -> None:
        if np.any(is_wrong):
            numbers = ", ".join(map(str, lines[np.asarray(is_wrong)][:10]))
            raise HomeworthError(f"{path}, line {numbers}: {why}.")

    # A reader takes the first of too many cells for a row's name, and moves the rest along.
    is_shifted = np.full(len(table), table.names[0] == "column 1")
    refuse(is_shifted, "it has more cells than the header. Put quotes around a cell with a comma")
    for name in COLUMNS:
        own, is_number = match_name(name, table.names), name in ("value", "factor")
        if own and is_number:
            found[name], is_unread = number_column(table, own, name == "value").read(table)
            refuse(is_unread, f"the {name} is no number")
        else:
            found[name] = np.nan if is_number else id_texts(table, own) if own else ""
    refuse(found["value"].isna() == found["factor"].isna(), "give a value or a factor, not both")
    is_small = (found["value"] != 0) & (found["value"] < step)
    refuse(is_small, f"a value is 0, or at least roll.round, which is {step:g}")
    is_wild = (found["factor"] <= 0) | (found["factor"] >= MAX_FACTOR)
    refuse(is_wild, f"a factor is above 0 and below {MAX_FACTOR}, such as 0.6 for 60%")
    for name, what in (("reason", "the reason"), ("by", "who decided it")):
        refuse(found[name].str.strip() == "", f'give {what}, under "{name}"')
    ids = IdKeys.of(*(id_texts(table, name) for name in _id_columns(table, parcels)))
    found["parcel"] = parcels.ids.find(ids)
    refuse(found["parcel"] == NO_MATCH, "the roll has no parcel with that id")
    is_first = ~found.duplicated(["parcel", "value", "factor"])
    is_twice = found["parcel"].isin(found["parcel"][is_first & found.duplicated("parcel")])
    refuse(is_twice, "one parcel is set in different ways. Keep one line")
    return found.assign(line=lines)[is_first].set_index("parcel")


def _id_columns(table: Table, parcels: Parcels) -> list[str]:
    for names in (list(parcels.labels), parcels.key, ["id"]):
        if all(own := [match_name(name, table.names) or "" for name in names]):
            return own
    raise HomeworthError(f'{table.title} needs the column "id", or {listed(parcels.labels)}.')
