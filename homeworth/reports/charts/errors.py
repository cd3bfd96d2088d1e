"""Pictures of estimates against prices."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from homeworth.numerics.blocks import spread_sample
from homeworth.numerics.metrics import floored
from homeworth.reports.charts.canvas import (
    BLUE,
    MAX_DOTS,
    ORANGE,
    compact_ticks,
    labelled_rows,
    panels,
    shortened,
)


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


def ratio_against_value(prices: np.ndarray, values: dict[str, np.ndarray]) -> Figure:
    """Along the mean of the price and the value, since either alone would show a false tilt."""
    figure, grid = panels(len(values), (4.4, 3.3))
    ratios = {name: floored(each, prices) / prices for name, each in values.items()}
    low, high = np.quantile(list(ratios.values()), [0.005, 0.995])
    for axes, (name, own) in zip(grid, ratios.items(), strict=True):
        worth = prices * (1 + own / np.median(own)) / 2
        _dots(axes, worth, own.clip(low, high))
        bands = pd.qcut(
            worth, int(np.clip(len(worth) // 30, 2, 12)), labels=False, duplicates="drop"
        )
        medians = pd.DataFrame({"worth": worth, "ratio": own}).groupby(bands).median()
        axes.plot(medians["worth"], medians["ratio"], color=ORANGE, linewidth=2)
        axes.axhline(1, color="black", linewidth=0.6)
        axes.set(
            title=shortened(name),
            xscale="log",
            xlabel="mean of price and value",
            ylabel="value over price",
        )
        axes.set_ylim(min(low, 0.9) - 0.03, max(high, 1.1) + 0.03)
        compact_ticks(axes.xaxis, axes.yaxis)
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
