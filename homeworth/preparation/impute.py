"""Filling in missing values."""

from typing import Self

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.errors import HomeworthError
from homeworth.params.sections import Impute, ImputeRule
from homeworth.sales.categories import UNKNOWN, Categories
from homeworth.sales.rows import CATEGORICAL, Rows, missing_flag
from homeworth.tables.text import cell_text, find_column

# No model can be fitted on fewer rows.
MIN_ROWS = 5


class Imputer(Stored):
    # The fill of each column.
    numbers: dict[str, float]
    categories: dict[str, str]
    # Columns that get a missing indicator, that are dropped, and that keep their missing values.
    flagged: list[str]
    dropped: list[str]
    left: list[str]

    @classmethod
    def fit_transform(cls, rows: Rows, settings: Impute) -> tuple[Self, Rows]:
        rules = _rules_by_column(settings, rows)
        rows = _without_incomplete(rows, rules)
        numbers, categories, flagged, dropped, left = {}, {}, [], [], []
        for name, rule in rules.items():
            missing = pd.isna(rows.columns[name])
            known = rows.columns[name][~missing]
            if rule.strategy == "drop_column" and missing.any():
                dropped.append(name)
            elif rows.tags[name] in CATEGORICAL:
                if rule.strategy != "leave":
                    categories[name] = _category_fill(rule, known, settings)
            else:
                if rule.strategy == "leave":
                    left.append(name)
                else:
                    numbers[name] = _number_fill(rule, known, settings)
                if settings.flag and missing.any():
                    flagged.append(name)
        imputer = cls(
            numbers=numbers, categories=categories, flagged=flagged, dropped=dropped, left=left
        )
        return imputer, imputer.transform(rows)

    def transform(self, rows: Rows) -> Rows:
        columns, tags = dict(rows.columns), dict(rows.tags)
        for name, number in self.numbers.items():
            if (missing := np.isnan(columns[name])).any():
                columns[name] = np.where(missing, number, columns[name])
        for name, category in self.categories.items():
            columns[name] = _filled(columns[name], category)
        for name in self.left:
            tags[name] = "nullable"
        flags = {missing_flag(name): np.isnan(rows.columns[name]) * 1.0 for name in self.flagged}
        return Rows(columns, tags, rows.meta).without(self.dropped).with_columns(flags, "flag")


def _without_incomplete(rows: Rows, rules: dict[str, ImputeRule]) -> Rows:
    needed = [name for name, rule in rules.items() if rule.strategy == "drop_rows"]
    if not needed:
        return rows
    complete = np.logical_and.reduce([pd.notna(rows.columns[name]) for name in needed])
    if complete.sum() < min(MIN_ROWS, len(rows)):
        raise HomeworthError(
            f"impute: drop_rows leaves {complete.sum()} of {len(rows):,} training rows. Use it for "
            "single columns under impute.columns, or exclude the columns that are mostly missing."
        )
    return rows.take(complete)


def _rules_by_column(settings: Impute, rows: Rows) -> dict[str, ImputeRule]:
    strategies = {"number": settings.numbers} | dict.fromkeys(CATEGORICAL, settings.categories)
    rules = {
        name: ImputeRule(column=name, strategy=strategies[tag])
        for name, tag in rows.tags.items()
        if tag in strategies
    }
    for number, rule in enumerate(settings.columns):
        setting = f"impute.columns[{number}]"
        name = find_column(rule.column, rows.tags, f"{setting}.column")
        if name not in rules:
            raise HomeworthError(
                f'{setting}: "{name}" is a date or a coordinate, which is never filled in.'
            )
        if rows.tags[name] in CATEGORICAL and rule.strategy in ("mean", "median"):
            raise HomeworthError(
                f'{setting}: "{name}" holds categories, which have no {rule.strategy}.'
            )
        if rows.tags[name] == "number" and isinstance(rule.value, str):
            raise HomeworthError(
                f'{setting}.value must be a number, as "{name}" is; got "{rule.value}".'
            )
        rules[name] = rule
    return rules


def _number_fill(rule: ImputeRule, known: np.ndarray, settings: Impute) -> float:
    if rule.strategy == "constant" or not len(known):
        return float(settings.number_constant if rule.value is None else rule.value)
    if rule.strategy == "most_frequent":
        values, counts = np.unique(known, return_counts=True)
        return float(values[counts.argmax()])
    # The dropping strategies fill too, since every row to price must get an estimate.
    return float(known.mean() if rule.strategy == "mean" else np.median(known))


def _category_fill(rule: ImputeRule, known: pd.Categorical, settings: Impute) -> str:
    if rule.strategy == "constant" or not len(known):
        return settings.category_constant if rule.value is None else cell_text(rule.value)
    categories = Categories.seen_in(known)
    return categories.names[np.bincount(categories.codes(known)).argmax()]


def _filled(values: pd.Categorical, fill: str) -> pd.Categorical:
    missing = values.codes < 0
    if not missing.any():
        return values
    names = values.categories.tolist()
    code = Categories(names=names).code_of(fill)
    if code == UNKNOWN:
        code, names = len(names), [*names, fill]
    codes = np.where(missing, code, values.codes.astype(np.int32))
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)
