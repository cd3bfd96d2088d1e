"""Every column with its role, and one of its cells as it was understood."""

import unicodedata

import pandas as pd

from homeworth.planning.profile import Profile
from homeworth.sales.folds import Sales
from homeworth.sales.roles import Roles
from homeworth.tables.text import cell_text, tidy

_KINDS = {"number": "number", "yes_no": "yes or no", "category": "category", "date": "other date"}
_WIDTH = 32


def overview(
    columns: dict[str, Profile],
    roles: Roles,
    train: Sales,
    set_aside: dict[str, str],
    personal: list[str],
) -> list[str]:
    schema = train.schema
    named = {
        "price": [roles.target],
        "id": roles.ids,
        "date of sale": roles.date,
        "coordinates": roles.coordinates,
        "address": roles.address,
        "text": roles.text,
        "value in force": roles.prior,
        "land value in force": roles.prior_land,
        "excluded": roles.excluded,
        "number and area": list(schema.numbered_areas),
        "area": roles.areas,
        "category": roles.categories,
    }
    lines = [("Column", "Role", "A cell", "Read as")]
    for name, column in columns.items():
        typed = [each for each in schema.columns if name in each.sources]
        role = next((role for role, names in named.items() if name in names), None)
        role = role or (
            _KINDS[typed[0].kind]
            if typed
            else f"not used: {set_aside.get(name, 'not under data.use')}"
        )
        cells = column.table.cells(name).iloc[train.homes.index[:2_000]]
        # The longest of the first few, since units and marks show in long cells.
        texts = [tidy(cell_text(cell)) for cell in cells]
        filled = [at for at, text in enumerate(texts) if text][:10] or [0]
        at = max(filled, key=lambda at: len(texts[at]))
        values = (
            [train.prices[at]]
            if name == roles.target
            else [train.homes[each.name].iloc[at] for each in typed]
        )
        shown = ", ".join(_shown(value) for value in values if not isinstance(value, str))
        unit = typed[0].format.unit if role == "number" else ""
        cell = "" if name in personal else _short(texts[at])
        lines.append((_short(name), role, cell, f"{shown} {unit}".strip()))
    widths = [max(map(_width, cells)) for cells in zip(*lines, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    ]


def _shown(value: float | pd.Timestamp) -> str:
    if pd.isna(value):
        return "missing"
    return (
        value.strftime("%d %b %Y").lstrip("0")
        if isinstance(value, pd.Timestamp)
        else f"{value:.10g}"
    )


def _short(text: str) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= _WIDTH else text[: _WIDTH - 1] + "…"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)
