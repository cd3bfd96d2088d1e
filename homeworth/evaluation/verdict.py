"""What failed in a study. The report opens with it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import bdtr

from homeworth.evaluation.breakdown import SMALL_GROUPS
from homeworth.evaluation.standard import place, some
from homeworth.numerics.regression import SURE

# A model earns its keep if it removes this share of the simple rule's error.
MIN_GAIN = 0.05
# Ranges have failed if they hold this much less than they say, and chance does not explain it.
MAX_SHORTFALL = 0.03
# In logs: a group is weak if its typical miss is about a fifth above the whole's.
MIN_EXCESS = 0.18
# The standard error of the log of a median miss, times the root of the number of sales.
MEDIAN_MISS_ERROR = 1.2


def typical_miss(sales: pd.DataFrame, column: str) -> float:
    return float(np.median(np.abs(sales[column] / sales["price"] - 1)))


def failures(
    sales: pd.DataFrame,
    rule: str,
    level: float,
    coverage: pd.DataFrame,
    areas: list[str],
    label: Callable[[str], str],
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
        places = [f"{line.coverage:.0%} {place(line, label)}" for line in short.itertuples()]
        found.append(f"The {level:.0%} ranges did not hold: they covered {some(places)}.")
    return found


def weakest(coverage: pd.DataFrame, label: Callable[[str], str]) -> str | None:
    """The groups whose typical miss is clearly above the whole's, each from another breakdown."""
    excess = np.log(coverage["mdape"].clip(lower=1e-9) / max(coverage["mdape"][0], 1e-9))
    chance = SURE * MEDIAN_MISS_ERROR / np.sqrt(coverage["sales"])
    weak = coverage[(excess > np.maximum(MIN_EXCESS, chance)) & (coverage["group"] != SMALL_GROUPS)]
    weak = weak.sort_values("mdape", ascending=False).drop_duplicates("by").head(2)
    places = [f"{each.mdape:.1%} {place(each, label)}" for each in weak.itertuples()]
    return f"Where it is weakest, it is off by {', and by '.join(places)}." if places else None
