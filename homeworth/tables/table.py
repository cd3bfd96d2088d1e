"""A file, a folder of files or a frame, as one table of cells."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from homeworth import limits
from homeworth.errors import HomeworthError, listed
from homeworth.files import is_litter
from homeworth.params.sections import Spelling
from homeworth.tables.dates import DateOrder
from homeworth.tables.formats import frame_sheet, read_sheet
from homeworth.tables.gis import sidecars_of
from homeworth.tables.numbers import NumberFormat
from homeworth.tables.sheet import Origin, Sheet, Values, typed_column
from homeworth.tables.text import cell_text, find_column, match_name


@dataclass(frozen=True)
class Table:
    """Files keep their own cells, because each may spell numbers and dates its own way."""

    name: str
    sheets: list[Sheet]

    @classmethod
    def read(
        cls, path: Path, spelling: Spelling, wanted: Collection[str], system: str | None = None
    ) -> "Table":
        """Shapes are brought to one reference `system`: by default, that of the first file."""
        sheets = [read_sheet(each, spelling, wanted) for each in tables_at(path)]
        first, *others = cls(path.name, sheets).brought_to(system).sheets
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

    @cached_property
    def sources(self) -> pd.DataFrame:
        """Each row's `file` and `line`."""
        files = np.repeat(np.arange(len(self.sheets)), [len(each.cells) for each in self.sheets])
        return pd.DataFrame(
            {
                "file": pd.Categorical.from_codes(files, [each.name for each in self.sheets]),
                "line": np.concatenate([each.lines for each in self.sheets]),
            }
        )

    def find(self, name: str, setting: str) -> str:
        first = self.sheets[0]
        if not first.has_header and not match_name(name, self.names) and len(first.cells):
            cells = first.cells.iloc[0]
            shown = "; ".join(
                f'"{each}" holds {cell_text(cells[each])[:20]}' for each in self.names[:20]
            )
            raise HomeworthError(
                f'{setting} is "{name}", but {self.title} has no header, so its columns go by '
                f"their numbers. In the first row, {shown}."
            )
        return find_column(name, self.names, setting, self.title)

    @property
    def system(self) -> str | None:
        return next((each.shapes.system for each in self.sheets if each.shapes), None)

    def brought_to(self, system: str | None) -> "Table":
        return replace(
            self, sheets=[each.brought_to(system or self.system) for each in self.sheets]
        )

    def renamed(self, names: dict[str, str]) -> "Table":
        return replace(self, sheets=[each.renamed(names) for each in self.sheets])

    def joined(self, other: Sheet, rows: np.ndarray) -> "Table":
        """With the columns of `other` that this lacks. `rows` gives each row's position there."""
        new = [name for name in other.cells if not match_name(name, self.names)]
        pieces = np.split(rows, np.cumsum([len(each.cells) for each in self.sheets])[:-1])
        pairs = zip(self.sheets, pieces, strict=True)
        return replace(self, sheets=[sheet.joined(other, new, own) for sheet, own in pairs])

    def stacked(self, other: "Table") -> "Table":
        """Both as one sheet, with blanks in the columns that only one of them has."""
        other = other.renamed({name: match_name(name, self.names) or name for name in other.names})
        names = list(dict.fromkeys([*self.names, *other.names]))
        sheets = Table(self.name, [*self.sheets, *other.sheets]).with_blanks(names).sheets
        both, rows = Table(self.name, sheets), np.arange(len(self) + len(other))
        sheet = replace(
            sheets[0],
            name=f"{self.title} or {other.title}",
            cells=pd.DataFrame({name: both.cells(name) for name in names}),
            lines=both.sources["line"].to_numpy(),
            origins={name: Origin(both, name, rows) for name in names},
        )
        return Table(sheet.name, [sheet])

    def with_blanks(self, names: list[str]) -> "Table":
        """With a column of blanks for each of these that it lacks."""
        names = list(dict.fromkeys([*self.names, *names]))
        sheets = [
            replace(each, cells=each.cells.reindex(columns=names, fill_value=""))
            for each in self.sheets
        ]
        return replace(self, sheets=sheets)

    def cells(self, column: str) -> pd.Series:
        pieces = [sheet.cells[column] for sheet in self.sheets]
        if len({piece.dtype for piece in pieces}) > 1:
            return typed_column([cell for piece in pieces for cell in piece.tolist()])
        return pd.concat(pieces, ignore_index=True) if len(pieces) > 1 else pieces[0]

    def numbers(self, column: str, spelling: NumberFormat) -> Values:
        """Kept, since planning and typing ask for the same columns."""
        if (column, spelling) not in self._numbers:
            values = _joined(sheet.numbers(column, spelling) for sheet in self.sheets)
            values.floats.flags.writeable = False
            self._numbers[column, spelling] = values
        return self._numbers[column, spelling]

    @cached_property
    def _numbers(self) -> dict[tuple[str, NumberFormat], Values]:
        return {}

    def yes_no(self, column: str) -> Values:
        return _joined(sheet.yes_no(column) for sheet in self.sheets)

    def dates(self, columns: Sequence[str], usual: DateOrder | None) -> Values:
        return _joined(sheet.dates(columns, usual) for sheet in self.sheets)


def files_at(path: Path) -> list[Path]:
    """The files that make up the table at a path."""
    return [file for table in tables_at(path) for file in (table, *sidecars_of(table))]


def tables_at(path: Path) -> list[Path]:
    if not path.exists():
        raise HomeworthError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    # By the name as text, since Windows and Linux put paths in different orders.
    files = sorted(
        (each for each in path.iterdir() if not is_litter(each.name)), key=lambda each: each.name
    )
    if folders := [each.name for each in files if each.is_dir()]:
        raise HomeworthError(f"{path} must hold only tables. Move {listed(folders)} out of it.")
    if not files:
        raise HomeworthError(f"{path} holds no files.")
    sidecars = {sidecar for each in files for sidecar in sidecars_of(each)}
    return [each for each in files if each not in sidecars]


def _aligned(sheet: Sheet, first: Sheet) -> Sheet:
    names = {name: match_name(name, first.cells.columns) or name for name in sheet.cells.columns}
    if different := set(names.values()) ^ set(first.cells.columns):
        raise HomeworthError(
            f"{first.name} and {sheet.name} must have the same columns, but only one of them has "
            f"{listed(sorted(different))}."
        )
    return sheet.renamed(names)


def _joined(pieces: Iterable[Values]) -> Values:
    return Values(*map(np.concatenate, zip(*pieces, strict=True)))
