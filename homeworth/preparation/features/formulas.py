"""Columns made from other columns: the user's formulas and ratios, and ratios found by rule."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.errors import HomeworthError, did_you_mean
from homeworth.numerics.blocks import spread_sample
from homeworth.params.expressions import columns_in, parse
from homeworth.params.sections import Features, OwnColumn
from homeworth.preparation.features.arithmetic import calendar_years, compared_categories, work_out
from homeworth.preparation.features.step import Batch, FeatureStep, Training
from homeworth.sales.categories import UNKNOWN, Categories
from homeworth.sales.folds import FoldPlan
from homeworth.sales.rows import Rows, missing_flag
from homeworth.tables.dates import DAYS_PER_YEAR, as_datetimes
from homeworth.tables.text import find_column, match_name

# Below this rank correlation, trees tell two columns apart well enough by themselves.
MIN_CORRELATION = 0.6
# A column with fewer values is a grade or a small count, not a size.
MIN_DISTINCT = 8
DatePart = Literal["date", "year", "month", "day"]


class Formula(Stored):
    name: str
    text: str
    # What each name in the text stands for: a column of the rows, a date among them, or the day
    # of valuation or a part of it.
    columns: dict[str, str]
    dates: dict[str, str] = {}
    parts: dict[str, DatePart] = {}

    @classmethod
    def quotient(cls, of: str, per: str) -> Self:
        return cls(name=f"{of} / {per}", text="of / per", columns={"of": of, "per": per})

    @property
    def sources(self) -> set[str]:
        return {*self.columns.values(), *self.dates.values()}

    def operands(self, rows: Rows, last_day: float | None) -> dict[str, Any]:
        found = {name: rows.columns[column] for name, column in self.columns.items()}
        for name, column in self.dates.items():
            found[name] = calendar_years((rows.columns[column] - 1970) * DAYS_PER_YEAR)
        for name, part in self.parts.items():
            days = np.nan_to_num(rows.meta.day, nan=last_day or np.nan)
            dates = pd.DatetimeIndex(as_datetimes(days))
            found[name] = (
                calendar_years(days) if part == "date" else getattr(dates, part).to_numpy(float)
            )
        return found

    def added_to(self, rows: Rows, last_day: float | None) -> Rows:
        values = work_out(parse(self.text), self.operands(rows, last_day))
        is_nullable = any(rows.tags[name] == "nullable" for name in self.sources)
        return rows.with_columns({self.name: values}, "nullable" if is_nullable else "number")


class Formulas(FeatureStep):
    formulas: list[Formula]
    # Columns to drop once the formulas are worked out.
    dropped: list[str]
    # A home with no date is valued on the day of the latest sale.
    last_day: float | None = None

    @classmethod
    def fit_transform(cls, batch: Batch, training: Training) -> tuple[Self, Batch]:
        step = cls.fit(batch.rows, training.settings, training.plan)
        return step, step.transform(batch)

    @classmethod
    def fit(cls, rows: Rows, settings: Features, plan: FoldPlan) -> Self:
        days, formulas, made = rows.meta.day, [], rows.take(slice(1))
        last_day = float(np.nanmax(days)) if np.isfinite(days).any() else None
        for own in settings.own_columns:
            with _naming(own):
                formulas.append(_resolved(own, made, plan.date))
                made = formulas[-1].added_to(made, last_day)
        given = [each.sources for each in formulas]
        pairs = correlated_sizes(rows.without(plan.operands)) if settings.auto_ratios else []
        found = [Formula.quotient(*pair) for pair in pairs if set(pair) not in given]
        formulas += found[: settings.auto_ratios]
        names = [*rows.tags, *(each.name for each in formulas)]
        dropped = [find_column(name, names, "features.drop") for name in settings.drop]
        dropped += [*plan.operands, *map(missing_flag, plan.operands)]
        return cls(formulas=formulas, dropped=dropped, last_day=last_day)

    def transform(self, batch: Batch) -> Batch:
        return replace(batch, rows=self.added_to(batch.rows).without(self.dropped))

    def added_to(self, rows: Rows) -> Rows:
        for formula in self.formulas:
            rows = formula.added_to(rows, self.last_day)
        return rows

    def check_results(self, rows: Rows, settings: Features) -> None:
        for own, formula in zip(settings.own_columns, self.formulas, strict=False):
            rows = formula.added_to(rows, self.last_day)
            with _naming(own):
                operands = formula.operands(rows, self.last_day)
                for name, value in compared_categories(parse(formula.text), operands):
                    if (seen := Categories.seen_in(operands[name])).code_of(value) == UNKNOWN:
                        raise HomeworthError(
                            f'no training sale has "{value}" as its "{name}". '
                            + did_you_mean(value, seen.names)
                        )
                if np.isnan(rows.columns[formula.name]).all():
                    raise HomeworthError(f'"{own.name}" is a number for none of the sales.')


@contextmanager
def _naming(own: OwnColumn) -> Iterator[None]:
    try:
        yield
    except HomeworthError as error:
        raise HomeworthError(f"{own.setting}: {error}") from None


def _resolved(own: OwnColumn, rows: Rows, date: list[str]) -> Formula:
    if own.name in (*rows.tags, *date):
        raise HomeworthError(f'its name is "{own.name}", but a column has that name.')
    parts: tuple[DatePart, ...] = ("year", "month", "day") if date[1:] else ("date",)
    of_the_date = dict(zip(date, parts, strict=False))
    found = {
        name: match_name(name, [*rows.tags, *date]) or name
        for name in columns_in(parse(own.formula))
    }
    for name in (name for name in found.values() if name not in (*rows.tags, *date)):
        raise HomeworthError(f'the model has no column "{name}". {did_you_mean(name, rows.tags)}')
    tags = {name: rows.tags.get(column) for name, column in found.items()}
    return Formula(
        name=own.name,
        text=own.formula,
        columns={name: found[name] for name, tag in tags.items() if tag not in ("date", None)},
        dates={name: found[name] for name, tag in tags.items() if tag == "date"},
        parts={name: of_the_date[found[name]] for name, tag in tags.items() if tag is None},
    )


def correlated_sizes(rows: Rows) -> list[tuple[str, str]]:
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
