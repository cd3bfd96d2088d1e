"""Merging versions of the file of decisions or of overrides, line by line."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

# A header has one of these.
_NEEDED = {"decision", "reason"}
# A line is its filled cells under their columns' names, since two files may differ in columns.
Line = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class _Decisions:
    separator: str
    # Each column's name as it was written, by its lower case.
    names: dict[str, str]
    lines: list[Line]

    @classmethod
    def of(cls, content: bytes) -> Self:
        text = content.decode("utf-8-sig", "surrogateescape")
        separator = max(",;\t", key=text.partition("\n")[0].count)
        header, *rows = [*csv.reader(io.StringIO(text, newline=""), delimiter=separator)] or [[]]
        keys = [name.strip().lower() for name in header]
        if _NEEDED.isdisjoint(keys) or any(any(row[len(keys) :]) for row in rows):
            raise csv.Error
        pairs = (zip(keys, row, strict=False) for row in rows)
        lines = [frozenset((key, cell) for key, cell in each if cell) for each in pairs]
        return cls(separator, dict(zip(keys, header, strict=True)), list(filter(None, lines)))


def merged_decisions(versions: Sequence[bytes], base: bytes | None) -> bytes | None:
    """All that any version added to `base`, less what any removed; None unless all are CSV."""
    try:
        files = list(map(_Decisions.of, versions))
        before = set(_Decisions.of(base).lines if base else ())
    except csv.Error:
        return None
    kept = before.intersection(*(each.lines for each in files))
    lines = dict.fromkeys(
        line for each in files for line in each.lines if line in kept or line not in before
    )
    separators = {each.separator for each in files if each.lines} or {","}
    if len(separators) > 1:
        return None
    names = {key: name for each in files for key, name in each.names.items()}
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separators.pop(), lineterminator="\n")
    writer.writerow(names.values())
    writer.writerows([dict(line).get(key, "") for key in names] for line in lines)
    has_mark = any(each.startswith(b"\xef\xbb\xbf") for each in versions)
    return stream.getvalue().encode("utf-8-sig" if has_mark else "utf-8", "surrogateescape")
