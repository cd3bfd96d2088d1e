"""How much wider a range must be for a home whose record has blanks where the sales' had none."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.numerics.blocks import spread_sample
from homeworth.pricing.explainer import Explainer
from homeworth.sales.identity import NO_HOME
from homeworth.sales.rows import Rows, Space
from homeworth.sales.texts import Texts

# A column that is blank more often than this is blank in the ranges' own calibration.
MAX_USUAL_SHARE = 0.1
# So many sales rank the columns, and so many calibrate those that move a log estimate this much.
RANKING_SALES, SALES, MIN_EFFECT, MAX_SINGLES = 60, 600, 0.015, 10
# Some rows' log estimates, and how far their ranges reach below and above them: (3, n).
Reaches = Callable[[Rows], np.ndarray]


class Pattern(Stored):
    columns: list[str]
    # What is added, in quadrature, to each side of the model's own range in logs.
    reach: float


class Blanks(Stored):
    """Columns stand in for one another, so several blanks are calibrated together too."""

    patterns: list[Pattern] = []
    # The name that stands for the home's place, and where that place is.
    location: str = ""
    space: Space = "map"

    @classmethod
    def fit(
        cls,
        explainer: Explainer,
        space: Space,
        rows: Rows,
        errors: np.ndarray,
        reaches: Reaches,
        level: float,
    ) -> Self:
        """By hiding columns of some sales. `errors` are those of their out-of-fold estimates."""
        known, blanks = explainer.sales, cls(location=explainer.location, space=space)
        groups = {
            name: members
            for name, members in explainer.groups.items()
            if name != explainer.history and blanks._are_blank(rows, name).mean() <= MAX_USUAL_SHARE
        }

        def hiding(patterns: list[list[str]], some: Rows) -> np.ndarray:
            """(3, patterns, rows)"""
            copies = some.take(np.tile(np.arange(len(some)), len(patterns)))
            for name, members in groups.items():
                is_hidden = np.repeat([name in each for each in patterns], len(some))
                copies = _hidden(copies, members, is_hidden, name == blanks.location)
            return reaches(copies).reshape(3, len(patterns), -1)

        few = rows.take(spread_sample(len(rows), RANKING_SALES))
        logs = hiding([[], *([name] for name in groups)], few)[0]
        effects = pd.Series(np.sqrt(((logs[1:] - logs[0]) ** 2).mean(axis=1)), list(groups), float)
        ranked = effects.sort_values(ascending=False, kind="stable").index.tolist()
        areas = [name for name in ranked if name in known.columns.areas]
        place = [name for name in ranked if name in (*areas, blanks.location)]
        traits = [name for name in ranked if name not in place]
        tried = [[name] for name in ranked[:MAX_SINGLES] if effects[name] > MIN_EFFECT]
        tried += [traits[:2], traits[:4], traits, place, traits[:4] + place, traits + areas, ranked]
        patterns = [list(each) for each in dict.fromkeys(tuple(sorted(p)) for p in tried) if each]

        logs, below, above = hiding([[], *patterns], rows)
        # The final model has seen these prices, so each is taken to lie an honest error away.
        errors = errors / (
            np.quantile(np.maximum(-errors / below[0], errors / above[0]), level) or 1
        )
        misses = logs[0] + errors - logs[1:]
        lacking = np.sqrt((misses**2 - np.where(misses < 0, below[1:], above[1:]) ** 2).clip(0))
        found = np.quantile(lacking, level, axis=1)
        fitted = [Pattern(columns=each, reach=r) for each, r in zip(patterns, found, strict=True)]
        return blanks.model_copy(update={"patterns": fitted})

    def reach(self, rows: Rows) -> np.ndarray:
        """By the widest pattern that a row has, with its other blanks counted singly."""
        names = {name for each in self.patterns for name in each.columns}
        blank = {name: own for name in names if (own := self._are_blank(rows, name)).any()}
        singles = {
            each.columns[0]: each.reach**2 * blank[each.columns[0]]
            for each in self.patterns
            if len(each.columns) == 1 and each.columns[0] in blank
        }
        found = np.zeros(len(rows)) + sum(singles.values())
        for each in (each for each in self.patterns if blank.keys() >= set(each.columns)):
            applies = np.logical_and.reduce([blank[name] for name in each.columns])
            others = sum(own for name, own in singles.items() if name not in each.columns)
            found = np.maximum(found, applies * (each.reach**2 + others))
        return np.sqrt(found)

    def _are_blank(self, rows: Rows, name: str) -> np.ndarray:
        if name == self.location:
            return np.isnan(rows.meta.points_in(self.space)[:, 0])
        if isinstance(cells := rows.columns[name], Texts):
            # Of a sale's description, only its effect is kept.
            return pd.Series(cells.read()).fillna("").isin(["", 0.0]).to_numpy()
        return np.asarray(pd.isna(cells))


def _hidden(rows: Rows, names: list[str], is_hidden: np.ndarray, is_location: bool) -> Rows:
    columns = dict(rows.columns)
    for name in names:
        if isinstance(cells := columns[name], Texts):
            effects = pd.array(np.where(is_hidden, 0.0, cells.read()), dtype=float)
            columns[name] = Texts(effects, np.arange(len(rows)))
        elif isinstance(cells, pd.Categorical):
            codes = np.where(is_hidden, -1, cells.codes)
            columns[name] = pd.Categorical.from_codes(codes, dtype=cells.dtype)
        else:
            columns[name] = np.where(is_hidden, np.nan, cells)
    rows = replace(rows, columns=columns)
    if not is_location:
        return rows
    places = {
        name: np.where(is_hidden, np.nan, getattr(rows.meta, name))
        for name in ("x", "y", "z", "id_order", "address_order")
    }
    return rows.with_meta(history=np.where(is_hidden, NO_HOME, rows.meta.history), **places)
