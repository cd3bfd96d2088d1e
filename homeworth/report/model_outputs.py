"""Writing what each model has to tell, as tables, series and pictures."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from homeworth.charts import models as charts
from homeworth.charts.canvas import save_png
from homeworth.files import write_json
from homeworth.models.training import SearchPoint, TrainingResult
from homeworth.writing.tables import write_figures

# Enough points for a smooth curve, and few enough for git.
MAX_STEPS = 400
# A range is cut into this many stretches, so that each holds a few trials.
MAX_STRETCHES = 6


def write_model_outputs(result: TrainingResult, metric: str, plots: Path) -> None:
    name, folder = result.name, plots / "models" / result.name
    summary = {key: value for key, value in result.summary if value is not None}
    write_json(folder / "fit.json", summary)
    for kind, by_column in result.weights.items():
        values = pd.Series(by_column).sort_values(key=np.abs, ascending=False, kind="stable")
        write_figures(
            folder / f"{kind}.csv", values.rename_axis("column").reset_index(name=kind[:-1])
        )
        save_png(charts.signed_bars(values, f"{name}: {kind}"), folder / f"{kind}.png")
    if result.curves:
        curves = pd.DataFrame(result.curves)
        curves.index += 1
        # Thinned least at the start, where a curve falls fastest.
        kept = (len(curves) - 1) * np.linspace(0, 1, MAX_STEPS) ** 2
        curves = curves.iloc[np.unique(kept.round().astype(int))]
        save_png(charts.learning_curves(name, curves, result.summary), folder / "curves.png")
        for rows, errors in curves.items():
            write_series(plots, f"{name}_{rows}", curves.index, errors)
    if result.search:
        _write_search(name, result.search, metric, plots)


def write_series(plots: Path, name: str, at: Any, errors: Any) -> None:
    """A curve in the one shape that dvc.yaml declares, for `dvc plots diff` to overlay."""
    write_figures(plots / "series" / f"{name}.csv", pd.DataFrame({"at": at, "error": errors}))


def _write_search(name: str, search: list[SearchPoint], metric: str, plots: Path) -> None:
    folder = plots / "models" / name
    settings = pd.DataFrame(
        {key: _shown(value) for key, value in point.settings.items()} for point in search
    )
    folds = pd.DataFrame(point.fold_errors for point in search)
    folds.columns = [f"fold_{number + 1}" for number in folds.columns]
    scores = pd.DataFrame(
        {
            "best": [point.is_best for point in search],
            "training": [point.training_error for point in search],
            "validation": folds.mean(axis=1),
        }
    )
    write_figures(folder / "search.csv", pd.concat([settings, scores, folds], axis=1))
    curves = {}
    for setting in settings:
        along = _along(settings, scores, [point.settings[setting] for point in search], setting)
        curves[setting] = curve = scores.assign(value=settings[setting]).loc[along]
        for rows in ("training", "validation"):
            write_series(plots, f"{name}_{setting}_{rows}", curve["value"], curve[rows])
    save_png(charts.search_curves(name, curves, metric), folder / "search.png")


def _along(settings: pd.DataFrame, scores: pd.DataFrame, values: list[Any], name: str) -> pd.Index:
    """The points that make the curve along one setting.

    In a grid, they have the other settings at their best. Among trials, each is the best with its
    value, or in its stretch of a range.
    """
    errors, groups = scores["validation"], settings[name]
    is_number = all(isinstance(value, int | float) for value in values)
    if is_number:
        groups = pd.Series(values).rank(method="dense") - 1
    if settings.nunique().prod() == len(settings):
        others = settings.drop(columns=name)
        errors = errors[(others == others[scores["best"]].iloc[0]).all(axis=1)]
    elif is_number:
        groups = groups * MAX_STRETCHES // max(groups.max() + 1, MAX_STRETCHES)
    return pd.Index(errors.groupby(groups, sort=is_number).idxmin())


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
