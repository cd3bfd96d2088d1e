"""Opening a file by its ending: unpacking it, and handing it to the reader of its format."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from homeworth import limits
from homeworth.errors import HomeworthError, listed
from homeworth.files import is_litter
from homeworth.frames import read_arrow
from homeworth.params.sections import Spelling
from homeworth.tables import gis
from homeworth.tables.arrow import as_pandas, flat_cell, plain_column
from homeworth.tables.delimited import read_delimited
from homeworth.tables.header import column_names
from homeworth.tables.sheet import Sheet, typed_column

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
_COMPRESSED: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_UNREADABLE = (
    pa.ArrowException,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
    csv.Error,
    EOFError,
)


def read_sheet(path: Path, spelling: Spelling, wanted: Collection[str]) -> Sheet:
    """The names in `wanted` help to find the separator, the sheet and the header."""
    try:
        sheet = _read_by_ending(path, spelling, wanted)
    except (*_UNREADABLE, pd.errors.ParserError) as error:
        cause = str(error).removeprefix("Error tokenizing data. C error: ").strip()
        raise HomeworthError(f"{path.name} could not be read: {cause}.") from error
    if sheet.cells.columns.empty:
        raise HomeworthError(f"{path.name} is empty.")
    for name, cells in sheet.cells.select_dtypes("string").items():
        longest = cells.str.len().fillna(0).to_numpy().max(initial=0)
        subject = f'A cell of "{name}" in {path.name}'
        limits.enforce(longest, limits.CELL_LENGTH, subject, "characters")
    return sheet


def _read_by_ending(path: Path, spelling: Spelling, wanted: Collection[str]) -> Sheet:
    limits.enforce(path.stat().st_size, limits.UNPACKED_BYTES, path.name, "bytes")
    if path.suffix.lower() in gis.SIGNATURES:
        frame, shapes = gis.read_layer(path, spelling)
        sheet = frame_sheet(frame, path.name, spelling)
        return sheet.with_shapes(shapes) if shapes else sheet
    inner, content = _unpacked(path)
    ending = inner.suffix.lower()
    if ending in PARQUET:
        return frame_sheet(_read_parquet(path.name, content), path.name, spelling)
    if ending in WORKBOOKS:
        from homeworth.tables.workbook import read_workbook

        return read_workbook(path.name, content, spelling, wanted)
    _refuse_other_formats(path.name, ending, content)
    return read_delimited(path.name, content, spelling, wanted)


def frame_sheet(frame: pd.DataFrame, name: str, spelling: Spelling) -> Sheet:
    cells = frame.set_axis(column_names([str(each) for each in frame.columns]), axis=1)
    cells = cells.reset_index(drop=True)
    for column, dtype in cells.dtypes.items():
        if isinstance(dtype, pd.ArrowDtype):
            cells[column] = plain_column(pa.chunked_array(cells[column].array.__arrow_array__()))
        elif isinstance(dtype, pd.CategoricalDtype):
            cells[column] = np.asarray(cells[column])
        elif not pd.api.types.is_object_dtype(dtype):
            continue
        # Such a column may mix types or hold lists, as a workbook's does.
        if pd.api.types.is_object_dtype(cells[column]):
            cells[column] = typed_column(list(map(flat_cell, cells[column].tolist())))
    return Sheet(name, cells, np.arange(1, len(cells) + 1), spelling, separator=",")


def _unpacked(path: Path) -> tuple[PurePath, bytes]:
    """The name and the bytes of the table that a file is, or holds."""

    def within_limit(stream: IO[bytes]) -> bytes:
        with stream:
            content = io.BytesIO()
            while chunk := stream.read(1 << 24):
                content.write(chunk)
                limits.enforce(content.tell(), limits.UNPACKED_BYTES, path.name, "bytes unpacked")
            return content.getvalue()

    ending = path.suffix.lower()
    if ending in _COMPRESSED:
        try:
            return PurePath(path.stem), within_limit(_COMPRESSED[ending](path))
        except OSError as error:
            raise HomeworthError(f"{path.name} could not be read: {error}.") from error
    if ending != ".zip":
        return path, path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        files = [each.filename for each in archive.infolist() if not each.is_dir()]
        files = [name for name in files if not any(map(is_litter, PurePath(name).parts))]
        if len(files) != 1:
            raise HomeworthError(
                f"{path.name} must hold one table, but holds {listed(files) or 'none'}. Unpack it."
            )
        try:
            return PurePath(files[0]), within_limit(archive.open(files[0]))
        except RuntimeError as error:
            raise HomeworthError(f"{path.name} could not be read: {error}.") from error


def _refuse_other_formats(name: str, ending: str, content: bytes) -> None:
    start = content[:4_000].removeprefix(b"\xef\xbb\xbf").lstrip()
    # Text in UTF-16 has a zero in every other byte, but never three in a row.
    is_binary = b"\0\0\0\0" in start or start.startswith((b"%PDF", b"PK\x03\x04"))
    is_markup = start.startswith(
        (b"<?xml", b"<!", b"<html", b"<table", b'{"', b"{\n", b"{\r", b"{ ", b"[{", b"[\n", b"[\r")
    )
    if is_binary or is_markup:
        kind = ending[1:].upper() if ending not in ("", ".csv", ".txt") else "binary, JSON or XML"
        raise HomeworthError(
            f"{name} is a {kind} file, which homeworth does not read. Save it as CSV, Excel, "
            "OpenDocument or Parquet."
        )


def _read_parquet(name: str, content: bytes) -> pd.DataFrame:
    table = read_arrow(content, name)
    limits.enforce(table.num_columns, limits.COLUMNS, name, "columns")
    return as_pandas(table)
