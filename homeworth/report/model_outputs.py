"""Writing what each model has to tell, as tables, series and pictures."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from homeworth.charts import models as charts
from homeworth.charts.canvas import save_png
from homeworth.files import write_json
from homeworth.reading.output import write_figures

MOST_STEPS = 400
_DRAWN = ("coefficients", "importances", "curves", "search", "seconds")


def write_model_outputs(name: str, account: dict[str, Any], metric: str, plots: Path) -> None:
    folder = plots / "models" / name
    write_json(
        folder / "fit.json", {key: value for key, value in account.items() if key not in _DRAWN}
    )
    for kind in ("coefficients", "importances"):
        if kind in account:
            values = pd.Series(account[kind]).sort_values(
                key=np.abs, ascending=False, kind="stable"
            )
            write_figures(
                folder / f"{kind}.csv", values.rename_axis("column").reset_index(name=kind[:-1])
            )
            save_png(charts.signed_bars(values, f"{name}: {kind}"), folder / f"{kind}.png")
    if "curves" in account:
        curves = pd.DataFrame(dict(sorted(account["curves"].items())))
        curves.insert(0, "step", curves.index + 1)
        # Thinned least at the start, where a curve falls fastest.
        kept = (len(curves) - 1) * np.linspace(0, 1, MOST_STEPS) ** 2
        curves = curves.iloc[np.unique(kept.round().astype(int))]
        save_png(charts.learning_curves(name, curves, account), folder / "curves.png")
        for part in curves.columns[1:]:
            write_series(plots, f"{name}_{part}", curves["step"], curves[part])
    if "search" in account:
        _write_search(name, account["search"], metric, plots)


def write_series(plots: Path, name: str, at: Any, errors: Any) -> None:
    """A curve in the one shape that dvc.yaml declares, for `dvc plots diff` to overlay."""
    write_figures(plots / "series" / f"{name}.csv", pd.DataFrame({"at": at, "error": errors}))


def _write_search(name: str, search: list[dict[str, Any]], metric: str, plots: Path) -> None:
    settings = pd.DataFrame(
        {key: _shown(value) for key, value in point["point"].items()} for point in search
    )
    folds = pd.DataFrame(point["folds"] for point in search).rename(
        columns=lambda at: f"fold_{at + 1}"
    )
    scores = pd.DataFrame(search)[["best", "training"]].assign(validation=folds.mean(axis=1))
    write_figures(
        plots / "models" / name / "search.csv", pd.concat([settings, scores, folds], axis=1)
    )
    curves, best = {}, settings[scores["best"]].iloc[0]
    for setting in settings:
        # Along one setting, with the others at their best.
        along = (settings.drop(columns=setting) == best.drop(setting)).all(axis=1)
        curves[setting] = curve = scores[along].assign(value=settings[setting])[
            ["value", "training", "validation"]
        ]
        for part in ("training", "validation"):
            write_series(plots, f"{name}_{setting}_{part}", curve["value"], curve[part])
    save_png(charts.search_curves(name, curves, metric), plots / "models" / name / "search.png")


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
