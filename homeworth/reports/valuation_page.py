"""One home's valuation on one page: its reasons, its history, and an appraiser's grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homeworth.params.sections import Report
from homeworth.pricing.comparables import Comparables
from homeworth.pricing.model import Model
from homeworth.reports.pages import render, rounded_like
from homeworth.sales.schema import Typed
from homeworth.tables.dates import as_datetimes, day_text

MAX_REASONS = 9
N_COMPARABLES = 5
# Lenders' long-standing limits on a good comparable's net and gross adjustment.
MAX_NET, MAX_GROSS = 0.15, 0.25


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


def valuation_page(model: Model, subject: Subject, settings: Report) -> str:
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
    page = {
        "title": subject.title,
        "home": cells.to_dict(),
        "ids": [
            name for name in dict.fromkeys([*schema.labels[:1], *schema.address]) if name in cells
        ],
        "figures": figures,
        "on_roll": bool(subject.on_roll),
        "level": subject.level or model.ranges.level,
        "day": subject.as_of if subject.on_roll else day_text(day) if np.isfinite(day) else None,
        "history": _history(model, rows.meta.home[0], subject.left_out),
        "info": model.info,
        "is_valued": pd.notna(figures["value"]),
    }
    if page["is_valued"]:
        comparables = model.adjusted_sales(home, as_of, N_COMPARABLES)
        page |= _reasons(model.reasons(home, as_of), figures["value"])
        page |= _grid(comparables, figures["value"])
        page["map"] = _map(model, home, comparables)
    return render("valuation.html", settings, **page)


def _reasons(table: pd.DataFrame, value: float) -> dict[str, Any]:
    """Rounded, so that they add up to the value as it is printed."""
    table = table.assign(amount=rounded_like(table["amount"], value))
    typical, *reasons = table.to_dict("records")
    rest, reasons = len(reasons[MAX_REASONS:]), reasons[:MAX_REASONS]
    left = round(value - typical["amount"] - sum(each["amount"] for each in reasons), 6)
    if rest or left:
        title = f"{rest} more, and rounding" if rest else "rounding"
        reasons.append({"reason": title, "value": "", "amount": left})
    largest = max((abs(each["amount"]) for each in reasons), default=0) or 1
    return {"typical": typical["amount"], "reasons": reasons, "largest": largest}


def _grid(comparables: Comparables, value: float) -> dict[str, Any]:
    figures, homes = comparables.figures(), comparables.homes()
    schema, amounts = comparables.known.columns, rounded_like(comparables.amounts, value)
    figures["adjusted_price"] = figures["price"] + amounts.sum(axis=1)
    figures["id"] = homes[schema.labels[0]] if schema.labels else ""
    shown = schema.as_shown(homes).drop(columns=schema.text)
    is_good = (figures["net_adjustment"].abs() <= MAX_NET) & (
        figures["gross_adjustment"] <= MAX_GROSS
    )
    return {
        "comparables": figures.to_dict("records"),
        "time": amounts.iloc[:, 0].tolist(),
        "lines": [
            {"name": name, "amounts": line.tolist(), "cells": shown.get(name, pd.Series()).tolist()}
            for name, line in amounts.iloc[:, 1:].items()
            if line.any()
        ],
        "has_distances": figures["distance_km"].notna().any(),
        "n_good": int((is_good & comparables.is_of_its_kind).sum()),
        "n_unlike": int((~comparables.is_of_its_kind).sum()),
        "limits": (MAX_NET, MAX_GROSS),
    }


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
    return table.sort_values("date", ascending=False, kind="stable").to_dict("records")
