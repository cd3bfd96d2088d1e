"""Every model's figures side by side, with intervals."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from homeworth.numerics.differences import SHARED_TRAINING
from homeworth.numerics.metrics import all_metrics, fold_errors, influences, margin
from homeworth.params.sections import BLEND, Metric


@dataclass(frozen=True)
class Scored:
    """Sales, with a column of estimates for each model."""

    price: np.ndarray
    fold: np.ndarray
    group: np.ndarray
    estimates: pd.DataFrame

    @classmethod
    def of(cls, meta: pd.DataFrame, estimates: pd.DataFrame) -> Self:
        price, fold, group = (meta[name].to_numpy() for name in ("price", "fold", "group"))
        return cls(price, fold, group, estimates)

    def fold_errors(self, model: str, metric: Metric) -> np.ndarray:
        return fold_errors(metric, self.price, self.estimates[model].to_numpy(), self.fold)

    def figures(self, model: str, metric: Metric, best: str, shared: float = 1) -> dict[str, float]:
        """With a 95% interval for the chosen metric, and a paired one for its gap to the best.

        `shared` widens the latter for folds, as `homeworth compare` does.
        """
        own, winners = (self.estimates[name].to_numpy() for name in (model, best))
        figures = all_metrics(self.price, own, self.fold)
        influence = influences(metric, self.price, own, self.fold)
        paired = influence - influences(metric, self.price, winners, self.fold)
        gap = figures[metric] - self.fold_errors(best, metric).mean() if model != best else 0.0
        width, gap_width = margin(influence, self.group), shared * margin(paired, self.group)
        return figures | {
            "low": max(figures[metric] - width, 0),
            "high": figures[metric] + width,
            "gap": gap,
            "gap_low": gap - gap_width,
            "gap_high": gap + gap_width,
            "not_positive": int((own <= 0).sum()),
        }


def leaderboard(
    metric: Metric, best: str, weights: dict[str, float], cv: Scored, test: Scored | None = None
) -> pd.DataFrame:
    """A row for each model: the winner first, and the rest by their cross-validated error."""
    lines = []
    for model in cv.estimates:
        on_folds = cv.figures(model, metric, best, SHARED_TRAINING)
        on_test = test.figures(model, metric, best) if test else dict.fromkeys(on_folds, np.nan)
        folds = enumerate(cv.fold_errors(model, metric), start=1)
        lines.append(
            {
                "model": model,
                **{f"cv_{name}": value for name, value in on_folds.items()},
                **{f"test_{name}": value for name, value in on_test.items()},
                **{f"fold_{number}": value for number, value in folds},
                "weight": np.nan if model == BLEND else weights.get(model, 0.0),
            }
        )
    lines.sort(key=lambda line: (line["model"] != best, line[f"cv_{metric}"]))
    return pd.DataFrame(lines)
