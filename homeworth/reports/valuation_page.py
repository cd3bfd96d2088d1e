"""One home's valuation on one page: its reasons, its history, and an appraiser's grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homeworth.params.sections import Report
from homeworth.pricing.comparables import RECENT_YEARS, Comparables
from homeworth.pricing.model import Model
from homeworth.reports.pages import render, rounded_like
from homeworth.sales.schema import Schema, Typed
from homeworth.tables.dates import DAYS_PER_YEAR, as_datetimes, day_text
from homeworth.tables.figures import shown_value
from homeworth.tables.text import match_name

MAX_REASONS, MAX_LINES, MAX_OWN_SALES = 7, 9, 3
N_COMPARABLES = 5
# Comparables are called poor if most need adjustments of this share of their price.
POOR = 0.5
# A sheet of Letter holds so many lines of the tables; and a line of the grid, the reasons or a
# note holds about so many letters.
SHEET_LINES, GRID_LETTERS, REASON_LETTERS, NOTE_LETTERS = 33, 17, 30, 105


@dataclass(frozen=True)
class Subject:
    """The home that a page is about."""

    title: str
    home: Typed
    as_of: str | None = None
    level: float | None = None
    # For a parcel of the roll: its line there, and its sales that were left out.
    on_roll: dict[str, Any] | None = None
    left_out: pd.DataFrame | None = None


@dataclass(frozen=True)
class Links:
    """What a served page links to: itself, with another floor area, and each comparable sale."""

    own: str | None
    size: str | None
    of_sale: Callable[[int], str | None]


def valuation_page(
    model: Model, subject: Subject, settings: Report, links: Links | None = None
) -> str:
    home, as_of = subject.home, subject.as_of if model.sales.period else None
    schema, rows = model.sales.columns, model.rows_of(home.homes, as_of)
    cells = schema.as_shown(home.homes).iloc[0]
    day = np.nan_to_num(rows.meta.day[0], nan=(model.sales.period or [np.nan])[-1])
    if subject.on_roll:
        figures = subject.on_roll
    else:
        figures = model.value(home, as_of, subject.level).iloc[0].to_dict()
        estimate = figures["estimate"]
        figures |= {name: rounded_like(figures[name], estimate) for name in ("low", "high")}
        figures["value"] = rounded_like(estimate, estimate)
    lot = match_name((model.about.params or {}).get("data", {}).get("lot") or "", cells.index)
    page = {
        "title": subject.title,
        "home": cells.to_dict(),
        "names": _names(schema, cells),
        "lot": (lot, cells[lot]) if lot else None,
        "measured": model.about.measured,
        "figures": figures,
        "on_roll": bool(subject.on_roll),
        "level": subject.level or model.ranges.level,
        "day": subject.as_of if subject.on_roll else day_text(day) if np.isfinite(day) else None,
        "history": _history(model, rows.meta.home[0], subject.left_out),
        "info": model.info,
        "is_valued": pd.notna(figures["value"]),
    }
    # The model of homes has nothing to say of vacant land, or of what only a person has valued.
    modelled = figures.get("model_value", figures["value"])
    page["is_modelled"] = pd.notna(modelled) and not figures.get("is_vacant")
    if page["is_modelled"]:
        comparables = model.adjusted_sales(home, as_of, N_COMPARABLES)
        page |= _reasons(model.reasons(home, as_of), figures["value"], _steps(figures))
        page |= _grid(comparables, figures["value"], day, cells)
        for sale, position in zip(page["comparables"], comparables.positions, strict=True):
            sale["link"] = links and links.of_sale(position)
        page["map"] = _map(model, home, comparables)
    fit = min(SHEET_LINES / _printed_lines(page, settings), 1) if page["is_modelled"] else 1
    return render("valuation.html", settings, fit=fit, links=links, **page)


def _names(schema: Schema, cells: pd.Series) -> list[str]:
    """A home's address and its id, as far as they are known."""
    parts = [
        [shown_value(cells[name]) for name in names if pd.notna(cells.get(name))]
        for names in (schema.address, schema.ids[:1])
    ]
    return [text for each in parts if (text := " ".join(" ".join(each).split()))]


def _printed_lines(page: dict[str, Any], settings: Report) -> float:
    """Cells are shown whole, so long ones make the print smaller, and never a second sheet."""

    def height(texts: list[Any], letters: int) -> int:
        return max((-(-len(str(text)) // letters) for text in texts), default=1)

    grid = sum(
        height(
            [
                settings.label(line["name"]),
                line["own"],
                *(f"{each} +00,000" for each in line["cells"]),
            ],
            GRID_LETTERS,
        )
        for line in page["lines"]
    )
    reasons = sum(
        height([settings.label(each["reason"]), each["value"]], REASON_LETTERS)
        for each in page["reasons"]
    )
    names = height([" ".join(each["names"]) for each in page["comparables"]], GRID_LETTERS)
    notes = height([page["figures"]["notes"]], NOTE_LETTERS) + len(page["doubts"])
    if page["on_roll"]:
        told = [
            page["figures"]["override"],
            "a building, and its year" * len(page["figures"]["buildings"]),
        ]
        notes += 1 + sum(height([each], NOTE_LETTERS) for each in told)
    return grid + max(reasons + 3, 17 if page["map"] else 0) + names + 1.5 * notes + 6


def _steps(figures: dict[str, Any]) -> list[dict[str, Any]]:
    """What a roll adds to the model's estimate."""
    steps = {
        "the value in force, as evidence": figures.get("from_prior", 0),
        "equal homes nearby": figures.get("from_equals", 0),
    }
    amounts = {name: rounded_like(each, figures["value"]) for name, each in steps.items()}
    amounts["override"] = figures["value"] - figures.get("model_value", figures["value"])
    return [{"reason": name, "value": "", "amount": each} for name, each in amounts.items() if each]


def _reasons(table: pd.DataFrame, value: float, steps: list[dict[str, Any]]) -> dict[str, Any]:
    """Rounded, so that they add up to the value as it is printed."""
    table = table.assign(amount=rounded_like(table["amount"], value))
    typical, *reasons = table.to_dict("records")
    rest, reasons = len(reasons[MAX_REASONS:]), reasons[:MAX_REASONS] + steps
    left = round(value - typical["amount"] - sum(each["amount"] for each in reasons), 6)
    if rest or left:
        title = f"{rest} more, and rounding" if rest else "rounding"
        reasons.append({"reason": title, "value": "", "amount": left})
    largest = max((abs(each["amount"]) for each in reasons), default=0) or 1
    return {"typical": typical["amount"], "reasons": reasons, "largest": largest}


def _grid(comparables: Comparables, value: float, day: float, own: pd.Series) -> dict[str, Any]:
    figures, schema = comparables.figures(), comparables.known.columns
    homes, amounts = schema.as_shown(comparables.homes()), rounded_like(comparables.amounts, value)
    figures["adjusted_price"] = figures["price"] + amounts.sum(axis=1)
    figures["names"] = [_names(schema, cells) for _, cells in homes.iterrows()]
    figures["time"] = amounts.pop(amounts.columns[0])
    figures["unexplained"] = rounded_like(pd.Series(comparables.unexplained), value)
    sizes = amounts.abs().sum().sort_values(ascending=False, kind="stable")
    largest, rest = sizes.index[sizes > 0][:MAX_LINES], sizes.index[sizes > 0][MAX_LINES:]
    homes = homes.drop(columns=schema.text)
    lines = [
        {
            "name": name,
            "own": shown_value(own[name]) if name in homes else "",
            "cells": [shown_value(cell) for cell in homes.get(name, [""] * len(homes))],
            "amounts": amounts[name].tolist(),
        }
        for name in largest
    ]
    if len(rest):
        smaller = amounts[rest].sum(axis=1).tolist()
        title = f"{len(rest)} smaller difference{'s' * (len(rest) > 1)}"
        lines.append({"name": title, "own": "", "cells": [""] * len(homes), "amounts": smaller})
    return {
        "comparables": figures.to_dict("records"),
        "lines": lines,
        "has_distances": figures["distance_km"].notna().any(),
        "span": (figures["adjusted_price"].min(), figures["adjusted_price"].max()),
        "is_poor": figures["gross_adjustment"].median() > POOR,
        "doubts": _doubts(comparables, day),
    }


def _doubts(comparables: Comparables, day: float) -> list[str]:
    ages = (day - comparables.known.days[comparables.positions]) / DAYS_PER_YEAR
    gross, found = comparables.figures()["gross_adjustment"], []
    if n_unlike := (~comparables.is_of_its_kind).sum():
        found.append(
            f"Too few homes of this kind have sold, so {n_unlike} of these are of another."
        )
    if n_old := (ages >= RECENT_YEARS).sum():
        found.append(
            f"Few homes near it sold lately, so {n_old} of these sold over two years before."
        )
    if gross.median() > POOR:
        found.append("Most of these sales need adjustments of over half their price.")
    return found


def _map(model: Model, home: Typed, comparables: Comparables) -> str | None:
    if not np.isfinite(comparables.km).any():
        return None
    from homeworth.reports.charts import canvas, maps

    with canvas.style():
        sales = model.sales
        return canvas.as_data_uri(
            maps.vicinity(sales.columns, home.homes, comparables.homes(), sales.homes)
        )


def _history(model: Model, home: int, left_out: pd.DataFrame | None) -> list[dict[str, Any]]:
    sales, own = model.sales, np.flatnonzero(model.sales.home_numbers == home)
    reasons = np.where(sales.is_market[own], "", "far_from_its_estimate")
    known = {"date": as_datetimes(sales.days[own]), "price": sales.prices[own], "reason": reasons}
    others = [] if left_out is None else [left_out[list(known)].query("reason != 'repeat'")]
    table = pd.concat([pd.DataFrame(known), *others])
    # A transfer for nothing is no sale.
    table = table[table["price"] > 0].sort_values("date", ascending=False, kind="stable")
    return table.head(MAX_OWN_SALES).to_dict("records")
