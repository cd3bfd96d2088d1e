"""Pictures of estimates against prices."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from homeworth.charts.canvas import BLUE, MAX_DOTS, ORANGE, compact_ticks, labelled_rows, panels
from homeworth.numerics.blocks import spread_sample
from homeworth.reading.schema import Schema
from homeworth.scoring.metrics import floored


def estimate_against_price(
    prices: np.ndarray, estimates: pd.DataFrame, rows: str, size: float = 3.5
) -> Figure:
    figure, grid = panels(len(estimates.columns), (size, size))
    ends = prices.min() / 1.2, prices.max() * 1.2
    for axes, (name, values) in zip(grid, estimates.items(), strict=True):
        _dots(axes, prices, np.clip(floored(values.to_numpy(), prices), *ends))
        axes.plot(ends, ends, color=ORANGE, linewidth=1)
        axes.set(
            xscale="log",
            yscale="log",
            xlim=ends,
            ylim=ends,
            title=name,
            xlabel=f"price ({rows})",
            ylabel="estimate",
        )
        compact_ticks(axes.xaxis, axes.yaxis)
    return figure


def residuals(prices: np.ndarray, estimates: pd.DataFrame, rows: str) -> Figure:
    figure, grid = panels(len(estimates.columns), (3.5, 3.0))
    misses = estimates.rsub(prices, axis=0)
    reach = 1.2 * np.quantile(misses.abs(), 0.998) or 1
    ends = np.quantile(estimates, [0.001, 0.999]) + np.array([-0.05, 0.05]) * reach
    for axes, (name, values) in zip(grid, estimates.items(), strict=True):
        _dots(
            axes, np.clip(values.to_numpy(), *ends), np.clip(misses[name].to_numpy(), -reach, reach)
        )
        axes.axhline(0, color=ORANGE, linewidth=1)
        axes.set(
            title=name,
            xlabel=f"estimate ({rows})",
            ylabel="price − estimate",
            ylim=(-1.03 * reach, 1.03 * reach),
        )
        compact_ticks(axes.xaxis, axes.yaxis)
    return figure


def side_by_side(leaderboard: pd.DataFrame, metric: str) -> Figure:
    figure, axes = labelled_rows(
        list(leaderboard["model"]), f"{metric.upper()} of each model; lower is better"
    )
    rows, errors = np.arange(len(leaderboard)), leaderboard[f"cv_{metric}"]
    margins = errors - leaderboard["cv_low"]
    axes.errorbar(
        errors, rows, xerr=margins, fmt="o", color=BLUE, label="cross-validated, with 95% interval"
    )
    if leaderboard[f"test_{metric}"].notna().any():
        axes.plot(
            leaderboard[f"test_{metric}"], rows, "D", color=ORANGE, markersize=5, label="test"
        )
    axes.grid(axis="x", alpha=0.3)
    compact_ticks(axes.xaxis)
    figure.legend(loc="lower right", ncols=2, borderaxespad=0.1)
    return figure


def error_map(schema: Schema, homes: pd.DataFrame, ratios: np.ndarray) -> Figure:
    first, second = schema.coordinate_names
    across, up = (second, first) if schema.units == "degrees" else (first, second)
    rows = np.flatnonzero(homes[first].notna())
    rows = rows[spread_sample(len(rows), 2 * MAX_DOTS)]
    x, y, misses = (
        homes[across].to_numpy()[rows],
        homes[up].to_numpy()[rows],
        100 * (ratios[rows] - 1),
    )
    figure = Figure(figsize=(5.6, 5.2), layout="constrained")
    axes, reach = figure.add_subplot(), np.quantile(np.abs(misses), 0.9) or 1
    dots = axes.scatter(
        x,
        y,
        c=misses,
        s=7 if len(x) > 1_000 else 20,
        cmap="coolwarm",
        vmin=-reach,
        vmax=reach,
        linewidths=0,
        rasterized=True,
    )
    for set_limits, values in ((axes.set_xlim, x), (axes.set_ylim, y)):
        # A few wrongly placed sales must not shrink the rest to a speck.
        low, high = np.quantile(values, [0.005, 0.995])
        pad = 0.05 * (high - low) or 0.01
        set_limits(low - pad, high + pad)
    axes.set_aspect(
        1 / max(np.cos(np.radians(np.median(y))), 0.1) if schema.units == "degrees" else 1
    )
    axes.set(xlabel=across, ylabel=up)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=4)
    figure.colorbar(dots, label="estimate above price, %", extend="both", shrink=0.7)
    return figure


def _dots(axes: Any, x: np.ndarray, y: np.ndarray) -> None:
    rows, many = spread_sample(len(x), MAX_DOTS), len(x) > 1_000
    axes.plot(
        x[rows],
        y[rows],
        ".",
        color=BLUE,
        markersize=3 if many else 6,
        alpha=0.3 if many else 0.6,
        markeredgewidth=0,
        rasterized=True,
    )
