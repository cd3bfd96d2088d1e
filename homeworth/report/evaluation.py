"""Writing a study's figures and pictures."""

from pathlib import Path
from typing import Any

import pandas as pd

from homeworth.charts import errors
from homeworth.charts.canvas import save_png
from homeworth.charts.models import market_index
from homeworth.files import write_json
from homeworth.reading.output import write_figures
from homeworth.report.breakdown import coverage_table, default_areas, named_groups, ranked_groups
from homeworth.report.model_outputs import write_model_outputs, write_series
from homeworth.report.results import Results
from homeworth.scoring.metrics import fold_errors
from homeworth.scoring.ratio_study import ratio_study
from homeworth.valuation.model import Model

PRICE_TENTH = "price tenth"
ESTIMATE_FIFTH = "fifth of the estimate"


def write_metrics(
    results: Results,
    model: Model,
    judged: pd.DataFrame,
    columns: pd.DataFrame,
    by: str | None,
    seed: int,
    folder: Path,
) -> None:
    """`judged` has the winner's estimate and range for each sale, and `columns` its cells."""
    prices, estimates = judged["price"].to_numpy(), judged["estimate"].to_numpy()
    named = dict([named_groups(by, columns)] if by else [])
    areas = dict(filter(None, [default_areas(model.sales.columns, columns)])) | named
    coverage = coverage_table(
        judged, {ESTIMATE_FIFTH: ranked_groups(estimates, 5), **areas}, model.ranges.level
    )
    write_figures(folder / "coverage.csv", coverage)
    write_figures(
        folder / "ratio_study.csv",
        ratio_study(prices, estimates, {PRICE_TENTH: ranked_groups(prices, 10), **named}, seed),
    )
    write_figures(folder / "leaderboard.csv", results.leaderboard)
    write_json(folder / "summary.json", results.summary(coverage["coverage"][0]))
    write_json(folder / "models.json", results.by_model())


def write_pictures(
    results: Results, model: Model, accounts: dict[str, dict[str, Any]], plots: Path
) -> None:
    scored, rows = (results.test, "test sales") if results.test else (results.cv, "out of fold")
    prices, estimates = (
        scored.sales["price"].to_numpy(),
        scored.estimates[list(results.leaderboard["model"])],
    )
    save_png(
        errors.estimate_against_price(prices, estimates, rows),
        plots / "sales/estimate_against_price.png",
    )
    save_png(errors.residuals(prices, estimates, rows), plots / "sales/residuals.png")
    save_png(errors.side_by_side(results.leaderboard, results.metric), plots / "study/models.png")
    write_figures(
        plots / "models.csv",
        results.leaderboard[["model"]].assign(error=results.leaderboard[f"cv_{results.metric}"]),
    )
    if index := model.preparation.features.index:
        save_png(market_index(index), plots / "study/market_index.png")
    folds = fold_errors(results.metric, *results.cv.arrays(results.best))
    write_series(plots, "folds", range(1, len(folds) + 1), folds)
    for name, account in accounts.items():
        write_model_outputs(name, account, results.metric, plots)
