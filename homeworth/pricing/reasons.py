"""Why one estimate is what it is."""

from typing import Any

import numpy as np
import pandas as pd

from homeworth.preparation.features.earlier_sales import EarlierSales
from homeworth.pricing.explainer import BUDGET, Explainer
from homeworth.sales.folds import stacked
from homeworth.sales.rows import Rows
from homeworth.tables.dates import day_text
from homeworth.tables.figures import figure_text, shown_value

TYPICAL = "typical home"


def reasons(explainer: Explainer, home: pd.DataFrame, day: float) -> pd.DataFrame:
    """Shapley values of the log estimate, by antithetic permutation sampling.

    Each walk goes from a sold home to this one, changing a column at a time in a random
    order. A column's value is the mean step that it makes.
    """
    groups = explainer.groups
    walks = int(np.clip(BUDGET // (2 * len(groups) + 2), 8, 200))
    text_effects, phrases = explainer.read_descriptions(home)
    rows = explainer.rows(stacked(home.assign(**text_effects), explainer.sales.sample(walks)), day)
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(groups)), (walks, 1)), axis=1)
    # Each order is also walked backwards, which cancels most of the sampling error.
    orders, starts = (
        np.vstack([orders, len(groups) - 1 - orders]),
        np.tile(np.arange(1, walks + 1), 2),
    )
    steps = np.arange(len(groups) + 1)
    sources = {
        name: np.where(steps > orders[:, [at]], 0, starts[:, None]).ravel()
        for at, name in enumerate(groups)
    }
    estimates = explainer.price(
        explainer.mixed(rows, sources, np.zeros(len(orders) * len(steps), dtype=int))
    )
    logs = explainer.log_like(estimates).reshape(len(orders), len(steps))
    effects = np.take_along_axis(np.diff(logs), orders, axis=1).mean(axis=0)
    typical, estimate = explainer.from_log_like(logs[:, 0].mean()), estimates[-1]
    # One rate turns effects on the log into amounts that add up to the estimate.
    rate = (estimate - typical) / effects.sum() if abs(effects.sum()) > 1e-9 else typical
    cells = explainer.sales.columns.as_shown(home).iloc[0]
    shown = {name: _shown(cells, columns) for name, columns in groups.items()} | phrases
    if not groups.get(explainer.location, True):
        shown[explainer.location] = _shown(
            cells, [*home.filter(explainer.sales.columns.labels)][:1]
        )
    if explainer.history in groups:
        shown[explainer.history] = _last_sale(explainer, rows.take([0]))
    values = list(shown.values())
    table = pd.DataFrame({"reason": list(groups), "value": values, "amount": rate * effects})
    table = table.sort_values("amount", key=np.abs, ascending=False, kind="stable")
    start = pd.DataFrame({"reason": [TYPICAL], "value": [""], "amount": [typical]})
    return pd.concat([start, table], ignore_index=True)


def _last_sale(explainer: Explainer, home: Rows) -> str:
    step = explainer.features.steps["earlier_sales"]
    assert isinstance(step, EarlierSales) and explainer.sales.period
    last_day = np.nan_to_num(home.meta.day[0], nan=explainer.sales.period[1]) - step.min_days
    is_own = (explainer.sales.home_numbers == home.meta.home[0]) & explainer.sales.is_market
    earlier = np.flatnonzero(is_own & (explainer.sales.days < last_day))
    if not len(earlier):
        return "none"
    at = earlier[explainer.sales.days[earlier].argmax()]
    return f"{figure_text(explainer.sales.prices[at])} on {day_text(explainer.sales.days[at])}"


def _shown(home: Any, columns: list[str]) -> str:
    return ", ".join(shown_value(home[name]) for name in columns if name in home)
