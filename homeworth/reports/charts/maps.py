"""Homes on the map."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from homeworth.numerics.blocks import spread_sample
from homeworth.reports.charts.canvas import BLUE, GREY, MAX_DOTS, ORANGE, compact_ticks, usual_range
from homeworth.sales.schema import Schema

# A label's distance from its dot, as a share of the map's side.
_LABEL_ROOM = 0.065


def coloured(
    schema: Schema, homes: pd.DataFrame, values: np.ndarray, title: str, centre: float = 0
) -> Figure:
    """Red above `centre`, and blue below it."""
    x, y = _plane(schema, homes)
    rows = np.flatnonzero(np.isfinite(x + values))
    rows = rows[spread_sample(len(rows), 2 * MAX_DOTS)]
    x, y, values = x[rows], y[rows], values[rows]
    figure = Figure(figsize=(5.6, 5.2), layout="constrained")
    axes = figure.add_subplot()
    if not len(rows):
        return figure
    reach = np.quantile(np.abs(values - centre), 0.9) or 1
    dots = axes.scatter(
        x,
        y,
        c=values,
        s=7 if len(x) > 1_000 else 20,
        cmap="coolwarm",
        vmin=centre - reach,
        vmax=centre + reach,
        linewidths=0,
        rasterized=True,
    )
    for set_limits, places in ((axes.set_xlim, x), (axes.set_ylim, y)):
        # A few wrongly placed homes must not shrink the rest to a speck.
        low, high = usual_range(places)
        pad = 0.05 * (high - low) or 0.01
        set_limits(low - pad, high + pad)
    axes.set_aspect(1 / _east_scale(schema, y))
    across, up = _axis_names(schema)
    axes.set(xlabel=across, ylabel=up)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=3)
    compact_ticks(figure.colorbar(dots, label=title, extend="both", shrink=0.7).ax.yaxis)
    return figure


def vicinity(
    schema: Schema, home: pd.DataFrame, comparables: pd.DataFrame, sold: pd.DataFrame
) -> Figure:
    """One home, its comparables by their numbers, and the other sales around them."""
    (x,), (y,) = _plane(schema, home)
    km = {"degrees": 111.2, "metres": 0.001, "feet": 0.0003048}[schema.units]
    scale = km * np.array([[_east_scale(schema, np.array([y]))], [1]])
    theirs, others = (
        (np.array(_plane(schema, each)) - [[x], [y]]) * scale for each in (comparables, sold)
    )
    reach = 1.35 * max(np.abs(theirs[np.isfinite(theirs)]).max(initial=0), 0.1)
    others = others[:, (np.abs(others) < reach).all(axis=0)]
    figure = Figure(figsize=(2.9, 2.7))
    axes = figure.add_axes((0.2, 0.16, 0.77, 0.82), xlim=(-reach, reach), ylim=(-reach, reach))
    shown = others[:, spread_sample(others.shape[1], 1_500)]
    axes.plot(
        *shown, ".", color=GREY, markersize=2.5, alpha=0.5, markeredgewidth=0, rasterized=True
    )
    axes.plot(0, 0, "*", color=ORANGE, markersize=15)
    axes.plot(*theirs, "o", color=BLUE, markersize=5)
    _number(axes, theirs.T, 2 * reach * _LABEL_ROOM)
    axes.set(xlabel="km east", ylabel="km north", aspect="equal")
    compact_ticks(axes.xaxis, axes.yaxis, most=4)
    return figure


def _number(axes: Any, points: np.ndarray, room: float) -> None:
    """Each label goes on the side of its dot that is furthest from all else."""
    angles = np.pi / 2 + np.arange(8) * np.pi / 4
    taken = [np.zeros(2), *points[np.isfinite(points[:, 0])]]
    for number, point in enumerate(points, start=1):
        if np.isfinite(point[0]):
            sides = point + room * np.column_stack([np.cos(angles), np.sin(angles)])
            clearance = np.linalg.norm(sides[:, None] - np.array(taken), axis=2).min(axis=1)
            taken.append(sides[clearance.round(9).argmax()])
            axes.text(*taken[-1], str(number), fontweight="bold", ha="center", va="center")


def _axis_names(schema: Schema) -> tuple[str, str]:
    first, second = schema.coordinate_names
    return (second, first) if schema.units == "degrees" else (first, second)


def _plane(schema: Schema, homes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    across, up = _axis_names(schema)
    return homes[across].to_numpy(), homes[up].to_numpy()


def _east_scale(schema: Schema, north: np.ndarray) -> float:
    return max(np.cos(np.radians(np.median(north))), 0.1) if schema.units == "degrees" else 1
