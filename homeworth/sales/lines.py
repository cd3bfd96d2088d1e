"""The keys that ids and addresses are sorted by, and whether an id's order is one of place."""

import numpy as np
import pandas as pd

from homeworth.sales.ids import IdKeys
from homeworth.sales.ordering import Line, Ordering
from homeworth.sales.schema import Schema
from homeworth.tables.dates import as_days

# With fewer homes, no test can tell a parcel's number from a sale's.
MIN_HOMES = 50
_NUMBER_FIRST = r"^(\d+)(\S*) +(.+?)((?: *[,#]| (?:unit|apt|flat|ste)\b).*)?$"


def fit_lines(schema: Schema, homes: pd.DataFrame, prices: np.ndarray) -> dict[Line, Ordering]:
    """From the training sales. Their prices only serve to turn down an id that follows them."""
    lines: dict[Line, Ordering | None] = {}
    if names := schema.identity.ids:
        ids = IdKeys.of(*(homes[name] for name in names))
        # Joining unpadded pieces, such as 12-3 and 12-10, would spoil their order.
        by_pieces = bool(ids.padded_share < 0.8 and ids.pieces.str.contains(" ").any())
        keys = _id_keys(ids, by_pieces)
        line = Ordering.fit(keys, names, by_pieces)
        days = as_days(homes[schema.date.name]) if schema.date else np.full(len(homes), np.nan)
        if line and not _is_a_counter(ids) and not _follows(line.positions_of(keys), prices, days):
            lines["id"] = line
    if schema.address:
        # One street's name recurs in other towns.
        names = [
            *(name for name in schema.areas[:1] if name not in schema.address),
            *schema.address,
        ]
        lines["address"] = Ordering.fit(_address_keys(homes, names, schema.address), names)
    return {name: line for name, line in lines.items() if line and len(line.keys) >= MIN_HOMES}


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


def _is_a_counter(ids: IdKeys) -> bool:
    """A counter's gaps are all small, or random. Parcel numbers jump from block to block.

    The largest tenth of random gaps cover a third of the span.
    """
    digits = ids.joined.dropna().str.replace(r"\D", "", regex=True).str[-15:]
    gaps = np.sort(np.diff(np.unique(pd.to_numeric(digits[digits != ""]).to_numpy(float))))
    if len(gaps) < 0.5 * ids.joined.nunique():
        return False
    # Without the very largest, which a counter has where it was started again.
    gaps = gaps[: len(gaps) - min(3, len(gaps) // 100)]
    return bool(gaps[len(gaps) * 9 // 10 :].sum() <= 0.45 * gaps.sum())


def _follows(positions: np.ndarray, prices: np.ndarray, days: np.ndarray) -> bool:
    """Whether ids were given out by price or by date, overall or within each block."""
    sales = pd.DataFrame({"position": positions, "price": prices, "day": days})
    sales = sales.dropna(subset="position").drop_duplicates("position").sort_values("position")
    for name in ("price", "day"):
        ranks = sales[name].dropna().rank(pct=True).to_numpy()
        steps = np.diff(ranks)
        if np.count_nonzero(steps) < 5:
            continue
        is_sorted = abs(np.sign(steps).sum()) > max(
            0.4, 4 / np.count_nonzero(steps) ** 0.5
        ) * np.count_nonzero(steps)
        # Two ranks at random differ by 0.29 in the median.
        is_near = np.median(np.abs(steps)) < (0.02 if name == "price" else 0.07)
        if is_sorted or is_near or abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > 0.7:
            return True
    return False
