"""Reading the price. A slip here spoils every figure, so any doubt stops the run."""

import re

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError, listed
from homeworth.sales.inference import number_column
from homeworth.tables import units
from homeworth.tables.table import Table
from homeworth.tables.text import cell_text, normalise, read_categories

# More unreadable amounts than this share are a second spelling, not typing errors.
MAX_MISREAD_SHARE = 0.02
SQUARE_FEET_PER_METRE = 1 / units.AREAS["sqft"]


def read_prices(table: Table, name: str) -> np.ndarray:
    if not len(table):
        raise HomeworthError(f"{table.title} has a header but no rows.")
    prices, unreadable = number_column(table, name, is_money=True).read(table)
    cells = table.cells(name)
    misread = cells[unreadable].map(cell_text).astype("str")
    misread = misread[misread.str.contains(r"[1-9]")]
    if len(misread) > max(MAX_MISREAD_SHARE * np.isfinite(prices).sum(), 2):
        others = [f'others are such as "{cell_text(cell)}"' for cell in cells[prices > 0][:1]]
        raise HomeworthError(
            f'{len(misread):,} cells of "{name}" are such as "{misread.iloc[0]}"'
            f"{''.join(f', and {each}' for each in others)}. Write every price as an amount in "
            "one currency and one unit."
        )
    if not (prices > 0).any():
        raise HomeworthError(f'data.target is "{name}", but that column holds no price above zero.')
    refuse_other_units(table, name, prices)
    return prices


def refuse_mixed_currencies(table: Table, rows: np.ndarray, columns: list[str]) -> None:
    """Prices may be bare numbers, with their currency in a column of its own."""
    for name in columns:
        cells = table.cells(name).iloc[rows]
        if not any(units.MONEY.fullmatch(normalise(cell_text(each))) for each in cells[:20]):
            continue
        names = read_categories(cells).categories.tolist()
        codes = {units.CURRENCY_CODES.get(key, key) for key in map(normalise, names)}
        # Any three capitals beside a known currency are one too.
        are_known = [
            units.MONEY.fullmatch(normalise(each)) or re.fullmatch("[A-Z]{3}", each)
            for each in names
        ]
        if 1 < len(codes) <= 5 and all(are_known):
            raise HomeworthError(
                f'"{name}" says that the prices are in several currencies: {listed(names)}. '
                "Convert them to one and remove that column, or keep one with data.keep."
            )


def refuse_other_units(table: Table, name: str, values: np.ndarray) -> None:
    """One file of a folder may give areas in m² or prices in thousands, and not say so."""
    if len(table.sheets) < 2:
        return
    files = pd.Series(values)[values > 0].groupby(table.sources["file"], observed=True)
    medians = files.median()[files.nunique() >= 20]
    ratio = medians.max() / medians.min()
    if ratio > 300 or abs(np.log(ratio / SQUARE_FEET_PER_METRE)) < 0.2:
        raise HomeworthError(
            f'"{name}" is typically {medians.min():.6g} in {medians.idxmin()} and '
            f"{medians.max():.6g} in {medians.idxmax()}, as if in two units. Convert it to one, or "
            "write the unit in the cells."
        )
