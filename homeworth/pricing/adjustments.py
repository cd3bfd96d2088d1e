"""The lines of an appraiser's grid: what each difference between two homes is worth.

The whole model is rough, and would price one difference anew for each sale. So it is summarised
around the home: one rate for each number, and one amount for each category.
"""

import numpy as np
import pandas as pd

from homeworth.pricing.explainer import Explainer
from homeworth.sales.folds import stacked
from homeworth.sales.identity import NO_HOME
from homeworth.sales.rows import Rows
from homeworth.tables.text import unused_name

TIME, UNEXPLAINED = "date of sale", "unexplained"
# Each difference is tried on the home and on a few like it, which smooths the model's steps.
BACKGROUND = 6


def adjustments(
    explainer: Explainer, home: pd.DataFrame, positions: np.ndarray, day: float
) -> pd.DataFrame:
    """What each difference adds to the price of some sales, the most alike first: (sales, lines).

    The first line is the time. The last is what else the whole model sees, and is no adjustment.
    """
    sales, sources = explainer.sales, explainer.sales.columns.sources
    names = [unused_name(TIME, sources), *explainer.groups, unused_name(UNEXPLAINED, sources)]
    if not len(positions):
        return pd.DataFrame(columns=names, dtype=float)
    subject = home.assign(**explainer.read_descriptions(home)[0])
    homes = stacked(subject, sales.homes.iloc[positions])
    rows = explainer.rows(homes, day)
    # A sale must not be its own earlier sale.
    rows = rows.with_meta(history=np.append(rows.meta.history[0], [NO_HOME] * len(positions)))
    values = explainer.price(rows)

    cells = {name: _cells(explainer, name, homes, rows) for name in explainer.groups}
    probes = {name: _probes(explainer, name, each) for name, each in cells.items()}
    lines = [
        _smoothed(explainer, name, cells[name], probes[name], values[0] * np.expm1(logs))[1:]
        for name, logs in _effects(explainer, rows, probes).items()
    ]
    days = np.append(day, np.where(np.isnan(sales.days[positions]), day, sales.days[positions]))
    levels = _level(explainer, rows.take(np.zeros(len(days), dtype=int)).with_meta(day=days))
    time = sales.prices[positions] * np.expm1(levels[0] - levels[1:])
    rest = values[0] - values[1:] - np.sum(lines, axis=0)
    return pd.DataFrame(np.column_stack([time, *lines, rest]), columns=names)


def _is_amount(explainer: Explainer, name: str) -> bool:
    schema = explainer.sales.columns
    is_word = name in explainer.sales.categories or name in schema.areas
    return not is_word and name not in (explainer.location, explainer.history)


def _cells(explainer: Explainer, name: str, homes: pd.DataFrame, rows: Rows) -> np.ndarray:
    """A number for each home, which is equal where they do not differ in this."""
    if name == explainer.history:
        return np.minimum(np.arange(len(rows)), 1)
    if name == explainer.location:
        return np.arange(len(rows))
    if name in explainer.sales.columns.text:
        return homes[name].to_numpy(float)
    if name in explainer.sales.categories:
        return explainer.sales.categories[name].codes(rows.columns[name])
    return rows.columns[name] if _is_amount(explainer, name) else pd.factorize(homes[name])[0]


def _probes(explainer: Explainer, name: str, cells: np.ndarray) -> np.ndarray:
    """The homes whose cell is tried: one of each category, or a low and a high one of a number."""
    differs = np.flatnonzero(np.abs(cells - cells[0]) > 0)
    if not (len(differs) and _is_amount(explainer, name)):
        return differs[np.unique(cells[differs], return_index=True)[1]]
    ranked = differs[np.argsort(cells[differs], kind="stable")]
    low, high = ranked[len(ranked) // 10], ranked[-1 - len(ranked) // 10]
    return np.array([low] * int(cells[low] < cells[0]) + [high] * int(cells[high] > cells[0]))


def _effects(
    explainer: Explainer, rows: Rows, probes: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """By group, the mean change in the log value when the home's cell gives way to each probe's."""
    tried = {name: np.append(0, each).astype(int) for name, each in probes.items() if len(each)}
    if not tried:
        return dict.fromkeys(probes, np.zeros(0))
    count = min(BACKGROUND, len(rows))
    group = np.repeat(list(tried), [count * len(each) for each in tried.values()])
    donors = np.repeat(np.concatenate(list(tried.values())), count)
    others = np.tile(np.arange(count), len(donors) // count)
    stay = (explainer.location, explainer.history, *explainer.sales.columns.areas)
    sources = {
        name: np.where(group == name, donors, 0 if name in stay else others) for name in probes
    }
    logs = explainer.log_like(explainer.price(explainer.mixed(rows, sources, 0 * donors)))
    means = {name: logs[group == name].reshape(-1, count).mean(axis=1) for name in tried}
    return {
        name: means[name][1:] - means[name][0] if name in means else logs[:0] for name in probes
    }


def _smoothed(
    explainer: Explainer, name: str, cells: np.ndarray, probes: np.ndarray, worth: np.ndarray
) -> np.ndarray:
    """Each home's adjustment. `worth` is what each probe's cell would add to the home's value."""
    if not len(probes):
        return np.zeros(len(cells))
    levels, worth = cells[np.append(0, probes)], np.append(0, worth)
    if _is_amount(explainer, name):
        rate = (worth[levels.argmax()] - worth[levels.argmin()]) / np.ptp(levels)
        is_wrong_way = rate * explainer.directions.get(name, 0) < 0
        return np.nan_to_num(cells[0] - cells) * (0 if is_wrong_way else rate)
    if name in explainer.grades:
        worth = _rising(np.append(explainer.grades[name], np.nan)[levels], worth)
    return worth[0] - pd.Series(worth, levels)[cells].to_numpy()


def _rising(ranks: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """The nearest amounts that never fall as the rank rises: the mean of two such envelopes."""
    is_below = ranks[None, :] <= ranks[:, None]
    upper = np.where(is_below, worth, -np.inf).max(axis=1)
    lower = np.where(is_below.T, worth, np.inf).min(axis=1)
    is_ranked, smooth = np.isfinite(ranks), worth.copy()
    smooth[is_ranked] = (upper[is_ranked] + lower[is_ranked]) / 2
    return smooth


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
