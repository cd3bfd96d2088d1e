"""Finding the table in a grid of cells: its header, its names, and the lines that hold homes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from homeworth.tables.numbers import is_placeholder
from homeworth.tables.text import MISSING_WORDS, name_key, tidy, unused_name

# No title is longer than this.
SEARCHED_LINES = 100
_UNNAMED = re.compile(r"|unnamed: ?\d+|__index_level_\d+__", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|suma|average|mean|gesamt|razem|合计)\W*")
# A number or a date, with at most a currency sign before it.
_FIGURE = re.compile(r"\W{0,3}\d[\d\s.,:/+-]*")


@dataclass(frozen=True)
class Header:
    # The position of the first line that may hold a home.
    first_row: int
    # Empty if the file has no header.
    cells: Sequence[str]

    @classmethod
    def find(cls, lines: Sequence[Sequence[str]], wanted: Collection[str]) -> "Header":
        """The first line with the most wanted names; without any, the first that is about full."""
        filled = [sum(bool(cell.strip()) for cell in line) for line in lines]
        usual = np.median([count for count in filled if count] or [0])
        ranks = [
            (wanted_names(line, wanted) * (count >= max(2, 0.3 * usual)), count > 0.6 * usual)
            for line, count in zip(lines, filled, strict=True)
        ]
        at = ranks.index(max(ranks))
        own = _among_figures(lines[at], lines[at + 1 :])
        if not ranks[at][0] and own and all(map(_FIGURE.fullmatch, own)):
            return cls(at, [])
        return cls(at + 1, lines[at])


@dataclass(frozen=True)
class Layout:
    """Where the table's rows and columns are, among the text cells under its header."""

    rows: np.ndarray
    columns: dict[str, int]
    skipped: dict[str, int]

    @classmethod
    def of(cls, header: Sequence[str], body: pd.DataFrame) -> "Layout":
        header = [cell.strip() for cell in header] + [""] * (body.shape[1] - len(header))
        filled = (body != "").to_numpy(dtype=bool)
        real = np.flatnonzero(filled.any(axis=0) | np.array(header, dtype=bool))
        if not len(real):
            return cls(np.arange(0), {}, {})
        # An empty margin must not shift the numbers that unnamed columns are called by.
        names = column_names(header[real[0] :])

        blank = ~filled.any(axis=1)
        matches = [body.iloc[:, at] == cell for at, cell in enumerate(header) if cell][:8]
        repeated = ~blank & (np.logical_and.reduce(matches) if matches else False)
        if matches and len(body):
            # The same names in another language, or the columns' units.
            top = body.head(SEARCHED_LINES).to_numpy().tolist()
            own = _among_figures(top[0], top[1:])
            repeated[0] |= len(own) >= 3 and not any(map(_FIGURE.fullmatch, own))
        totals = np.zeros(len(body), dtype=bool)
        for line in np.flatnonzero(~blank)[-3:]:
            first = body.iloc[line, filled[line].argmax()]
            totals[line] = bool(_TOTAL.fullmatch(first.casefold())) and not filled[line, real].all()
        kinds = {"empty_line": blank, "repeated_header": repeated, "total_line": totals}
        return cls(
            rows=np.flatnonzero(~(blank | repeated | totals)),
            columns={names[at - real[0]]: at for at in real.tolist()},
            skipped={kind: int(lines.sum()) for kind, lines in kinds.items() if lines.any()},
        )


def wanted_names(line: Sequence[str], wanted: Collection[str]) -> int:
    return len({name_key(cell) for cell in line} & {name_key(name) for name in wanted})


def column_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(map(tidy, header), start=1):
        names[unused_name(f"column {position}" if _UNNAMED.fullmatch(cell) else cell, names)] = None
    return list(names)


def was_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def _among_figures(line: Sequence[str], below: Sequence[Sequence[str]]) -> list[str]:
    """A line's written cells in the columns that hold numbers or dates below it."""

    def written(cells: Sequence[str]) -> list[str]:
        plain = (cell.strip().casefold() for cell in cells)
        return [cell for cell in plain if cell not in MISSING_WORDS and not is_placeholder(cell)]

    def holds_figures(at: int) -> bool:
        cells = written([each[at] for each in below if at < len(each)])
        return len(cells) >= 3 and all(map(_FIGURE.fullmatch, cells))

    return written([cell for at, cell in enumerate(line) if holds_figures(at)])
