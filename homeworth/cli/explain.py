"""homeworth explain"""

import re
from argparse import Namespace
from collections.abc import Iterator

import pandas as pd

from homeworth.cli.options import ROLL, open_roll, report_settings, spelling_of
from homeworth.console import log, progress
from homeworth.errors import HomeworthError
from homeworth.files import write_text
from homeworth.pricing.files import read_homes
from homeworth.pricing.model import Model
from homeworth.reports.valuation_page import Subject, valuation_page
from homeworth.sales.ids import IdKeys
from homeworth.tables.text import unused_name
from homeworth.tables.writing import check_output

_PAGE = (".html", ".htm")


def run(options: Namespace) -> None:
    output, is_folder = options.output, len(options.id) > 1
    if not is_folder:
        check_output(output, [each for each in (options.file, options.model) if each], _PAGE)
    elif output.suffix.lower() in _PAGE or output.is_file():
        raise HomeworthError(f"Several ids make a folder of pages, and {output} is not a folder.")
    model, settings = Model.open(options.model), report_settings()
    subjects = list(_of_a_file(model, options) if options.file else _of_the_roll(model, options))
    paths = [output / name for name in _file_names(options.id)] if is_folder else [output]
    for path, subject in progress(zip(paths, subjects, strict=True), len(paths), "pages"):
        write_text(path, valuation_page(model, subject, settings))
    written = (
        f"{len(paths):,} pages into {output}. They show" if is_folder else f"{output}. It shows"
    )
    log.info(f"Wrote {written} real sales.")


def _of_a_file(model: Model, options: Namespace) -> Iterator[Subject]:
    table = read_homes(model, options.file, spelling_of(options))
    if options.row is not None and not 1 <= options.row <= len(table):
        raise HomeworthError(
            f"--row is {options.row}, but the rows of {table.title} are 1 to {len(table):,}."
        )
    # All rows are typed, since others may show how this one's dates and numbers are spelled.
    typed, labels = model.read(table, options.as_of, options.partial)
    ids = labels.astype("str")
    for row in _rows_of(options.id, ids, table.title) if options.id else [options.row - 1]:
        home, title = typed.take([row]), f"Row {row + 1:,} of {table.title}"
        yield Subject(title, home, options.as_of, options.level)


def _of_the_roll(model: Model, options: Namespace) -> Iterator[Subject]:
    if not ROLL.exists():
        raise HomeworthError(
            "Give the FILE that holds the home. Without one, explain needs the roll that "
            "`dvc repro` makes in a project with parcels."
        )
    if options.as_of or options.level or options.partial:
        raise HomeworthError("The roll has its own date and range. For others, give a FILE.")
    roll = (appeals := open_roll()).roll
    if roll.made_by != model.id:
        raise HomeworthError(f"The roll was not made by {options.model}. Run `dvc repro`.")
    if options.row is not None and not 1 <= options.row <= len(roll.ids):
        raise HomeworthError(f"--row is {options.row}, but the roll has {len(roll.ids):,} rows.")
    rows = _rows_of(options.id, roll.ids, "The roll") if options.id else [options.row - 1]
    yield from map(appeals.subject, rows)


def _rows_of(wanted: list[str], ids: pd.DataFrame, title: str) -> list[int]:
    """Each id's row, whatever its spelling. It may be in any one column, or in all together."""
    if ids.columns.empty:
        raise HomeworthError(f"{title} has none of the model's ids. Use --row.")
    given, columns = IdKeys.of(pd.Series(wanted)), [cells for _, cells in ids.items()]
    known = [IdKeys.of(each) for each in columns] + [IdKeys.of(*columns)] * (len(columns) > 1)
    lasts, rows = [(each, each.find(given)) for each in known], []
    for at, text in enumerate(wanted):
        found = next((each.rows_like(last[at]) for each, last in lasts if last[at] >= 0), None)
        if found is None:
            raise HomeworthError(f'{title} has no row with the id "{text}".')
        if len(found) > 1:
            numbers = ", ".join(str(row + 1) for row in found[:5])
            raise HomeworthError(f'{title} has the id "{text}" in rows {numbers}. Use --row.')
        rows.append(int(found[0]))
    return rows


def _file_names(ids: list[str]) -> list[str]:
    """Only letters, digits and dashes, so that no id can name another folder."""
    names: list[str] = []
    for text in ids:
        plain = re.sub(r"[^\w-]+", "-", text).strip("-")[:100] or "parcel"
        names.append(unused_name(plain, names))
    return [f"{name}.html" for name in names]
