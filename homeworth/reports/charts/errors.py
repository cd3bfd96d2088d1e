"""Pictures of estimates against prices."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from homeworth.numerics.blocks import spread_sample
from homeworth.numerics.metrics import floored
from homeworth.numerics.ratio_statistics import worth_of
from homeworth.reports.charts.canvas import (
    BLUE,
    MAX_DOTS,
    ORANGE,
    compact_ticks,
    labelled_rows,
    panels,
    shortened,
    usual_range,
)


def estimate_against_price(
    prices: np.ndarray, estimates: pd.DataFrame, rows: str, size: float = 3.5
) -> Figure:
    figure, grid = panels(len(estimates.columns), (size, size))
    ends = tuple(usual_range(prices) * [1 / 1.3, 1.3])
    for axes, (name, values) in zip(grid, estimates.items(), strict=True):
        _dots(axes, prices.clip(*ends), floored(values.to_numpy(), prices).clip(*ends))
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
    reach = 1.2 * usual_range(misses.abs().to_numpy())[1] or 1
    ends = usual_range(estimates.to_numpy()) + np.array([-0.05, 0.05]) * reach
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


def ratio_against_value(
    prices: np.ndarray, values: dict[str, np.ndarray], level: float = 1
) -> list[Figure]:
    """One for each set, on one scale. Along price and value both, as either alone shows a tilt."""
    ratios = {name: floored(each, prices) / prices for name, each in values.items()}
    lines, shown = {}, [0.9 * level, 1.1 * level]
    for name, own in ratios.items():
        sales = pd.DataFrame({"worth": worth_of(prices, own * prices), "ratio": own})
        count = int(np.clip(len(sales) // 30, 2, 12))
        line = sales.groupby(sales["worth"].rank(method="first").sub(1) * count // len(sales))
        lines[name] = sales["worth"].to_numpy(), line.median()
        # The line and the bulk of the sales set the scale, so that a tilt of a tenth can be seen.
        shown += [*np.quantile(own, [0.1, 0.9]), *lines[name][1]["ratio"]]
    low, high = min(shown) - 0.2 * np.ptp(shown), max(shown) + 0.2 * np.ptp(shown)
    figures = []
    for name, (worth, line) in lines.items():
        figure, (axes,) = panels(1, (4.6, 3.2))
        ends = usual_range(worth) * [1 / 1.1, 1.1]
        _dots(axes, worth.clip(*ends), ratios[name].clip(low, high))
        axes.plot(line["worth"], line["ratio"], color=ORANGE, linewidth=2)
        axes.axhline(level, color="black", linewidth=0.6)
        axes.set(
            title=shortened(name),
            xscale="log",
            xlabel="the home's worth, by price and value",
            ylabel="value over price",
            ylim=(low - 0.01 * level, high + 0.01 * level),
        )
        compact_ticks(axes.xaxis, axes.yaxis)
        figures.append(figure)
    return figures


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
        clip_on=False,
        rasterized=True,
    )
