"""Finding, in a file to price, each column that the model reads."""

import numpy as np

from homeworth.errors import HomeworthError, did_you_mean, listed
from homeworth.pricing.known_sales import KnownSales
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.inference import holds_dates
from homeworth.sales.schema import Typed, id_texts
from homeworth.tables.table import Table
from homeworth.tables.text import cell_text, match_name
from homeworth.tables.vocabulary import DATE, SALE, YEAR, hints_at

# A column is the id under another name if at least this many of its cells are known ids, and
# nearly all of those rows are like the homes that have them.
MIN_KNOWN_IDS = 3
# With fewer rows, a column that cannot be read may be a few slips, which get notes.
MIN_ROWS_TO_REFUSE = 10


def match_columns(
    table: Table, sales: KnownSales, needs_date: bool, is_partial: bool = False
) -> dict[str, str]:
    """The model's name for each column of the table that it reads."""
    schema, own_names = sales.columns, set(table.names)
    found = {name: name for name in schema.sources if name in own_names}
    for name in (name for name in schema.sources if name not in own_names):
        if own := match_name(name, (each for each in table.names if each not in found)):
            found[own] = name
    new = [
        name for name in table.names if name not in found and not match_name(name, schema.ignored)
    ]
    needed = [name for column in (*schema.coordinates, *schema.features) for name in column.sources]
    matched = set(found.values())
    missing = [name for name in dict.fromkeys(needed + schema.text) if name not in matched]
    if missing and not (is_partial and matched):
        hint = did_you_mean(missing[0], new)
        hint = f" {hint} If so, rename it." if hint.endswith("?") else ""
        hint += " `predict --partial` takes an absent column for a blank one." * (not is_partial)
        raise HomeworthError(
            f"{table.title} has no column {listed(missing)}, which the model uses.{hint}"
        )

    lacking = [
        name for name in (schema.date.sources if schema.date else []) if name not in found.values()
    ]
    if lacking and needs_date:
        dates = [
            name
            for name in new
            if holds_dates(table.cells(name), bare_numbers=hints_at(name, DATE | YEAR | SALE))
        ]
        if dates or len(lacking) < len(schema.date.sources if schema.date else []):
            seen = f", but has dates in {listed(dates)}" if dates else ""
            raise HomeworthError(
                f"{table.title} has no column {listed(lacking)} for the date of sale{seen}. Rename "
                "that, or give one valuation date for all rows (--as-of, or as_of)."
            )
    for name in schema.identity.ids if len(schema.identity.ids) == 1 else ():
        if name not in found.values() and (own := _renamed_id(table, new, found, sales)):
            found[own] = name
    return found


def refuse_misread_columns(table: Table, typed: Typed) -> None:
    """A column of which little can be read is another column, or is in another unit."""
    for name, cells in typed.unreadable.items():
        if (
            cells.sum() >= MIN_ROWS_TO_REFUSE
            and cells.sum() > 4 * typed.homes[name].notna().sum()
            and cells.mean() > 0.8
        ):
            example = (
                f', such as "{cell_text(table.cells(name)[cells].iloc[0])}"'
                if name in table.names
                else ""
            )
            raise HomeworthError(
                f'{table.title}: {cells.sum():,} of the cells of "{name}"{example}, are not '
                "written as in the sales that the model learned from."
            )


def _renamed_id(
    table: Table, names: list[str], found: dict[str, str], sales: KnownSales
) -> str | None:
    numbers = [
        each for each in sales.columns.columns if each.kind == "number" and each.axis is None
    ]
    for name in names:
        cells = table.cells(name)
        if cells.dtype.kind in "bM" or (cells.dtype.kind == "f" and (cells % 1 > 0).any()):
            continue
        rows = sales.index.ids.find(IdKeys.of(id_texts(table, name)))
        known = np.flatnonzero(rows != NO_MATCH)[:200]
        if len(known) < MIN_KNOWN_IDS:
            continue
        # Small numbers match small ids by chance, but their rows are then unlike those homes.
        renamed = table.renamed(found)
        same = [
            np.isclose(
                each.read(renamed)[0][known],
                sales.homes[each.name].to_numpy()[rows[known]],
                equal_nan=True,
            ).mean()
            for each in sorted(
                numbers, key=lambda each: -sales.homes[each.name].head(2_000).nunique()
            )[:3]
        ]
        if max(same, default=1) > 0.5:
            return name
    return None
