"""Pricing a file into a file."""

from pathlib import Path

from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.params.sections import Spelling
from homeworth.pricing.confidence import declined
from homeworth.pricing.model import FIGURES, Model
from homeworth.pricing.notes import shift_text
from homeworth.sales.ids import NO_MATCH
from homeworth.tables.table import Table
from homeworth.tables.writing import write_table


def read_homes(model: Model, path: Path, spelling: Spelling) -> Table:
    schema = model.sales.columns
    table = Table.read(path, spelling, schema.sources, schema.reference_system)
    shapes = table.sheets[0].shapes
    if shapes and shapes.columns == schema.coordinate_names and shapes.units != schema.units:
        raise HomeworthError(
            f"{table.title} or the model's sales name no reference system, so its shapes cannot be "
            f"brought to the model's {schema.units}. Export both with their reference system."
        )
    return table


def price_file(
    model: Model,
    source: Path,
    destination: Path,
    spelling: Spelling,
    as_of: str | None = None,
    level: float | None = None,
    plain: bool = False,
    partial: bool = False,
    max_fsd: float | None = None,
) -> None:
    table = read_homes(model, source, spelling)
    typed, labels = model.read(table, as_of, partial)
    priced = model.labelled(declined(model.value(typed, as_of, level), max_fsd), labels)
    n_declined = int(priced["estimate"].isna().sum())
    for name, factor in typed.shifted.items():
        log.warning(f"Check this: {shift_text(name, factor)}.")
    sold = (model.sales.index.sales_of(typed.homes) != NO_MATCH).sum()
    noted = int((priced["notes"] != "").sum())
    if plain:
        priced = priced.drop(columns=list(FIGURES[1:])).rename(
            columns={"estimate": model.sales.columns.target}
        )
    write_table(destination, priced, for_excel=not plain)
    skipped = "".join(
        f" Skipped: {count:,} × {kind.replace('_', ' ')}." for kind, count in table.skipped.items()
    )
    skipped += f" {n_declined:,} are declined." * bool(n_declined)
    uses_own = model.preparation.features.uses_own_sales
    own = (
        ", and their earlier sales count" if uses_own else ", and were not handed their own prices"
    )
    log.info(
        f"Priced {len(priced):,} rows into {destination}; {noted:,} of them have notes.{skipped}\n"
        f"{sold:,} were recognised as homes that have sold{own if sold else ''}."
    )
