"""Pictures of what a model has to tell."""

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from homeworth.preparation.features.market import MarketIndex
from homeworth.reports.charts.canvas import (
    BLUE,
    GREY,
    ORANGE,
    compact_ticks,
    labelled_rows,
    panels,
    shortened,
)
from homeworth.reports.curves import curve_measure
from homeworth.tables.dates import DAYS_PER_YEAR, as_datetimes
from homeworth.training.train import FitSummary

MAX_BARS = 25
SHOWN_YEARS = 8


def signed_bars(values: pd.Series, title: str) -> Figure:
    shown = values.head(MAX_BARS)
    more = f" (the largest {MAX_BARS} of {len(values)})" if len(values) > MAX_BARS else ""
    figure, axes = labelled_rows(list(shown.index), title + more)
    axes.barh(range(len(shown)), shown, color=[BLUE if value >= 0 else ORANGE for value in shown])
    axes.axvline(0, color="black", linewidth=0.6)
    compact_ticks(axes.xaxis)
    return figure


def learning_curves(name: str, curves: pd.DataFrame, summary: FitSummary) -> Figure:
    figure, (axes,) = panels(1, (6, 3.6))
    for rows, errors in curves.items():
        axes.plot(errors, label=rows)
    if stop := summary.stopping_round:
        axes.axvline(stop, color=GREY, linestyle="--", label=f"stops at round {stop}")
    axes.set(title=name, xlabel="step", ylabel=curve_measure(summary))
    compact_ticks(axes.xaxis, axes.yaxis)
    axes.legend()
    return figure


def search_curves(title: str, curves: dict[str, pd.DataFrame], metric: str) -> Figure:
    figure, grid = panels(len(curves), (4.4, 3.4))
    figure.suptitle(title, fontsize=10)
    for axes, (setting, curve) in zip(grid, curves.items(), strict=True):
        numbers = pd.to_numeric(curve["value"], errors="coerce").to_numpy(float)
        is_number = np.isfinite(numbers).all()
        at = numbers if is_number else np.arange(len(curve))
        for rows in ("training", "validation"):
            axes.plot(at, curve[rows], "o-", label=rows)
        best = at[curve["validation"].argmin()], curve["validation"].min()
        axes.plot(*best, "o", markersize=13, fillstyle="none", color="black", label="best")
        axes.set(xlabel=setting, ylabel=metric.upper())
        if is_number:
            axes.set_xscale("log" if 0 < 10 * at.min() < at.max() else "linear")
            compact_ticks(axes.xaxis)
        if not is_number or (len(set(np.diff(at))) == 1 and len(at) < 10):
            axes.set_xticks(at, curve["value"], fontsize=9 if len(curve) < 7 else 7)
        compact_ticks(axes.yaxis)
    grid[0].legend()
    return figure


def market_index(index: MarketIndex, outcome: pd.DataFrame | None) -> Figure:
    """What was learned and forecast, and what the test sales then showed."""
    figure, (axes,) = panels(1, (4.6, 3.4))
    is_later = outcome is not None and len(outcome) and outcome["day"].min() >= index.latest
    later = outcome if outcome is not None and is_later else pd.DataFrame({"day": [], "found": []})
    end = later["day"].max() if is_later else index.latest + DAYS_PER_YEAR
    # Decades of history would press the forecast into a corner.
    start = max(index.days[0], index.latest - max(SHOWN_YEARS * DAYS_PER_YEAR, end - index.latest))
    for first, last, look, label in (
        (start, index.latest, "-", "learned from sales"),
        (index.latest, end, "--", "forecast"),
    ):
        days = np.linspace(first, last, 200)
        axes.plot(as_datetimes(days), 100 * np.exp(index.at(days)), look, color=BLUE, label=label)
    if is_later:
        days, levels = as_datetimes(later["day"].to_numpy()), 100 * np.exp(later["found"])
        axes.plot(days, levels, "o-", color=ORANGE, markersize=3, label="what happened")
    axes.set(title="The market", ylabel="prices; the last training sale is 100")
    dates = AutoDateLocator(minticks=2, maxticks=6)
    axes.xaxis.set(major_locator=dates, major_formatter=ConciseDateFormatter(dates))
    axes.grid(alpha=0.3)
    compact_ticks(axes.yaxis)
    axes.legend()
    return figure


def effect(column: str, curve: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, (3.6, 2.6))
    axes.plot(curve["value"], curve["estimate"], "o-", markersize=3)
    axes.set(xlabel=shortened(column), ylabel="typical estimate")
    compact_ticks(axes.xaxis, axes.yaxis, most=4)
    return figure
