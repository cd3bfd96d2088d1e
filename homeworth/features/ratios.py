"""Ratios of two columns: the user's own, and ones found without looking at the price."""

from dataclasses import replace
from typing import Self

import numpy as np

from homeworth.archive import Stored
from homeworth.errors import HomeworthError
from homeworth.features.step import Batch, FeatureStep, Training
from homeworth.numerics.blocks import spread_sample
from homeworth.params.sections import Features
from homeworth.reading.numbers import LARGEST
from homeworth.reading.text import find_column
from homeworth.sampling.rows import Rows

# Below this rank correlation, trees tell two columns apart well enough by themselves.
MIN_CORRELATION = 0.6
# A column with fewer values is a grade or a small count, not a size.
MIN_DISTINCT = 8


class Quotient(Stored):
    name: str
    of: str
    per: str


class Ratios(FeatureStep):
    quotients: list[Quotient]
    # Columns to drop once the ratios are made.
    dropped: list[str]

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch]:
        quotients = choose_ratios(training.settings, batch.rows)
        names = [*batch.rows.tags, *(each.name for each in quotients)]
        dropped = [find_column(name, names, "features.drop") for name in training.settings.drop]
        step = cls(quotients=quotients, dropped=dropped)
        return step, step.transform(batch)

    def transform(self, batch: Batch) -> Batch:
        return replace(batch, rows=with_ratios(batch.rows, self.quotients).without(self.dropped))


def with_ratios(rows: Rows, quotients: list[Quotient]) -> Rows:
    for each in quotients:
        with np.errstate(all="ignore"):
            values = rows.columns[each.of] / rows.columns[each.per]
        nullable = "nullable" in (rows.tags[each.of], rows.tags[each.per])
        values = np.where(np.abs(values) < LARGEST, values, np.nan)
        rows = rows.with_columns({each.name: values}, "nullable" if nullable else "number")
    return rows


def choose_ratios(settings: Features, rows: Rows) -> list[Quotient]:
    numbers = rows.named("number", "nullable", "place", "date", "flag")
    quotients: list[Quotient] = []
    for number, ratio in enumerate(settings.ratios):
        setting = f"features.ratios[{number}]"
        if ratio.name in (*rows.tags, *numbers):
            raise HomeworthError(f'{setting}.name is "{ratio.name}", but a column has that name.')
        of, per = (
            find_column(name, [*numbers, *rows.tags], f"{setting}.{end}")
            for end, name in (("of", ratio.of), ("per", ratio.per))
        )
        if others := {of, per} - set(numbers):
            raise HomeworthError(f'{setting}: "{others.pop()}" holds categories, not numbers.')
        quotients.append(Quotient(name=ratio.name, of=of, per=per))
        numbers.append(ratio.name)
    given = [{each.of, each.per} for each in quotients]
    pairs = _correlated_sizes(rows) if settings.auto_ratios else []
    found = [
        Quotient(name=f"{of} / {per}", of=of, per=per)
        for of, per in pairs
        if {of, per} not in given
    ]
    return quotients + found[: settings.auto_ratios]


def _correlated_sizes(rows: Rows) -> list[tuple[str, str]]:
    """Pairs of sizes by falling Spearman correlation: a tree needs many splits to part them."""
    sample = rows.take(spread_sample(len(rows), 5_000))
    names = [name for name in sample.named("number") if _is_size(sample.columns[name])]
    if len(names) < 2:
        return []
    ranks = sample.matrix(names).argsort(axis=0, kind="stable").argsort(axis=0)
    correlations = np.triu(np.corrcoef(ranks.T), 1)
    firsts, seconds = np.nonzero(correlations > MIN_CORRELATION)
    order = np.argsort(-correlations[firsts, seconds], kind="stable")
    # Features come in order of their distinct values, so this gives area per room.
    return [(names[seconds[at]], names[firsts[at]]) for at in order]


def _is_size(values: np.ndarray) -> bool:
    """Positive, and varied enough to divide by, which a calendar year is not."""
    varies = len(np.unique(values)) >= MIN_DISTINCT and values.std() > 0.05 * values.mean()
    return bool(varies and (values > 0).mean() > 0.95)
