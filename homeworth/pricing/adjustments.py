"""The lines of an appraiser's grid: what each difference between two homes is worth."""

import numpy as np
import pandas as pd

from homeworth.pricing.explainer import Explainer
from homeworth.sales.folds import stacked
from homeworth.sales.identity import NO_HOME
from homeworth.sales.rows import Rows
from homeworth.tables.text import unused_name

# The columns that get a line of their own in a comparable's adjustments.
MAX_LINES = 11
TIME, OTHERS = "date of sale", "other columns"


def adjustments(
    explainer: Explainer, home: pd.DataFrame, positions: np.ndarray, day: float
) -> pd.DataFrame:
    """The steps in log value from each of some sales to the home: (sales, lines of a grid).

    Time comes first. The columns then change one by one, the location last.
    """
    schema, sold = explainer.sales.columns, explainer.sales.homes.iloc[positions]
    ranked = [name for name in explainer.importance["column"] if name in schema.sources]
    lines = {name: [name] for name in ranked[:MAX_LINES]}
    others = [name for name in explainer.groups if name not in (*lines, explainer.location)]
    if others or explainer.location not in explainer.groups:
        lines[unused_name(OTHERS, schema.sources)] = others
    lines |= (
        {explainer.location: [explainer.location]} if explainer.location in explainer.groups else {}
    )
    names = [unused_name(TIME, schema.sources), *lines]
    if not len(sold):
        return pd.DataFrame(columns=names, dtype=float)

    subject = home.assign(**explainer.read_descriptions(home)[0])
    rows = explainer.rows(stacked(subject, sold), day)
    # A sale must not be its own earlier sale.
    rows = rows.with_meta(history=np.append(rows.meta.history[0], [NO_HOME] * len(sold)))
    steps, own = np.arange(len(lines) + 1), np.arange(1, len(sold) + 1)[:, None]
    sources = {
        name: np.where(steps > at, 0, own).ravel()
        for at, members in enumerate(lines.values())
        for name in members
    }
    otherwise = np.where(steps == len(lines), 0, own).ravel()
    logs = explainer.log_like(explainer.price(explainer.mixed(rows, sources, otherwise)))
    now = rows.take(own[:, 0])
    then = now.with_meta(day=np.where(np.isnan(days := explainer.sales.days[positions]), day, days))
    changes = np.diff(logs.reshape(len(sold), len(steps)))
    table = np.column_stack([_level(explainer, now) - _level(explainer, then), changes])
    return pd.DataFrame(table, columns=names)


def unusual_traits(explainer: Explainer, home: Rows) -> dict[str, float]:
    """Where one home differs from nearly all others, what that adds to its log value."""
    usual = explainer.sales.homes.head(1).assign(**explainer.sales.usual_values)
    usual = explainer.rows(usual.astype(explainer.sales.homes.dtypes))
    names = [
        name
        for name in explainer.sales.usual_values
        if pd.notna(home.columns[name][0])
        and len({explainer.sales.comparable_values(name, each)[0] for each in (home, usual)}) > 1
    ]
    if not names:
        return {}
    altered = home.take(np.zeros(len(names) + 1, dtype=int))
    for at, name in enumerate(names):
        values = [*home.columns[name]] * len(altered)
        values[at] = usual.columns[name][0]
        is_category = name in explainer.sales.categories
        altered.columns[name] = pd.Categorical(values) if is_category else np.array(values)
    logs = explainer.log_like(explainer.price(altered))
    return dict(zip(names, logs[-1] - logs[:-1], strict=True))


def _level(explainer: Explainer, rows: Rows) -> np.ndarray:
    """What the date adds to the log value: by the index, or without one by the whole model."""
    if explainer.features.market:
        return explainer.preparation.transform(rows)[0].meta.offset
    return explainer.log_like(explainer.price(rows))
