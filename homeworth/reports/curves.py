"""A model's learning curves and its search, as tables."""

import json
from typing import Any

import numpy as np
import pandas as pd

from homeworth.training.train import FitSummary, TrainingResult

# Enough points for a smooth curve, and few enough for git.
MAX_STEPS = 400
# A range is cut into this many stretches, so that each holds a few trials.
MAX_STRETCHES = 6


def learning_curves(result: TrainingResult) -> pd.DataFrame:
    """The error by round or step, on the training rows and the validation rows."""
    curves = pd.DataFrame(result.curves)
    curves.index += 1
    # Thinned least at the start, where a curve falls fastest.
    kept = (len(curves) - 1) * np.linspace(0, 1, MAX_STEPS) ** 2
    return curves.iloc[np.unique(kept.round().astype(int))] if len(curves) else curves


def curve_measure(summary: FitSummary) -> str:
    scale = {"log": "log price", "standard": "z-scored price", "none": "price"}[summary.scale]
    return f"{(summary.curve_metric or '½ MSE').upper()} of the {scale}"


def search_table(result: TrainingResult) -> pd.DataFrame:
    folds = pd.DataFrame(point.fold_errors for point in result.search)
    folds.columns = [f"fold_{number + 1}" for number in folds.columns]
    return pd.concat([_settings(result), _scores(result), folds], axis=1)


def search_curves(result: TrainingResult) -> dict[str, pd.DataFrame]:
    """For each setting, its `value` and the `training` and `validation` errors."""
    settings, scores, curves = _settings(result), _scores(result), {}
    for name in settings:
        along = _along(settings, scores, [point.settings[name] for point in result.search], name)
        curves[name] = scores.assign(value=settings[name]).loc[along]
    return curves


def search_caption(result: TrainingResult) -> str:
    if len(result.search[0].settings) == 1:
        return result.name
    if _is_grid(_settings(result)):
        return f"{result.name}: the other settings at their best"
    return f"{result.name}: best trials, whose other settings vary"


def _settings(result: TrainingResult) -> pd.DataFrame:
    return pd.DataFrame(
        {key: _shown(value) for key, value in point.settings.items()} for point in result.search
    )


def _scores(result: TrainingResult) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "best": point.is_best,
            "training": point.training_error,
            "validation": np.mean(point.fold_errors),
        }
        for point in result.search
    )


def _along(settings: pd.DataFrame, scores: pd.DataFrame, values: list[Any], name: str) -> pd.Index:
    """The points that make the curve along one setting.

    In a grid, they have the other settings at their best. Among trials, each is the best with its
    value, or in its stretch of a range.
    """
    errors = scores["validation"]
    numbers = pd.Series(
        [each if isinstance(each, int | float) else None for each in values], dtype=float
    )
    # Numbers rise, and the likes of null follow them.
    words = len(values) + pd.factorize(settings[name])[0]
    groups = (numbers.rank(method="dense") - 1).fillna(pd.Series(words))
    if _is_grid(settings):
        others = settings.drop(columns=name)
        errors = errors[(others == others[scores["best"]].iloc[0]).all(axis=1)]
    elif numbers.notna().all():
        groups = groups * MAX_STRETCHES // max(groups.max() + 1, MAX_STRETCHES)
    return pd.Index(errors.groupby(groups).idxmin())


def _is_grid(settings: pd.DataFrame) -> bool:
    return settings.nunique().prod() == len(settings)


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
