"""Reading delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from itertools import islice

import numpy as np
import pandas as pd

from homeworth import limits
from homeworth.errors import HomeworthError
from homeworth.params.sections import Spelling
from homeworth.tables.header import SEARCHED_LINES, Header, Layout, wanted_names
from homeworth.tables.sheet import Sheet

_SEPARATORS = ",;\t| "
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What spreadsheet programs save in; rarer ones would only be mistaken for these.
_CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1258), 932, 949)), "gb18030", "big5hkscs")
# Where a lone ² or £ is all there is to go by, the commonest code page wins the near tie.
_ODDS: dict[str | None, float] = {"Windows-1252": 2}
_ACCENTED_CELL = re.compile(rb"(?:^|[\n,;\t])[^\n,;\t\x80-\xff]*+[\x80-\xff][^\n,;\t]*")
_ROWS_AT_ONCE = 50_000


def read_delimited(name: str, content: bytes, spelling: Spelling, wanted: Collection[str]) -> Sheet:
    text, encoding = decoded(name, content, spelling.encoding)
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    top = text[: csv.field_size_limit() - 1]
    if not top.strip():
        raise HomeworthError(f"{name} is empty.")
    limits.enforce(max(text.count("\n"), text.count("\r")), limits.ROWS, name, "rows")
    tops = {separator: _first_lines(top, separator) for separator in _SEPARATORS}
    separator = max(tops, key=lambda each: _fitness(each, tops[each], wanted))
    header = Header.find(tops[separator], wanted)
    width = max(map(len, tops[separator]))
    limits.enforce(width, limits.COLUMNS, name, "columns")
    content = text.encode("utf-8", errors="replace")
    del text

    grid = _cells(content, separator, width, header)
    # A cell in quotes may hold line breaks, which push the rows after it down.
    breaks = np.zeros(len(grid), dtype=int)
    if content.count(b"\n") > len(grid):
        breaks = np.sum([cells.str.count("\n") for _, cells in grid.items()], axis=0)
    lines = 1 + np.arange(len(grid)) + np.cumsum(breaks) - breaks
    body, lines = grid.iloc[header.first_row :], lines[header.first_row :]
    broken = breaks[header.first_row :] > 0
    _refuse_swallowed_lines(name, body[broken], lines[broken], separator)
    body = pd.DataFrame({at: cells.str.strip().array for at, cells in body.items()})
    names = _fitted_header(name, header, tops[separator], body, lines)
    layout = Layout.of(names, body)
    cells = body.iloc[layout.rows] if len(layout.rows) < len(body) else body
    return Sheet(
        name,
        pd.DataFrame({column: cells[at].array for column, at in layout.columns.items()}),
        lines[layout.rows],
        spelling,
        separator=separator,
        encoding=encoding,
        has_header=bool(header.cells),
        skipped=layout.skipped,
    )


def decoded(name: str, content: bytes, chosen: str | None) -> tuple[str, str]:
    """A chosen encoding is for the files that are not Unicode, since a folder may hold both."""
    import chardet

    # Among many digits, or one word repeated, the library mistakes one code page for another.
    lines = b"\n".join(line for line in content.split(b"\n") if not line.isascii())
    sample = b"".join(dict.fromkeys(_ACCENTED_CELL.findall(lines))) or content
    candidates = [*UNICODE, *([] if chosen else _CODE_PAGES)]
    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=candidates, no_match_encoding=None
    )
    best = max(found, key=lambda each: each["confidence"] * _ODDS.get(each["encoding"], 1))
    encoding = best["encoding"] or chosen or "utf-8"
    try:
        return content.decode(encoding), encoding.lower()
    except (UnicodeError, LookupError):
        raise HomeworthError(
            f"{name} is not text in {chosen or 'a known encoding'}. Save it as UTF-8, or name its "
            "encoding with --encoding, or data.encoding in params.yaml."
        ) from None


def _first_lines(top: str, separator: str) -> list[list[str]]:
    lines = csv.reader(io.StringIO(top, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(lines, SEARCHED_LINES))


def _fitness(separator: str, lines: list[list[str]], wanted: Collection[str]) -> tuple[int, float]:
    """The right separator shows the wanted names, and cuts most lines into as many cells."""
    widths = Counter(len(line) for line in lines if len(line) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    # Spaces are in all text, so they separate cells only where nothing else does, and
    # never below a header of one word.
    spaced = 0.1 if len(next(filter(None, lines), [])) > 1 else -1
    regularity = spaced if separator == " " else count + 1 - 1 / (width + 1)
    return max(wanted_names(line, wanted) for line in lines), regularity


def _cells(content: bytes, separator: str, width: int, header: Header) -> pd.DataFrame:
    """Where every line is as wide as the header without quotes, a quote mark protects nothing."""
    ignore_quotes = False
    if b'"' in content and separator != " ":
        lines = content.splitlines()[max(header.first_row - 1, 0) :]
        counts = (line.count(separator.encode()) + 1 for line in lines if line.strip())
        ignore_quotes = all(count == (len(header.cells) or width) for count in counts)
    chunks = pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        header=None,
        names=range(width),
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if ignore_quotes else csv.QUOTE_MINIMAL,
        chunksize=_ROWS_AT_ONCE,
    )
    grid = pd.concat(chunks, ignore_index=True).fillna("")
    for at, cells in grid.items() if ignore_quotes else ():
        quoted = cells.str.fullmatch(r'".*"\s*')
        inside = cells[quoted].str.rstrip().str[1:-1].str.replace('""', '"', regex=False)
        grid[at] = cells.mask(quoted, inside)
    return grid


def _refuse_swallowed_lines(
    name: str, rows: pd.DataFrame, lines: np.ndarray, separator: str
) -> None:
    """Between a stray quote mark and the next, whole lines become the text of one cell."""
    for line, cells in zip(lines, rows.to_numpy().tolist(), strict=True):
        at = max(range(len(cells)), key=lambda at: cells[at].count("\n"))
        first, *middle, last = cells[at].split("\n")
        # Prose has separators too, but not just as many as end one row and start another.
        ends_a_row = first.count(separator) == len(cells) - 1 - at
        whole_rows = sum(each.count(separator) >= len(cells) - 1 for each in middle)
        starts_a_row = last.count(separator) == at and not re.search(r"[,;] ", last)
        if ends_a_row and (whole_rows == len(middle) if middle else starts_a_row):
            raise HomeworthError(
                f"{name}: a quote mark on line {line} is not closed until line "
                f"{line + len(middle) + 1}, so the rows between would be lost. Remove it, or "
                'write it as "" inside a quoted cell.'
            )


def _fitted_header(
    name: str, header: Header, top: list[list[str]], body: pd.DataFrame, lines: np.ndarray
) -> list[str]:
    """The names, once it is sure that each stands over its own cells."""
    names = list(header.cells)
    if not names or not len(body):
        return names
    widest = max(map(len, top[header.first_row :]), default=len(names))
    if sum(map(bool, names)) >= 2 * widest - 1 > 1:
        raise HomeworthError(
            f"{name}: the header has {len(names)} cells, but the rows have {widest}. A line break "
            "seems to be missing between the header and the first row."
        )
    overflowing = (body.iloc[:, len(names) :] != "").any(axis=1)
    if not overflowing.any():
        return names
    # R writes no name over its row names, which are the row's number unless someone set them.
    first = pd.to_numeric(body[0][body[0] != ""], errors="coerce")
    one_more = all(len(line) in (0, len(names) + 1) for line in top[header.first_row :][:20])
    if one_more and first.is_unique and first.between(0, 20 * len(body)).all():
        return ["", *names]
    raise HomeworthError(
        f"{name}: line {lines[overflowing.argmax()]} has more cells than the header has names. "
        "Put quotes around cells that hold the separator, or name every column."
    )
