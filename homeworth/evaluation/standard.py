"""Judging a ratio study by the IAAO's Standard on Ratio Studies of April 2013."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from homeworth.evaluation.breakdown import SMALL_GROUPS
from homeworth.numerics.ratio_statistics import PRB_RANGE, PRD_RANGE
from homeworth.params.sections import Standard

ALL, PRICE_TENTH, VALUE_BAND = "all", "price tenth", "value band"
TITLES = {
    "median_ratio": "median ratio",
    "relative_level": "level beside the whole",
    "cod": "COD",
    "prd": "PRD",
    "prb": "PRB",
}
# The standard limits trimming to a tenth of the sales. A few of a small group are no pattern.
MAX_TRIMMED, MIN_TRIMMED = 0.1, 5
MAX_NAMED = 5


def limits(standard: Standard) -> dict[str, tuple[float, float]]:
    return {
        "median_ratio": (0.9 * standard.level, 1.1 * standard.level),
        "relative_level": (0.95, 1.05),
        "cod": (standard.cod[0], standard.cod[1]),
        "prd": PRD_RANGE,
        "prb": PRB_RANGE,
    }


def failing(study: pd.DataFrame, standard: Standard, is_blind: bool) -> pd.Series:
    """The lines whose whole interval is outside their range, which is how the standard tests.

    A low COD is a sign of sales chasing, unless the values are known to be blind to the sales.
    """
    ends = pd.DataFrame(limits(standard), ["least", "most"]).T.reindex(study["statistic"])
    least, most = ends.to_numpy().T
    is_low = (study["high"] < least) & ~(is_blind & (study["statistic"] == "cod"))
    # Grouping by price makes even fair values look high at the bottom and low at the top.
    return (is_low | (study["low"] > most)) & (study["by"] != PRICE_TENTH)


def failed_standards(
    study: pd.DataFrame, standard: Standard, label: Callable[[str], str] = str
) -> list[str]:
    """A sentence for each statistic that fails anywhere, and one for heavy trimming."""
    found = []
    for name, (least, most) in limits(standard).items():
        digits = 1 if name == "cod" else 3
        lines = study[study["fails"] & (study["statistic"] == name)]
        beyond = np.maximum(least - lines["value"], lines["value"] - most)
        lines = lines.iloc[np.lexsort((-beyond, lines["by"] != ALL))]
        if places := [
            f"{each.value:.{digits}f} {place(each, label)}" for each in lines.itertuples()
        ]:
            found.append(f"The {TITLES[name]} is outside {least:g} to {most:g}: {some(places)}.")
        # Those who sign will see this figure, and must not learn of it from others.
        whole = study[(study["by"] == ALL) & (study["statistic"] == name) & ~study["fails"]]
        for value in whole["value"]:
            if value > most or (value < least and name != "cod"):
                found.append(
                    f"The {TITLES[name]} is {value:.{digits}f} overall, outside {least:g} to "
                    f"{most:g}, though chance may explain that."
                )
    groups = study[study["statistic"] == "median_ratio"]
    groups = groups.assign(whole=groups["sales"] + groups["trimmed"])
    groups = groups.iloc[np.lexsort((-groups["trimmed"] / groups["whole"], groups["by"] != ALL))]
    is_heavy = groups["trimmed"] > np.maximum(MAX_TRIMMED * groups["whole"], MIN_TRIMMED - 1)
    if places := [
        f"{each.trimmed:,} of {each.whole:,} {place(each, label)}"
        for each in groups[is_heavy].itertuples()
    ]:
        found.append(f"Over a tenth of the ratios are extreme, so look them up: {some(places)}.")
    return found


def place(line: tuple, label: Callable[[str], str] = str) -> str:
    """Where a line of a table by `by` and `group` is."""
    by, group, band = (getattr(line, name, "") for name in ("by", "group", "band"))
    if by == ALL:
        return "overall"
    if band:
        return f"among homes {'priced' if by == PRICE_TENTH else 'worth'} {band}"
    if group == SMALL_GROUPS:
        return f"in the smaller groups of {label(by)}"
    return f"where {label(by)} is {group}"


def some(places: list[str]) -> str:
    rest = f"; and in {len(places) - MAX_NAMED} more" if len(places) > MAX_NAMED else ""
    return "; ".join(places[:MAX_NAMED]) + rest
