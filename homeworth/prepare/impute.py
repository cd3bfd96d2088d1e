"""Filling gaps."""

from typing import Any

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.errors import HomeworthError
from homeworth.params.sections import Impute, ImputeRule
from homeworth.prepare.levels import Levels
from homeworth.reading.labels import cell_text, find_column
from homeworth.sampling.rows import Rows


class Imputer(Stored):
    numbers: dict[str, float]
    labels: dict[str, str]
    flagged: list[str]
    dropped: list[str]
    left: list[str]

    def transform(self, rows: Rows) -> Rows:
        columns, tags = dict(rows.columns), dict(rows.tags)
        for name, number in self.numbers.items():
            columns[name] = np.where(np.isnan(columns[name]), number, columns[name])
        for name, label in self.labels.items():
            columns[name] = _filled_labels(columns[name], label)
        for name in self.left:
            tags[name] = "gappy"
        flags = {f"{name} was missing": np.isnan(rows.columns[name]) * 1.0 for name in self.flagged}
        return Rows(columns, tags, rows.facts).without(self.dropped).with_columns(flags, "flag")


def fit_imputer(settings: Impute, rows: Rows) -> tuple[Imputer, Rows]:
    rules = _rules_by_column(settings, rows)
    gaps = {name: pd.isna(rows.columns[name]) for name in rules}
    complete = rows.facts.fits.copy()
    for name in (name for name, rule in rules.items() if rule.strategy == "drop_rows"):
        complete &= ~gaps[name]
    if complete.sum() < min(5, len(rows)):
        raise HomeworthError(
            f"impute: drop_rows leaves {complete.sum()} of {len(rows):,} training rows. Use it for "
            "single columns under impute.columns, or exclude the columns that are mostly gaps."
        )
    found: dict[str, Any] = {"numbers": {}, "labels": {}, "flagged": [], "dropped": [], "left": []}
    for name, rule in rules.items():
        has_gaps = gaps[name][complete].any()
        known = rows.columns[name][complete & ~gaps[name]]
        if rule.strategy == "drop_column" and has_gaps:
            found["dropped"].append(name)
        elif rows.tags[name] == "label":
            if rule.strategy != "leave":
                found["labels"][name] = _label_fill(rule, known, settings)
        else:
            if rule.strategy == "leave":
                found["left"].append(name)
            else:
                found["numbers"][name] = _number_fill(rule, known, settings)
            if settings.flag and has_gaps:
                found["flagged"].append(name)
    imputer = Imputer(**found)
    return imputer, imputer.transform(rows).with_facts(fits=complete)


def _rules_by_column(settings: Impute, rows: Rows) -> dict[str, ImputeRule]:
    rules = {
        name: ImputeRule(
            column=name, strategy=settings.categories if tag == "label" else settings.numbers
        )
        for name, tag in rows.tags.items()
        if tag in ("number", "label")
    }
    for number, rule in enumerate(settings.columns):
        setting = f"impute.columns[{number}]"
        name = find_column(rule.column, rows.tags, f"{setting}.column")
        if name not in rules:
            raise HomeworthError(
                f'{setting}: "{name}" is a date or a coordinate, which is never filled in.'
            )
        if rows.tags[name] == "label" and rule.strategy in ("mean", "median"):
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


def _label_fill(rule: ImputeRule, known: pd.Categorical, settings: Impute) -> str:
    if rule.strategy == "constant" or not len(known):
        return settings.category_constant if rule.value is None else cell_text(rule.value)
    levels = Levels.seen_in(known)
    return levels.names[np.bincount(levels.codes(known)).argmax()]


def _filled_labels(labels: pd.Categorical, fill: str) -> pd.Categorical:
    gaps = labels.codes < 0
    if not gaps.any():
        return labels
    names = labels.categories.tolist()
    code = Levels(names=names).code_of(fill)
    if code < 0:
        code, names = len(names), [*names, fill]
    codes = np.where(gaps, code, labels.codes.astype(np.int32))
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)
