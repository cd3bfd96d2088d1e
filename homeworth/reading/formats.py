"""Opening delimited text, workbooks and Parquet."""

import csv
import gzip
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from homeworth import limits
from homeworth.errors import HomeworthError, did_you_mean, listed
from homeworth.files import open_parquet
from homeworth.params.sections import Spelling
from homeworth.reading.header import (
    SEARCHED_LINES,
    column_names,
    find_header,
    table_below,
    wanted_names,
)
from homeworth.reading.sheet import Sheet
from homeworth.reading.text import cell_text, match_name

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
ENDINGS = (".csv", ".tsv", ".tab", ".psv", ".txt", ".gz", *WORKBOOKS, *PARQUET)
_SEPARATORS = ",;\t|"
# What spreadsheet programs save in; rarer ones would only be mistaken for these.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *(f"cp{page}" for page in (*range(1250, 1257), 932, 949)),
    *("gb18030", "big5hkscs"),
]
_ROWS_AT_ONCE = 50_000
_UNREADABLE = (pa.ArrowException, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


def read_sheet(path: Path, spelling: Spelling, wanted: Collection[str]) -> Sheet:
    """The names in `wanted` help to find the separator, the sheet and the header."""
    limits.enforce(path.stat().st_size, limits.UNPACKED_BYTES, path.name, "bytes")
    ending = path.suffix.lower()
    try:
        if ending in PARQUET:
            sheet = _read_parquet(path, spelling)
        elif ending in WORKBOOKS:
            sheet = _read_workbook(path, spelling, wanted)
        else:
            sheet = _read_delimited(path, spelling, wanted)
    except (*_UNREADABLE, csv.Error, pd.errors.ParserError) as error:
        cause = str(error).removeprefix("Error tokenizing data. C error: ").strip()
        raise HomeworthError(f"{path.name} could not be read: {cause}.") from error
    if sheet.cells.columns.empty:
        raise HomeworthError(f"{path.name} is empty.")
    for name, cells in sheet.cells.select_dtypes("string").items():
        longest = cells.str.len().fillna(0).to_numpy().max(initial=0)
        limits.enforce(
            longest, limits.CELL_LENGTH, f'A cell of "{name}" in {path.name}', "characters"
        )
    return sheet


def frame_sheet(frame: pd.DataFrame, name: str, spelling: Spelling) -> Sheet:
    cells = frame.set_axis(column_names([str(each) for each in frame.columns]), axis=1)
    # Object columns may mix types or hold lists; as text they read the way a workbook does.
    mixed = [column for column, dtype in cells.dtypes.items() if dtype == object]  # noqa: E721
    for column in mixed:
        cells[column] = pd.array([cell_text(cell) for cell in cells[column]], dtype="str")
    return Sheet(name, cells.reset_index(drop=True), spelling)


def _check_size(path: Path, rows: int, columns: int) -> None:
    limits.enforce(rows, limits.ROWS, path.name, "rows")
    limits.enforce(columns, limits.COLUMNS, path.name, "columns")


def _read_parquet(path: Path, spelling: Spelling) -> Sheet:
    with open_parquet(path) as file:
        about = file.metadata
        _check_size(path, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.enforce(unpacked, limits.UNPACKED_BYTES, path.name, "bytes unpacked")
        return frame_sheet(file.read().to_pandas(ignore_metadata=True), path.name, spelling)


def _read_workbook(path: Path, spelling: Spelling, wanted: Collection[str]) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.enforce(unpacked, limits.UNPACKED_BYTES, path.name, "bytes unpacked")
    try:
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        names = _candidate_sheets(path, workbook.sheet_names, spelling.sheet)
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise HomeworthError(f"{path.name} could not be read as a workbook: {error}.") from error

    tops = {
        name: [[cell_text(cell) for cell in line] for line in sheet.to_python(nrows=SEARCHED_LINES)]
        for name, sheet in sheets.items()
        if sheet.height
    }
    if not tops:
        return Sheet(path.name, pd.DataFrame())
    headers = {name: find_header(top, wanted) for name, top in tops.items()}
    ranks = {name: wanted_names(tops[name][at], wanted) for name, at in headers.items()}
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1 and ranks[best[0]]:
        raise HomeworthError(
            f"{path.name} has several sheets with the columns needed: {listed(best)}. "
            "Choose one with data.sheet in params.yaml, or --sheet."
        )
    name = max(best, key=lambda name: sheets[name].height)
    _check_size(path, sheets[name].height, sheets[name].width)
    lines = sheets[name].to_python()[headers[name] + 1 :]
    body = pd.DataFrame(
        {at: [cell_text(line[at]).strip() for line in lines] for at in range(sheets[name].width)},
        dtype="str",
    )
    cells, skipped = table_below(tops[name][headers[name]], body)
    return Sheet(path.name, cells, spelling, skipped=skipped)


def _candidate_sheets(path: Path, names: list[str], chosen: str | None) -> list[str]:
    if chosen is None:
        return names
    if found := match_name(chosen, names):
        return [found]
    raise HomeworthError(f'{path.name} has no sheet "{chosen}". {did_you_mean(chosen, names)}')


def _read_delimited(path: Path, spelling: Spelling, wanted: Collection[str]) -> Sheet:
    text = _read_text(path, spelling.encoding).lstrip("\ufeff").rstrip("\x1a\0")
    top = text[: csv.field_size_limit() - 1]
    if not top.strip():
        return Sheet(path.name, pd.DataFrame())
    if "\0" in top:
        raise HomeworthError(f"{path.name} is not text, a workbook or Parquet.")
    limits.enforce(text.count("\n"), limits.ROWS, path.name, "rows")
    tops = {separator: _first_lines(top, separator) for separator in _SEPARATORS}
    separator = max(tops, key=lambda each: _fitness(tops[each], wanted))
    at = find_header(tops[separator], wanted)
    header = tops[separator][at]
    width = max(map(len, tops[separator][at:]))
    _check_size(path, 0, width)
    content = io.BytesIO(text.encode("utf-8", errors="replace"))
    del text
    chunks = pd.read_csv(
        content,
        sep=separator,
        header=None,
        names=range(max(map(len, tops[separator]))),
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=_ROWS_AT_ONCE,
    )
    body = pd.concat(chunks, ignore_index=True).iloc[at + 1 :, :width].reset_index(drop=True)
    body = pd.DataFrame({column: cells.fillna("").str.strip() for column, cells in body.items()})
    _refuse_overflowing_lines(path, len(header), body, first_line=at + 2)
    cells, skipped = table_below(header, body)
    return Sheet(path.name, cells, spelling, separator, skipped=skipped)


def _read_text(path: Path, encoding: str | None) -> str:
    import chardet

    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        content = bytearray()
        while chunk := stream.read(1 << 24):
            content += chunk
            limits.enforce(len(content), limits.UNPACKED_BYTES, path.name, "bytes unpacked")
    encoding = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    )
    try:
        return content.decode(encoding or "utf-8")
    except (UnicodeError, LookupError):
        raise HomeworthError(
            f"{path.name} is not text in {encoding or 'a known encoding'}. Save it as UTF-8, or "
            "name its encoding with data.encoding in params.yaml, or --encoding."
        ) from None


def _first_lines(top: str, separator: str) -> list[list[str]]:
    lines = csv.reader(io.StringIO(top, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(lines, SEARCHED_LINES))


def _fitness(lines: list[list[str]], wanted: Collection[str]) -> tuple[int, float]:
    """The right separator shows the wanted names, and cuts most lines into as many cells."""
    widths = Counter(len(line) for line in lines if len(line) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return max(wanted_names(line, wanted) for line in lines), count + 1 - 1 / (width + 1)


def _refuse_overflowing_lines(path: Path, width: int, body: pd.DataFrame, first_line: int) -> None:
    """An unquoted separator shifts the cells after it into the wrong columns."""
    overflowing = (body.iloc[:, width:] != "").any(axis=1)
    if overflowing.any():
        raise HomeworthError(
            f"{path.name}: line {first_line + overflowing.argmax()} has more cells than the header "
            "has names. Put quotes around cells that hold the separator, or name every column."
        )
