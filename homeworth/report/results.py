"""Every model's figures: the leaderboard, and the metrics that DVC compares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from homeworth.params.sections import Metric
from homeworth.scoring.metrics import all_metrics, fold_errors, influences, margin

SUMMARY_METRICS = ("rmse", "mae", "rmsle", "r2", "mdape")


@dataclass(frozen=True)
class Scored:
    """Sales (price, fold and unit), with a column of estimates for each model."""

    sales: pd.DataFrame
    estimates: pd.DataFrame

    def arrays(self, model: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            self.sales["price"].to_numpy(),
            self.estimates[model].to_numpy(),
            self.sales["fold"].to_numpy(),
        )

    def figures(self, model: str, metric: Metric, best: str) -> dict[str, float]:
        """With a 95% interval for the chosen metric, and a paired one for its gap to the best."""
        figures, unit = all_metrics(*self.arrays(model)), self.sales["unit"].to_numpy()
        own, winners = (influences(metric, *self.arrays(name)) for name in (model, best))
        gap = figures[metric] - fold_errors(metric, *self.arrays(best)).mean()
        width, gap_width = margin(own, unit), margin(own - winners, unit)
        return figures | {
            "low": max(figures[metric] - width, 0),
            "high": figures[metric] + width,
            "gap": gap if model != best else 0.0,
            "gap_low": gap - gap_width if model != best else 0.0,
            "gap_high": gap + gap_width if model != best else 0.0,
            "not_positive": int((self.estimates[model] <= 0).sum()),
        }


@dataclass(frozen=True)
class Results:
    metric: Metric
    best: str
    cv: Scored
    test: Scored | None
    seconds: dict[str, float]
    weights: dict[str, float]

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        lines = []
        for model in self.cv.estimates:
            cv = self.cv.figures(model, self.metric, self.best)
            test = (
                self.test.figures(model, self.metric, self.best)
                if self.test
                else dict.fromkeys(cv, np.nan)
            )
            folds = fold_errors(self.metric, *self.cv.arrays(model))
            lines.append(
                {
                    "model": model,
                    **{f"cv_{name}": value for name, value in cv.items()},
                    **{f"test_{name}": value for name, value in test.items()},
                    **{f"fold_{number}": value for number, value in enumerate(folds, start=1)},
                    "weight": self.weights.get(model, 0.0 if model in self.seconds else np.nan),
                    "seconds": round(
                        self.seconds.get(model, sum(self.seconds[name] for name in self.weights)), 2
                    ),
                }
            )
        lines.sort(key=lambda line: (line["model"] != self.best, line[f"cv_{self.metric}"]))
        return pd.DataFrame(lines)

    def summary(self, coverage: float) -> dict[str, Any]:
        winner = self.leaderboard.iloc[0]
        summary = {
            part: {name: _rounded(winner[f"{part}_{name}"]) for name in SUMMARY_METRICS}
            for part in self._parts
        }
        if self.test:
            summary["test"]["coverage"] = _rounded(coverage)
        return {"best": self.best, **summary}

    def by_model(self) -> dict[str, Any]:
        lines = self.leaderboard.set_index("model")
        return {
            model: {
                part: _rounded(lines.loc[model, f"{part}_{self.metric}"]) for part in self._parts
            }
            for model in self.cv.estimates
        }

    @property
    def _parts(self) -> list[str]:
        return ["cv", "test"] if self.test else ["cv"]


def leaderboard_text(board: pd.DataFrame, metric: str) -> str:
    parts = [part for part in ("cv", "test") if board[f"{part}_{metric}"].notna().any()]
    columns = {f"{part} {metric}": board[f"{part}_{metric}"].map(figure_text) for part in parts}
    columns[f"{parts[-1]} r2"] = board[f"{parts[-1]}_r2"].map("{:.3f}".format)
    columns[f"{parts[-1]} mdape"] = board[f"{parts[-1]}_mdape"].map("{:.1%}".format)
    columns["seconds"] = board["seconds"].map("{:.1f}".format)
    table = pd.DataFrame(columns).set_axis(list(board["model"])).to_string(col_space=11)
    return f"\n{table}\n\nBest by cross-validation: {board['model'][0]}."


def figure_text(value: float) -> str:
    if pd.isna(value):
        return "n/a"
    if 0 < abs(value) < 1:
        return f"{value:.4f}"
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{value:.4g}"


def _rounded(value: float) -> float | None:
    return float(f"{value:.7g}") if np.isfinite(value) else None
