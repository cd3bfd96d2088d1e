"""Pricing a file into a file."""

from pathlib import Path

from homeworth.console import log
from homeworth.params.sections import Spelling
from homeworth.reading.table import Table
from homeworth.valuation.model import FIGURES, Model
from homeworth.writing.tables import write_table


def read_homes(model: Model, path: Path, spelling: Spelling) -> Table:
    schema = model.sales.columns
    return Table.read(path, spelling, [*schema.ids, *(column.name for column in schema.columns)])


def price_file(
    model: Model,
    source: Path,
    destination: Path,
    spelling: Spelling,
    as_of: str | None = None,
    level: float | None = None,
    plain: bool = False,
) -> None:
    table = read_homes(model, source, spelling)
    priced = model.predict(table, as_of, level)
    noted = int((priced["notes"] != "").sum())
    if plain:
        priced = priced.drop(columns=list(FIGURES[1:])).rename(
            columns={"estimate": model.sales.columns.target}
        )
    write_table(destination, priced)
    skipped = "".join(
        f" Skipped: {count:,} × {kind.replace('_', ' ')}." for kind, count in table.skipped.items()
    )
    log.info(
        f"Priced {len(priced):,} rows into {destination}; {noted:,} of them have notes.{skipped}"
    )
