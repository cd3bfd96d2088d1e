"""How estimates move with one column."""

from dataclasses import replace

import numpy as np
import pandas as pd

from homeworth.pricing.explainer import Explainer

MAIN_COLUMNS = 6


def effect(explainer: Explainer, column: str) -> pd.DataFrame:
    """Partial dependence: the geometric mean estimate at each of a column's usual values."""
    known, homes = explainer.sales.homes[column].dropna(), explainer.sales.sample(50)
    if column in explainer.sales.categories or known.nunique() == 2:
        values = known.value_counts().head(12).index.tolist()
    else:
        values = (
            known.quantile(np.linspace(0.02, 0.98, 13), interpolation="nearest").unique().tolist()
        )
    altered = homes.iloc[np.tile(np.arange(len(homes)), len(values))].copy()
    altered[column] = pd.Series(values, dtype=known.dtype).repeat(len(homes)).array
    logs = explainer.log_like(explainer.price(explainer.rows(altered))).reshape(
        len(values), len(homes)
    )
    return pd.DataFrame({"value": values, "estimate": explainer.from_log_like(logs.mean(axis=1))})


def against_the_trends(explainer: Explainer) -> dict[str, float]:
    """For the monotone columns, and the numbers that matter most."""
    numbers = [name for name in explainer.importance["column"] if name in explainer.sales.extremes]
    names = dict.fromkeys([*numbers[:MAIN_COLUMNS], *explainer.sales.columns.monotone])
    return {name: _against_the_trend(explainer, name) for name in names}


def _against_the_trend(explainer: Explainer, column: str) -> float:
    """The share of homes whose value moves against the usual way when a number rises.

    It rises by a tenth, or by one if it counts something. A tenth of a year built would be
    centuries, so the rise is at most half the column's deviation.
    """
    homes, known = explainer.sales.sample(400), explainer.sales.homes[column].dropna()
    step = np.minimum(0.1 * np.abs(homes[column].to_numpy()), 0.5 * known.std())
    step = 1 if known.nunique() <= 20 and not (known % 1).any() else step
    rows = explainer.rows(homes)
    raised = replace(rows, columns=rows.columns | {column: rows.columns[column] + step})
    changes = (
        explainer.log_like(explainer.price(raised)) - explainer.log_like(explainer.price(rows))
    ).round(9)
    return float(np.mean(changes * np.sign(changes.mean()) < 0))
