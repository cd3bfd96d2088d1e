"""Reading the price. A slip here spoils every figure, so any doubt stops the run."""

import numpy as np

from homeworth.errors import HomeworthError, listed
from homeworth.reading import units
from homeworth.reading.inference import number_column
from homeworth.reading.table import Table
from homeworth.reading.text import cell_text, normalise, read_categories

# More unreadable amounts than this share are a second spelling, not typing errors.
MAX_MISREAD_SHARE = 0.02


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
    return prices


def refuse_mixed_currencies(table: Table, rows: np.ndarray, columns: list[str]) -> None:
    """Prices may be bare numbers, with their currency in a column of its own."""
    for name in columns:
        if not units.MONEY.fullmatch(normalise(cell_text(table.cells(name).iloc[rows[0]]))):
            continue
        names = read_categories(table.cells(name).iloc[rows]).categories.tolist()
        codes = {units.CURRENCY_CODES.get(key, key) for key in map(normalise, names)}
        if len(codes) > 1 and all(map(units.MONEY.fullmatch, codes)):
            raise HomeworthError(
                f'"{name}" says that the prices are in several currencies: {listed(names)}. '
                "Convert them to one and remove that column, or keep one with data.keep."
            )
