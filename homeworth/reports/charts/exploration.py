"""Pictures of the training rows."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from homeworth.reports.charts.canvas import (
    BLUE,
    ORANGE,
    compact_ticks,
    labelled_rows,
    panels,
    shortened,
    usual_range,
)

MAX_COLUMNS = 100


def histograms(numbers: pd.DataFrame) -> Figure:
    names = numbers.columns[:MAX_COLUMNS]
    figure, grid = panels(len(names), (2.9, 1.9), across=4 if len(names) <= 16 else 6)
    for axes, name in zip(grid, names, strict=True):
        values = numbers[name].dropna().to_numpy()
        axes.set_title(shortened(name, 28))
        if not len(values):
            continue
        low, high = usual_range(values)
        if low == high:
            low, high = values.min(), values.max()
        whole = high - low <= 60 and not (values % 1).any()
        edges = (
            np.arange(low - 0.5, high + 1) if whole else np.linspace(low, high + (high == low), 31)
        )
        axes.stairs(np.histogram(values, edges)[0], edges, fill=True)
        compact_ticks(axes.xaxis, axes.yaxis, most=3)
    return figure


def heatmap(correlations: pd.DataFrame) -> Figure:
    count, labels = len(correlations), [shortened(name, 28) for name in correlations.columns]
    side, margin = (
        max(count * (0.45 if count <= 16 else 0.17), 2.5),
        0.3 + 0.068 * max(map(len, labels)),
    )
    width, height = margin + side + 1, margin + side + 0.4
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((margin / width, margin / height, side / width, side / height))
    image = axes.imshow(correlations, cmap="RdBu", vmin=-1, vmax=1)
    axes.set_xticks(range(count), labels, rotation=90, fontsize=8)
    axes.set_yticks(range(count), labels, fontsize=8)
    axes.set_title("Pearson correlation")
    for (row, column), value in np.ndenumerate(
        correlations.to_numpy() if count <= 16 else np.empty((0, 0))
    ):
        if np.isfinite(value):
            axes.text(
                column,
                row,
                f"{value:.2f}",
                ha="center",
                va="center",
                fontsize=7,
                color="white" if abs(value) > 0.6 else "black",
            )
    figure.colorbar(
        image,
        figure.add_axes(
            ((margin + side + 0.15) / width, margin / height, 0.15 / width, side / height)
        ),
    )
    return figure


def target_correlations(table: pd.DataFrame, target: str) -> Figure:
    table = table.dropna().head(MAX_COLUMNS)
    figure, axes = labelled_rows(
        list(table["column"]) or [""], f"Correlation with {shortened(target)}"
    )
    for origin, colour in (("raw", BLUE), ("engineered", ORANGE)):
        if len(rows := np.flatnonzero(table["origin"] == origin)):
            axes.barh(rows, table["correlation"].iloc[rows], color=colour, label=origin)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_xlim(-1, 1)
    if len(table):
        axes.legend(loc="lower right")
    return figure


def strata(shares: pd.DataFrame) -> Figure:
    shares = shares.head(MAX_COLUMNS)
    sets = shares.columns[1:]
    figure, grid = panels(1, (max(6.0, 0.3 * len(shares)), 3.6))
    axes, places = grid[0], np.arange(len(shares))
    for at, rows in enumerate(sets):
        axes.bar(places + (at - (len(sets) - 1) / 2) * 0.27, 100 * shares[rows], 0.27, label=rows)
    upright = len(shares) > 6
    labels = [
        shortened(name, 30) if upright else name.replace(" to ", " to\n")
        for name in shares["stratum"]
    ]
    axes.set_xticks(places, labels, rotation=90 * upright)
    axes.set(title="Each stratum's share", ylabel="% of rows")
    axes.margins(y=0.2)
    axes.legend(ncols=3, loc="upper right")
    if upright:
        axes.set_position((0.12, 0.45, 0.85, 0.47))
    return figure
