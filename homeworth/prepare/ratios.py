"""Ratios of two columns: the user's own, and ones found without looking at the price."""

import numpy as np

from homeworth.archive import Stored
from homeworth.errors import HomeworthError
from homeworth.numerics.blocks import spread_sample
from homeworth.params.sections import Features
from homeworth.reading.labels import find_column
from homeworth.sampling.rows import Rows

LEAST_CORRELATION = 0.6
FEWEST_VALUES = 8


class Quotient(Stored):
    name: str
    of: str
    per: str


def with_ratios(rows: Rows, ratios: list[Quotient]) -> Rows:
    for ratio in ratios:
        with np.errstate(all="ignore"):
            values = rows.columns[ratio.of] / rows.columns[ratio.per]
        keeps_gaps = "gappy" in (rows.tags[ratio.of], rows.tags[ratio.per])
        values = np.where(np.abs(values) < 1e18, values, np.nan)
        rows = rows.with_columns({ratio.name: values}, "gappy" if keeps_gaps else "number")
    return rows


def choose_ratios(settings: Features, rows: Rows) -> list[Quotient]:
    numbers = rows.named("number", "gappy", "place", "date", "flag")
    ratios: list[Quotient] = []
    for number, ratio in enumerate(settings.ratios):
        setting = f"features.ratios[{number}]"
        if ratio.name in (*rows.tags, *numbers):
            raise HomeworthError(f'{setting}.name is "{ratio.name}", but a column has that name.')
        of, per = (
            find_column(name, [*numbers, *rows.tags], f"{setting}.{end}")
            for end, name in (("of", ratio.of), ("per", ratio.per))
        )
        if labels := {of, per} - set(numbers):
            raise HomeworthError(f'{setting}: "{labels.pop()}" holds categories, not numbers.')
        ratios.append(Quotient(name=ratio.name, of=of, per=per))
        numbers.append(ratio.name)
    given = [{ratio.of, ratio.per} for ratio in ratios]
    found = _growing_together(rows) if settings.auto_ratios else []
    new = [
        Quotient(name=f"{of} / {per}", of=of, per=per)
        for of, per in found
        if {of, per} not in given
    ]
    return ratios + new[: settings.auto_ratios]


def _growing_together(rows: Rows) -> list[tuple[str, str]]:
    """Pairs of sizes so alike that a tree would need many splits to see how they differ."""
    sample = rows.take(spread_sample(len(rows), 5_000))
    names = [name for name in sample.named("number") if _is_size(sample.columns[name])]
    if len(names) < 2:
        return []
    ranks = sample.matrix(names).argsort(axis=0, kind="stable").argsort(axis=0)
    correlations = np.triu(np.corrcoef(ranks.T), 1)
    firsts, seconds = np.nonzero(correlations > LEAST_CORRELATION)
    order = np.argsort(-correlations[firsts, seconds], kind="stable")
    return [(names[firsts[at]], names[seconds[at]]) for at in order]


def _is_size(values: np.ndarray) -> bool:
    """Positive, and varied enough to divide by, which a calendar year is not."""
    varies = len(np.unique(values)) >= FEWEST_VALUES and values.std() > 0.05 * values.mean()
    return bool(varies and (values > 0).mean() > 0.95)
