"""Writing a study's pictures, and beside each model's the tables that they show."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.evaluation.evaluate import Evaluation
from homeworth.files import write_json
from homeworth.pricing.model import Model
from homeworth.reports.charts import errors, models
from homeworth.reports.charts.canvas import save_png, style
from homeworth.reports.curves import learning_curves, search_caption, search_curves, search_table
from homeworth.tables.writing import write_figures
from homeworth.training.train import TrainingResult


@style()
def write_pictures(
    evaluation: Evaluation, model: Model, results: Sequence[TrainingResult], plots: Path
) -> None:
    board, metric = evaluation.leaderboard, evaluation.metric
    prices, estimates = evaluation.sales["price"].to_numpy(), evaluation.estimates[board["model"]]
    rows = "test sales" if evaluation.on_test else "out of fold"
    scatter = errors.estimate_against_price(prices, estimates, rows)
    save_png(scatter, plots / "sales/estimate_against_price.png")
    save_png(errors.residuals(prices, estimates, rows), plots / "sales/residuals.png")
    save_png(errors.side_by_side(board, metric), plots / "study/models.png")
    if market := model.preparation.features.market:
        save_png(models.market_index(market, evaluation.outcome), plots / "study/market_index.png")
    for result in results:
        _write_model(result, metric, plots / "models" / result.name)


def _write_model(result: TrainingResult, metric: str, folder: Path) -> None:
    name = result.name
    summary = {key: value for key, value in result.summary if value is not None}
    write_json(folder / "fit.json", summary)
    for kind, by_column in result.weights.items():
        values = pd.Series(by_column).sort_values(key=np.abs, ascending=False, kind="stable")
        table = values.rename_axis("column").reset_index(name=kind[:-1])
        write_figures(folder / f"{kind}.csv", table)
        save_png(models.signed_bars(values, f"{name}: {kind}"), folder / f"{kind}.png")
    if result.curves:
        curves = models.learning_curves(name, learning_curves(result), result.summary)
        save_png(curves, folder / "curves.png")
    if result.search:
        write_figures(folder / "search.csv", search_table(result))
        figure = models.search_curves(search_caption(result), search_curves(result), metric)
        save_png(figure, folder / "search.png")
