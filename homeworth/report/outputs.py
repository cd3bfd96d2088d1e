"""Writing a study's figures and pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.charts import errors
from homeworth.charts.canvas import save_png, style
from homeworth.charts.models import market_index
from homeworth.evaluation.evaluate import Evaluation
from homeworth.files import write_json
from homeworth.ingestion.account import Counts
from homeworth.models.training import TrainingResult
from homeworth.report.model_outputs import write_model_outputs, write_series
from homeworth.valuation.model import Model
from homeworth.writing.figures import figure_text, rounded
from homeworth.writing.tables import write_figures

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


@style()
def write_plots(
    evaluation: Evaluation, model: Model, results: Sequence[TrainingResult], plots: Path
) -> None:
    board, metric = evaluation.leaderboard, evaluation.metric
    prices, estimates = evaluation.sales["price"].to_numpy(), evaluation.estimates[board["model"]]
    rows = "test sales" if evaluation.on_test else "out of fold"
    scatter = errors.estimate_against_price(prices, estimates, rows)
    save_png(scatter, plots / "sales/estimate_against_price.png")
    save_png(errors.residuals(prices, estimates, rows), plots / "sales/residuals.png")
    save_png(errors.side_by_side(board, metric), plots / "study/models.png")
    write_figures(plots / "models.csv", board[["model"]].assign(error=board[f"cv_{metric}"]))
    if market := model.preparation.features.market:
        save_png(market_index(market), plots / "study/market_index.png")
    folds = board.filter(regex=r"^fold_\d+$").iloc[0].to_numpy()
    write_series(plots, "folds", range(1, len(folds) + 1), folds)
    for result in results:
        write_model_outputs(result, metric, plots)


def leaderboard_text(evaluation: Evaluation) -> str:
    board, metric = evaluation.leaderboard, evaluation.metric
    sets = ["cv", "test"] if evaluation.on_test else ["cv"]
    columns = {f"{rows} {metric}": board[f"{rows}_{metric}"].map(figure_text) for rows in sets}
    columns[f"{sets[-1]} r2"] = board[f"{sets[-1]}_r2"].map("{:.3f}".format)
    columns[f"{sets[-1]} mdape"] = board[f"{sets[-1]}_mdape"].map("{:.1%}".format)
    columns["seconds"] = board["seconds"].map("{:.1f}".format)
    table = pd.DataFrame(columns).set_axis(list(board["model"])).to_string(col_space=11)
    better = board["model"][board["cv_gap_high"] < 0].tolist()
    aside = f" ({', '.join(better)} did better, but a custom model cannot be stored)"
    aside = aside if better else ""
    failed = "".join(f"\n{line}" for line in evaluation.failures)
    return f"\n{table}\n\nBest by cross-validation: {evaluation.best}{aside}.{failed}"
