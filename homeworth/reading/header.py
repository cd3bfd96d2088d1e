"""Finding the table in a grid of cells: its header, its names, and the lines that hold homes."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from homeworth.reading.text import name_key, tidy, unused_name

SEARCHED_LINES = 100
_UNNAMED = re.compile(r"|unnamed: ?\d+|__index_level_\d+__", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|suma|average|mean|gesamt|razem|合计)\W*")


def wanted_names(line: Sequence[str], wanted: Collection[str]) -> int:
    return len({name_key(cell) for cell in line} & {name_key(name) for name in wanted})


def find_header(lines: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """The first line with the most wanted names; without any, the first that is about full."""
    filled = [sum(bool(cell.strip()) for cell in line) for line in lines]
    usual = np.median([count for count in filled if count] or [0])
    ranks = [
        (wanted_names(line, wanted) * (count >= max(2, 0.3 * usual)), count > 0.6 * usual)
        for line, count in zip(lines, filled, strict=True)
    ]
    return ranks.index(max(ranks))


def column_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(map(tidy, header), start=1):
        names[unused_name(f"column {position}" if _UNNAMED.fullmatch(cell) else cell, names)] = None
    return list(names)


def was_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def table_below(header: Sequence[str], body: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Name the text cells under a header, and count the lines that are not homes."""
    header = [*header, *[""] * (body.shape[1] - len(header))]
    filled = (body != "").to_numpy(dtype=bool)
    real = filled.any(axis=0) | [bool(cell.strip()) for cell in header]
    if not real.any():
        return pd.DataFrame(), {}
    # An empty margin must not shift the numbers that unnamed columns are called by.
    margin = int(real.argmax())
    names = np.array(column_names(header[margin:]), dtype=object)[real[margin:]]
    cells = body.loc[:, real].set_axis(list(names), axis=1)

    blank = ~filled.any(axis=1)
    named = [(body.iloc[:, at] == cell.strip()) for at, cell in enumerate(header) if cell.strip()]
    repeated = np.logical_and.reduce(named[:8]) & ~blank
    totals = np.zeros(len(body), dtype=bool)
    for line in np.flatnonzero(~blank)[-3:]:
        first = body.iloc[line, filled[line].argmax()]
        totals[line] = bool(_TOTAL.fullmatch(first.casefold())) and not filled[line][real].all()
    kinds = {"empty_line": blank, "repeated_header": repeated, "total_line": totals}
    dropped = blank | repeated | totals
    cells = cells[~dropped].reset_index(drop=True) if dropped.any() else cells
    return cells, {kind: int(lines.sum()) for kind, lines in kinds.items() if lines.any()}
