"""What failed in a study. The report opens with it."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from homeworth.evaluation.breakdown import SMALL_GROUPS
from homeworth.numerics.ratio_statistics import IAAO_RANGES

# A model earns its keep if it removes this share of the simple rule's error.
MIN_GAIN = 0.05
# Ranges have failed if they hold this much less than they say, and chance does not explain it.
MAX_SHORTFALL = 0.03
MAX_NAMED = 5
TITLES = {"median_ratio": "median ratio", "cod": "COD", "prd": "PRD", "prb": "PRB"}


def typical_miss(sales: pd.DataFrame, column: str) -> float:
    return float(np.median(np.abs(sales[column] / sales["price"] - 1)))


def failures(
    sales: pd.DataFrame,
    rule: str,
    level: float,
    coverage: pd.DataFrame,
    areas: list[str],
) -> list[str]:
    """`areas` names the breakdowns that are by place, or by a column of the user's."""
    found = []
    ours, simple = typical_miss(sales, "estimate"), typical_miss(sales, "baseline")
    if ours >= (1 - MIN_GAIN) * simple:
        found.append(
            f"The model does no better than {rule}: it is typically off by {ours:.1%}, "
            f"and that by {simple:.1%}."
        )

    coverage = coverage[coverage["by"].isin(["all", *areas])]
    # A binomial test, with Bonferroni's correction for the many groups that are looked at.
    covered = (coverage["coverage"] * coverage["sales"]).round()
    n_tests = np.where(coverage["by"] == "all", 1, len(coverage))
    is_real = bdtr(covered, coverage["sales"], level) * n_tests < 0.01
    short = coverage[is_real & (level - coverage["coverage"] > MAX_SHORTFALL)]
    if len(short):
        places = [
            f"{line.coverage:.0%} {_place(line.by, line.group)}" for line in short.itertuples()
        ]
        found.append(f"The {level:.0%} ranges did not hold: they covered {_some(places)}.")
    return found


def outside_the_standard(study: pd.DataFrame) -> list[str]:
    """A sentence for each statistic whose whole interval is outside its range, in any group."""
    study, found = study[study["group"] != SMALL_GROUPS], []
    for name, (least, most) in IAAO_RANGES.items():
        lines = study[study["statistic"] == name]
        # A low COD is no failing of a model that is judged on sales which it never saw.
        outside = lines[(lines["low"] > most) | ((lines["high"] < least) & (name != "cod"))]
        if len(outside):
            places = [
                f"{line.value:.3g} {_place(line.by, line.group)}" for line in outside.itertuples()
            ]
            found.append(
                f"The {TITLES[name]} is outside the IAAO's {least:g} to {most:g}: {_some(places)}."
            )
    return found


def _place(by: str, group: str) -> str:
    return "overall" if by == "all" else f"in {by} {group}"


def _some(places: list[str]) -> str:
    rest = f"; and in {len(places) - MAX_NAMED} more" if len(places) > MAX_NAMED else ""
    return "; ".join(places[:MAX_NAMED]) + rest
