"""Writing a study's figures."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.checks.account import Counts
from homeworth.evaluation.evaluate import Evaluation
from homeworth.files import write_json
from homeworth.reports.curves import curve_measure, learning_curves, search_curves
from homeworth.tables.figures import figure_text, rounded
from homeworth.tables.writing import write_figures
from homeworth.training.train import TrainingResult

SUMMARY_METRICS = ("rmse", "mae", "rmsle", "r2", "mdape")


def write_metrics(evaluation: Evaluation, counts: Counts, folder: Path) -> None:
    write_figures(folder / "leaderboard.csv", evaluation.leaderboard)
    write_figures(folder / "coverage.csv", evaluation.coverage)
    write_figures(folder / "ratio_study.csv", evaluation.ratio_study)
    write_json(folder / "data.json", counts.model_dump(exclude_none=True))

    board = evaluation.leaderboard.set_index("model")
    sets = ["cv", "test"] if evaluation.on_test else ["cv"]

    def figure(model: str, column: str) -> float | None:
        value = board.loc[model, column]
        return rounded(value) if np.isfinite(value) else None

    summary = {
        rows: {name: figure(evaluation.best, f"{rows}_{name}") for name in SUMMARY_METRICS}
        for rows in sets
    }
    if evaluation.on_test:
        summary["test"]["coverage"] = rounded(evaluation.coverage["coverage"][0])
    write_json(folder / "summary.json", {"best": evaluation.best, **summary})
    by_model = {
        model: {rows: figure(model, f"{rows}_{evaluation.metric}") for rows in sets}
        for model in evaluation.estimates
    }
    write_json(folder / "models.json", by_model)


def write_series(evaluation: Evaluation, results: Sequence[TrainingResult], plots: Path) -> None:
    """The curves that `dvc plots diff` overlays."""
    board, metric = evaluation.leaderboard, evaluation.metric
    write_figures(plots / "models.csv", board[["model"]].assign(error=board[f"cv_{metric}"]))
    folds = board.filter(regex=r"^fold_\d+$").iloc[0].to_numpy()
    at = pd.Series(range(1, len(folds) + 1))
    series = {"folds": _series(at, folds, "fold", f"{metric.upper()} of the winner")}
    for result in results:
        for rows, errors in learning_curves(result).items():
            measure = f"{rows} {curve_measure(result.summary)}"
            series[f"{result.name}_{rows}"] = _series(errors.index, errors, "step", measure)
        for setting, curve in search_curves(result).items():
            for rows in ("training", "validation"):
                series[f"{result.name}_{setting}_{rows}"] = _series(
                    curve["value"], curve[rows], setting, f"{rows} {metric.upper()}"
                )
    for name, table in series.items():
        write_figures(plots / "series" / f"{name}.csv", table)


def _series(at: Iterable[object], errors: Iterable[float], across: str, up: str) -> pd.DataFrame:
    table = pd.DataFrame({"at": list(at), "error": list(errors)})
    if pd.to_numeric(table["at"], errors="coerce").isna().any():
        # Words have no place on a line, so they are numbered.
        across += ": " + ", ".join(f"{at + 1} is {word}" for at, word in table["at"].items())
        table["at"] = table.index + 1
    return table.assign(x_axis=across, y_axis=up)


def leaderboard_text(evaluation: Evaluation) -> str:
    board, metric = evaluation.leaderboard, evaluation.metric
    sets = ["cv", "test"] if evaluation.on_test else ["cv"]
    columns = {f"{rows} {metric}": board[f"{rows}_{metric}"].map(figure_text) for rows in sets}
    columns[f"{sets[-1]} r2"] = board[f"{sets[-1]}_r2"].map("{:.3f}".format)
    columns[f"{sets[-1]} mdape"] = board[f"{sets[-1]}_mdape"].map("{:.1%}".format)
    columns["seconds"] = board["seconds"].map("{:.1f}".format)
    table = pd.DataFrame(columns).set_axis(list(board["model"])).to_string(col_space=11)
    better = board["model"][board["cv_gap_high"] < 0].tolist()
    how = "Chosen by train.winner" if evaluation.is_chosen else "Best by cross-validation"
    why = "" if evaluation.is_chosen else ", but a custom model cannot be stored"
    aside = f" ({', '.join(better)} did better{why})" if better else ""
    failed = "".join(f"\n{line}" for line in evaluation.failures)
    first = "".join(f"{each.text}\n" for each in evaluation.brakes)
    return f"{first}\n{table}\n\n{how}: {evaluation.best}{aside}.{failed}"
