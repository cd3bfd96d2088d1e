"""The keys that ids and addresses are sorted by."""

import numpy as np
import pandas as pd

from homeworth.sales.ids import IdKeys
from homeworth.sales.ordering import Line, Ordering
from homeworth.sales.schema import Schema

_NUMBER_FIRST = r"^(\d+)(\S*) +(.+?)((?: *[,#]| (?:unit|apt|flat|ste)\b).*)?$"


def fit_lines(
    schema: Schema, homes: pd.DataFrame, by_id: bool, by_address: bool
) -> dict[Line, Ordering]:
    """From the training sales."""
    lines: dict[Line, Ordering | None] = {}
    if by_id and (names := schema.identity.ids):
        ids = IdKeys.of(*(homes[name] for name in names))
        # Joining unpadded pieces, such as 12-3 and 12-10, would spoil their order.
        by_pieces = bool(ids.padded_share < 0.8 and ids.pieces.str.contains(" ").any())
        lines["id"] = Ordering.fit(_id_keys(ids, by_pieces), names, by_pieces)
    if by_address and schema.address:
        # One street's name recurs in other towns.
        widest = [name for name in schema.areas[:1] if name not in schema.address]
        names = widest + schema.address
        lines["address"] = Ordering.fit(_address_keys(homes, names, schema.address), names)
    return {name: line for name, line in lines.items() if line}


def positions_on(schema: Schema, homes: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each home's position on each line, under the name that its metadata has; NaN for none."""
    found = {f"{name}_order": np.full(len(homes), np.nan) for name in ("id", "address")}
    for name, line in schema.lines.items():
        if not set(line.columns) <= set(homes.columns):
            continue
        if name == "id":
            keys = _id_keys(IdKeys.of(*(homes[each] for each in line.columns)), line.by_pieces)
        else:
            keys = _address_keys(homes, line.columns, schema.address)
        found[f"{name}_order"] = line.positions_of(keys)
    return found


def _id_keys(ids: IdKeys, by_pieces: bool) -> pd.Series:
    return _padded(ids.pieces) if by_pieces else ids.joined.str.pad(24, fillchar="0")


def _address_keys(homes: pd.DataFrame, names: list[str], address: list[str]) -> pd.Series:
    """The area, the street, the number and the flat, in that order."""
    cells = {name: homes[name].astype("str").fillna("").str.lower().str.strip() for name in names}
    if len(address) == 2:
        text = cells[address[1]] + " " + cells[address[0]]
    else:
        text = cells[address[0]].str.replace(_NUMBER_FIRST, r"\3 \1 \2 \4", regex=True)
    is_known = text.str.strip() != ""
    text = cells[names[0]].str[:16] + " " + text if names != address else text
    return _padded(text.str.replace(r"[\s.,#/-]+", " ", regex=True).str.strip()).where(is_known)


def _padded(text: pd.Series) -> pd.Series:
    """With six digits to each number, so that 9 comes before 10."""
    long = text.str.replace(r"(\d+)", r"000000\1", regex=True)
    return long.str.replace(r"0+(\d{6})", r"\1", regex=True)
