"""Whether cheap and dear homes, and the homes of different groups, are valued alike.

Prices and values both have errors. At one price the dearer group then looks overvalued, and at one
value it looks undervalued. The truth lies between, so a finding must hold either way.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from homeworth.evaluation.breakdown import SMALL_GROUPS
from homeworth.evaluation.standard import ALL, PRICE_TENTH, VALUE_BAND, limits, place
from homeworth.numerics.ratio_statistics import PRB_RANGE, are_extreme, worth_of
from homeworth.params.sections import Standard

# The chance of naming a group, among all that are looked at, when none is off.
FALSE_ALARMS = 0.025
MAX_NAMED = 3


@np.errstate(all="ignore")
def gaps_at_one_price(prices: np.ndarray, values: np.ndarray, codes: np.ndarray) -> pd.DataFrame:
    """By code: a group's ratios over the others' among homes of like worth, with an interval."""
    logs = np.log(values / prices)
    middle, *bounds = (
        _gaps(logs, np.log(control), codes)
        for control in (worth_of(prices, values), prices, values)
    )
    ends = pd.concat([middle, *bounds]).groupby(level=0)
    return np.exp(middle.assign(low=ends["low"].min(), high=ends["high"].max()))


def _gaps(logs: np.ndarray, control: np.ndarray, codes: np.ndarray) -> pd.DataFrame:
    """An analysis of covariance, with one slope within the groups and Welch's variances."""
    sales = pd.DataFrame({"y": logs, "x": control})
    within = sales - sales.groupby(codes).transform("mean")
    spread = (within["x"] ** 2).sum() or np.inf
    slope = (within["x"] * within["y"]).sum() / spread
    squares = (within["y"] - slope * within["x"]) ** 2
    own = sales.assign(n=1, squares=squares).groupby(codes).sum()
    rest = own.sum() - own
    apart = own.div(own["n"], axis=0) - rest.div(rest["n"], axis=0)
    variance = sum(each["squares"] / each["n"] / (each["n"] - 1) for each in (own, rest))
    variance += apart["x"] ** 2 * (squares * within["x"] ** 2).sum() / spread**2
    margin = stdtrit(np.minimum(own["n"], rest["n"]) - 1, 0.975) * np.sqrt(variance)
    gap = apart["y"] - slope * apart["x"]
    return pd.DataFrame({"value": gap, "low": gap - margin, "high": gap + margin})


def in_words(
    prices: np.ndarray,
    values: np.ndarray,
    study: pd.DataFrame,
    standard: Standard,
    label: Callable[[str], str] = str,
) -> list[str]:
    """Sentences on the tilt, on the groups, and on the level and the scatter."""
    whole = study[study["by"] == ALL].set_index("statistic")
    law = f", where the law asks {standard.level:.0%}" if standard.level != 1 else ""
    return [
        _on_the_tilt(prices, values, study),
        *_on_the_groups(study, standard, label),
        f"The typical home is assessed at {whole['value']['median_ratio']:.0%} of its price{law}, "
        f"and homes differ from that by {whole['value']['cod']:.0f}% on average.",
    ]


def _on_the_tilt(prices: np.ndarray, values: np.ndarray, study: pd.DataFrame) -> str:
    prb = study[(study["by"] == ALL) & (study["statistic"] == "prb")].iloc[0]
    bands = study[(study["by"] == VALUE_BAND) & (study["statistic"] == "relative_level")]
    levels = bands["value"].dropna().to_numpy() - 1
    if len(levels) < 2:
        return "There are too few sales to tell whether cheap and dear homes are assessed alike."
    kept = ~are_extreme(values / prices)
    logs = np.log(values / prices)[kept]
    signs = {np.sign(np.cov(logs, np.log(each[kept]))[0, 1]) for each in (prices, values)}
    # The ends of the range of prices must tell the same story as the whole slope.
    is_sure = prb["low"] * prb["high"] > 0 and (levels[-1] - levels[0]) * prb["value"] > 0.001
    cheap, dear = _off_by(levels[0]), _off_by(levels[-1])
    if is_sure and len(signs) == 1:
        return f"Cheap homes are assessed {cheap}, and dear ones {dear}."
    if is_sure and prb["fails"]:
        return (
            f"Cheap homes seem to be assessed {cheap}, and dear ones {dear}; but where ratios "
            "scatter this much, errors in single prices or values can look like that."
        )
    if is_sure and abs(prb["value"]) > PRB_RANGE[1]:
        return (
            f"It is not clear that cheap homes ({cheap}) and dear ones ({dear}) are assessed alike."
        )
    return "These sales show no clear gap between how cheap and dear homes are assessed."


def _on_the_groups(
    study: pd.DataFrame, standard: Standard, label: Callable[[str], str]
) -> list[str]:
    is_named = ~study["by"].isin([PRICE_TENTH, VALUE_BAND]) & (study["group"] != SMALL_GROUPS)
    lines = study[is_named & (study["statistic"] == "relative_level")].dropna(subset="value")
    if len(lines) < 2:
        return []
    least, most = limits(standard)["relative_level"]
    # Bonferroni's correction, by stretching each interval.
    stretch = ndtri(FALSE_ALARMS / len(lines) / 2) / ndtri(0.025)
    low, high = (
        lines["value"] + stretch * (lines[end] - lines["value"]) for end in ("low", "high")
    )
    # Off for certain, and beyond the limit by the standard's own test.
    off = lines[lines["fails"] & ((low > (1 + most) / 2) | (high < (1 + least) / 2))]
    off = off.sort_values("value", key=lambda each: -np.abs(np.log(each)))
    if off.empty:
        maybe = ", beyond what chance gives among so many" if lines["fails"].any() else ""
        return [f"No group is clearly over 5% from the whole{maybe}."]
    named = [f"{_off_by(each.value - 1)} {place(each, label)}" for each in off.itertuples()]
    more = f", and are off in {len(off) - MAX_NAMED} more groups" if named[MAX_NAMED:] else ""
    return [f"Homes are assessed {'; '.join(named[:MAX_NAMED])}{more}."]


def _off_by(share: float) -> str:
    if abs(share) < 0.005:
        return "like the rest"
    return f"{abs(share):.0%} too {'high' if share > 0 else 'low'}"
