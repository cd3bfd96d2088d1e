"""A file, a folder of files or a frame, as one table of cells."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from homeworth import limits
from homeworth.errors import HomeworthError, listed
from homeworth.params.sections import Spelling
from homeworth.reading.formats import ENDINGS, frame_sheet, read_sheet
from homeworth.reading.sheet import Sheet, Values
from homeworth.reading.text import cell_text, find_column, match_name


@dataclass(frozen=True)
class Table:
    """Files keep their own cells, because each may spell numbers and dates its own way."""

    name: str
    sheets: list[Sheet]

    @classmethod
    def read(cls, path: Path, spelling: Spelling, wanted: Collection[str]) -> "Table":
        first, *others = (read_sheet(file, spelling, wanted) for file in files_at(path))
        table = cls(path.name, [first, *(_aligned(other, first) for other in others)])
        limits.enforce(len(table), limits.ROWS, path.name, "rows")
        return table

    @classmethod
    def of(cls, frame: pd.DataFrame, spelling: Spelling | None = None) -> "Table":
        return cls("the frame", [frame_sheet(frame, "the frame", spelling or Spelling())])

    def __len__(self) -> int:
        return sum(len(sheet.cells) for sheet in self.sheets)

    @cached_property
    def names(self) -> list[str]:
        return list(self.sheets[0].cells.columns)

    @property
    def title(self) -> str:
        return self.sheets[0].name if len(self.sheets) == 1 else self.name

    @property
    def skipped(self) -> dict[str, int]:
        return dict(sum((Counter(sheet.skipped) for sheet in self.sheets), Counter()))

    def find(self, name: str, setting: str) -> str:
        return find_column(name, self.names, setting, self.title)

    def cells(self, column: str) -> pd.Series:
        parts = [sheet.cells[column] for sheet in self.sheets]
        if len({part.dtype for part in parts}) > 1:
            parts = [part.astype(object).map(cell_text).astype("str") for part in parts]
        return pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]

    def numbers(self, column: str, unit: str = "") -> Values:
        return _joined(sheet.numbers(column, unit) for sheet in self.sheets)

    def yes_no(self, column: str) -> Values:
        return _joined(sheet.yes_no(column) for sheet in self.sheets)

    def dates(self, column: str, day_first: bool | None) -> Values:
        return _joined(sheet.dates(column, day_first) for sheet in self.sheets)


def files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise HomeworthError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    # Spreadsheet programs and file managers leave lock files and hidden files behind.
    files = sorted(file for file in path.iterdir() if not file.name.startswith((".", "~$")))
    if strangers := [file.name for file in files if file.suffix.lower() not in ENDINGS]:
        raise HomeworthError(f"{path} must hold only tables. Move {listed(strangers)} out of it.")
    if not files:
        raise HomeworthError(f"{path} holds no files.")
    return files


def _aligned(sheet: Sheet, first: Sheet) -> Sheet:
    names = {name: match_name(name, first.cells.columns) or name for name in sheet.cells.columns}
    if different := set(names.values()) ^ set(first.cells.columns):
        raise HomeworthError(
            f"{first.name} and {sheet.name} must have the same columns, but only one of them has "
            f"{listed(sorted(different))}."
        )
    return replace(sheet, cells=sheet.cells.rename(columns=names))


def _joined(parts: Iterable[Values]) -> Values:
    return Values(*map(np.concatenate, zip(*parts, strict=True)))
