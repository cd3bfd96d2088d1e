"""Reading Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from homeworth import limits
from homeworth.errors import HomeworthError, did_you_mean, listed
from homeworth.params.sections import Spelling
from homeworth.tables.header import SEARCHED_LINES, Header, Layout, wanted_names
from homeworth.tables.sheet import Sheet, typed_column
from homeworth.tables.text import cell_text, match_name

# A formula that was never calculated. One whose result is empty text has the type "str".
_NO_VALUE = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(name: str, content: bytes, spelling: Spelling, wanted: Collection[str]) -> Sheet:
    is_zip = zipfile.is_zipfile(io.BytesIO(content))
    if is_zip:
        unpacked = sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(content)).infolist())
        limits.enforce(unpacked, limits.UNPACKED_BYTES, name, "bytes unpacked")
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _chosen_sheet(name, workbook, spelling.sheet, wanted)
    except CalamineError as error:
        raise HomeworthError(f"{name} could not be read as a workbook: {error}.") from error
    limits.enforce(sheet.total_height, limits.ROWS, name, "rows")
    limits.enforce(sheet.total_width, limits.COLUMNS, name, "columns")

    # Errors such as #DIV/0! stay as text, so that they are counted as unreadable.
    grid: list[list[Any]] = [
        [cell.value if isinstance(cell, CellError) else cell for cell in line]
        for line in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for row, column in _formulas_without_values(content, sheet.name) if is_zip else ():
        if row < len(grid) and column < len(grid[row]):
            grid[row][column] = "#UNCALCULATED!"
    header = Header.find(_texts(grid[:SEARCHED_LINES]), wanted)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        # A cell that is merged down holds for each of its rows.
        for line in (
            grid[top : bottom + 1] if top >= header.first_row and column < len(grid[0]) else ()
        ):
            line[column] = grid[top][column]

    body = grid[header.first_row :]
    layout = Layout.of(
        header.cells, pd.DataFrame(_texts(body), columns=range(len(grid[0])), dtype="str")
    )
    cells = {
        column: typed_column([body[row][at] for row in layout.rows])
        for column, at in layout.columns.items()
    }
    lines = header.first_row + 1 + layout.rows
    return Sheet(
        name,
        pd.DataFrame(cells),
        lines,
        spelling,
        has_header=bool(header.cells),
        skipped=layout.skipped,
    )


def _chosen_sheet(name: str, workbook: Any, chosen: str | None, wanted: Collection[str]) -> Any:
    names = [
        each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    if chosen is not None:
        if not (found := match_name(chosen, workbook.sheet_names)):
            choices = did_you_mean(chosen, workbook.sheet_names)
            raise HomeworthError(f'{name} has no sheet "{chosen}". {choices}')
        names = [found]
    # OpenDocument's merged cells cannot be asked for.
    merged = not name.lower().endswith(".ods")
    sheets = [workbook.get_sheet_by_name(each, load_merged_cells=merged) for each in names]
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise HomeworthError(f"{name} is empty.")
    ranks = [
        wanted_names(
            Header.find(_texts(sheet.to_python(nrows=SEARCHED_LINES)), wanted).cells, wanted
        )
        for sheet in sheets
    ]
    best = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1 and max(ranks):
        raise HomeworthError(
            f"{name} has several sheets with the columns needed: "
            f"{listed(each.name for each in best)}. Choose one with --sheet, or data.sheet."
        )
    return max(best, key=lambda sheet: sheet.height)


def _texts(lines: list[list[Any]]) -> list[list[str]]:
    return [[cell_text(cell).strip() for cell in line] for line in lines]


def _formulas_without_values(content: bytes, sheet: str) -> Iterator[tuple[int, int]]:
    """Their rows and columns in an .xlsx file. The library gives them as empty cells."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        entries = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        own = next(each.attrib.values() for each in entries if each.get("name") == sheet)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") in own)
        cells = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    for letters, row in _NO_VALUE.findall(cells) if b"<f" in cells else ():
        column = sum(26**power * (letter - 64) for power, letter in enumerate(reversed(letters)))
        yield int(row) - 1, column - 1
