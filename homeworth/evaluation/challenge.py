"""A champion and a challenger, judged on the sales that neither has seen."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from homeworth.checks.account import reason_text
from homeworth.errors import HomeworthError
from homeworth.evaluation.comparison import MIN_SALES
from homeworth.numerics.differences import Difference
from homeworth.params.sections import Metric
from homeworth.planning.planner import find_market_sales
from homeworth.pricing.about import Measured
from homeworth.pricing.model import Model
from homeworth.sales.identity import NO_HOME
from homeworth.sales.rows import Rows
from homeworth.sales.sources import Sources
from homeworth.tables.figures import figure_text
from homeworth.tables.table import Table

# Owners and underwriters notice a move of this share.
LARGE_MOVE = 0.1


@dataclass(frozen=True)
class Challenge:
    models: tuple[str, str]
    metric: Metric
    difference: Difference
    measured: tuple[Measured, Measured]
    # The challenger's values over the champion's, less one.
    moves: np.ndarray
    left_out: dict[str, int]

    @classmethod
    def of(cls, champion: Model, challenger: Model, table: Table) -> Self:
        """The metric and the user's filters on sales are the champion's."""
        target = table.find(champion.sales.columns.target, "The models' target")
        keep = (champion.about.params or {}).get("data", {}).get("keep", [])
        sales = find_market_sales(Sources(table), target, [], keep)
        models = champion, challenger
        homes = [each.read(table)[0].take(sales.rows) for each in models]
        rows = [model.rows_of(each.homes, None) for model, each in zip(models, homes, strict=True)]
        is_seen = _are_seen(champion, rows[0], sales.prices)
        is_seen |= _are_seen(challenger, rows[1], sales.prices)
        left_out = {reason_text(reason): count for reason, count in sales.left_out.items()}
        left_out["seen by a model"] = int(is_seen.sum())
        if (~is_seen).sum() < MIN_SALES:
            raise HomeworthError(
                f"{table.title} has {(~is_seen).sum()} market sales that neither model has seen, "
                f"and {is_seen.sum():,} that one has. {MIN_SALES} are needed, so give sales that "
                "came after both were trained."
            )
        prices, group = sales.prices[~is_seen], sales.group[~is_seen]
        first, second = (
            model.value(each.take(~is_seen)) for model, each in zip(models, homes, strict=True)
        )
        estimates = first["estimate"].to_numpy(), second["estimate"].to_numpy()
        metric = champion.about.metric
        return cls(
            models=(champion.id, challenger.id),
            metric=metric,
            difference=Difference.of(metric, prices, estimates, 0 * group, group, widening=1),
            measured=(Measured.of(prices, first, True), Measured.of(prices, second, True)),
            moves=estimates[1] / estimates[0] - 1,
            left_out={reason: count for reason, count in left_out.items() if count},
        )

    @property
    def verdict(self) -> str:
        if not self.difference.is_real:
            return "unclear"
        return "better" if self.difference.difference < 0 else "worse"

    def as_json(self) -> dict[str, Any]:
        return {
            "models": self.models,
            "metric": self.metric,
            **asdict(self.difference),
            "verdict": self.verdict,
            "mdape": [each.miss for each in self.measured],
            "coverage": [each.coverage for each in self.measured],
            "moves": {
                "median": float(np.median(self.moves)),
                "typical": float(np.median(np.abs(self.moves))),
                "share_large": float((np.abs(self.moves) > LARGE_MOVE).mean()),
            },
            "left_out": self.left_out,
        }

    def lines(self) -> list[str]:
        gap, moves = self.difference, self.as_json()["moves"]
        table = {
            self.metric.upper(): [figure_text(gap.first), figure_text(gap.second)],
            "typical miss": [f"{each.miss:.1%}" for each in self.measured],
            "inside the range": [f"{each.coverage:.1%}" for each in self.measured],
        }
        change, low, high = np.array([gap.difference, gap.low, gap.high]) / (gap.first or 1)
        listed = "; ".join(f"{reason} ({count:,})" for reason, count in self.left_out.items())
        advice = {
            "better": "B is really better, and can take A's place.",
            "worse": "B is really worse. Keep A.",
            "unclear": "These sales do not show that B is better or worse.",
        }
        return [
            "A is {}, and B is {}.".format(*self.models),
            f"{gap.sales:,} sales judge them." + f" Left out: {listed}." * bool(listed),
            f"\n{pd.DataFrame(table, ['A', 'B']).T.to_string(col_space=10)}\n",
            f"With B, a typical value would move by {moves['typical']:.1%}, and the median by "
            f"{moves['median']:+.1%}; {moves['share_large']:.1%} would move by over "
            f"{LARGE_MOVE:.0%}.",
            f"The error changes by {change:+.1%}, with a 95% interval of {low:+.1%} to "
            f"{high:+.1%}.",
            advice[self.verdict],
        ]


def _are_seen(model: Model, rows: Rows, prices: np.ndarray) -> np.ndarray:
    """A known sale of the same home on that day or at that price, or of any home at both."""
    known = model.sales
    theirs = {
        "home": known.home_numbers,
        "day": np.nan_to_num(np.floor(known.days)),
        "price": known.prices,
    }
    ours = {"home": rows.meta.home, "day": np.nan_to_num(np.floor(rows.meta.day)), "price": prices}

    def agree(*names: str) -> np.ndarray:
        first, second = (
            pd.MultiIndex.from_arrays([each[n] for n in names]) for each in (ours, theirs)
        )
        return first.isin(second)

    is_known, is_dated = rows.meta.home != NO_HOME, np.isfinite(rows.meta.day)
    same_home = agree("home", "price") | (agree("home", "day") & is_dated)
    return (same_home & is_known) | (agree("day", "price") & is_dated)
