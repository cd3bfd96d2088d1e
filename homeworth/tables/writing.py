"""Writing a table for people: CSV, a workbook or Parquet, by the file's ending."""

import codecs
import io
from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from homeworth import limits
from homeworth.errors import HomeworthError
from homeworth.files import written_whole
from homeworth.tables.figures import rounded

_TEXT = ["string", "object", "category"]
_WORKBOOK_ROWS = 1_048_575
# A plain negative number is harmless, and must stay a number.
_FORMULA = r"^(?!-\d+\.?\d*$)(\s*[=+\-@]|[\t\r])"


def check_output(path: Path, inputs: list[Path], endings: tuple[str, ...]) -> None:
    if path.suffix.lower() not in endings:
        raise HomeworthError(f"{path} must end in {' or '.join(endings)}.")
    for source in inputs:
        if source.exists() and path.exists() and path.samefile(source):
            raise HomeworthError(f"{path} is an input of this command. Choose another output.")
        if source.is_dir() and path.resolve().parent == source.resolve():
            raise HomeworthError(
                f"{path} would land among the files to read. Choose another folder."
            )


def write_table(path: Path, table: pd.DataFrame, for_excel: bool = False) -> None:
    """Excel knows UTF-8 only by its byte-order mark, which other programs trip on."""
    with written_whole(path) as stream:
        if for_excel and path.suffix.lower() == ".csv" and _has_accents(table):
            stream.write(codecs.BOM_UTF8)
        WRITERS[path.suffix.lower()](stream, table)


def write_workbook(path: Path, table: pd.DataFrame, notes: list[str]) -> None:
    """A table that is only to be read. It opens on a second sheet, which has the notes."""
    with written_whole(path) as stream:
        _write_workbook(stream, table, notes)


def write_figures(path: Path, table: pd.DataFrame) -> None:
    """A table for git."""
    figures = {name: values.map(rounded) for name, values in table.select_dtypes(float).items()}
    write_table(path, table.assign(**figures))


def _has_accents(table: pd.DataFrame) -> bool:
    texts = [pd.Series(table.columns), *(cells for _, cells in table.select_dtypes(_TEXT).items())]
    return any(cells.astype("str").str.contains(r"[^\x00-\x7f]").any() for cells in texts)


def _write_csv(stream: BinaryIO, table: pd.DataFrame) -> None:
    guarded = table.copy()
    for name, cells in table.select_dtypes(_TEXT).items():
        guarded[name] = _as_text(cells)
    guarded.columns = _as_text(pd.Series(table.columns))
    guarded.to_csv(stream, index=False, encoding="utf-8", lineterminator="\n")


def _as_text(cells: pd.Series) -> pd.Series:
    """A leading apostrophe keeps spreadsheets from running a cell as a formula."""
    return cells.astype("str").str.replace(_FORMULA, r"'\1", regex=True)


def _write_workbook(stream: BinaryIO, table: pd.DataFrame, notes: Sequence[str] = ()) -> None:
    limits.enforce(len(table), _WORKBOOK_ROWS, "The output", "rows that a workbook can hold")
    import xlsxwriter

    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd"}
    # In memory first, since the library wraps a failed write in an error of its own.
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, options) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(table.columns), 16)
        for column, (name, cells) in enumerate(table.items()):
            for row, cell in enumerate([name, *cells]):
                # A number cell keeps only fifteen digits, and a long id has more.
                if isinstance(cell, str) or (
                    isinstance(cell, Integral) and abs(int(cell)) >= 10**15
                ):
                    sheet.write_string(row, column, str(cell))
                elif not pd.isna(cell):
                    sheet.write(row, column, cell)
        if notes:
            sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
            sheet = workbook.add_worksheet("Read me")
            sheet.activate()
            for row, note in enumerate(notes):
                sheet.write_string(row, 0, note)
    stream.write(content.getbuffer())


def _write_parquet(stream: BinaryIO, table: pd.DataFrame) -> None:
    table.to_parquet(stream, index=False)


WRITERS: dict[str, Callable[[BinaryIO, pd.DataFrame], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
