"""Whether cheap and dear homes, and the homes of different groups, are valued alike.

Prices and values both have errors. At one price the dearer group then looks overvalued, and at one
value it looks undervalued. The truth lies between, so a finding must hold either way.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from homeworth.evaluation.chasing import find_spike
from homeworth.evaluation.standard import ALL, MAX_TRIMMED, PRICE_TENTH, VALUE_BAND, limits, place
from homeworth.numerics.ratio_statistics import PRB_RANGE, are_extreme, worth_of
from homeworth.params.sections import Standard

# The chance of naming a group, among all that are looked at, when none is off.
FALSE_ALARMS = 0.025
MAX_NAMED = 3


@np.errstate(all="ignore")
def gaps_at_one_price(prices: np.ndarray, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A group's ratios over the others' among homes of like worth, and its interval: (codes, 3)."""
    logs, controls = np.log(values / prices), (worth_of(prices, values), prices, values)
    gaps, margins = np.stack([_gaps(logs, np.log(each), codes) for each in controls], axis=1)
    return np.exp([gaps[0], (gaps - margins).min(axis=0), (gaps + margins).max(axis=0)]).T


def _gaps(logs: np.ndarray, control: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each gap and its margin, by an analysis of covariance with Welch's variances: (2, codes)."""

    def sums(values: np.ndarray | None) -> np.ndarray:
        """Within each group, and outside it."""
        own = np.bincount(codes, values)
        return np.array([own, own.sum() - own])

    counts = sums(None)
    x_means, y_means = sums(control) / counts, sums(logs) / counts
    x, y = control - x_means[0, codes], logs - y_means[0, codes]
    spread = x @ x or np.inf
    slope, apart = x @ y / spread, x_means[0] - x_means[1]
    squares = (y - slope * x) ** 2
    variance = (sums(squares) / counts / (counts - 1)).sum(axis=0)
    variance += apart**2 * (squares @ x**2) / spread**2
    margin = stdtrit(counts.min(axis=0) - 1, 0.975) * np.sqrt(variance)
    return np.array([y_means[0] - y_means[1] - slope * apart, margin])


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
    spike, n_trimmed = find_spike(prices, values), whole["trimmed"].iloc[0]
    chased = "The values seem to be set from these very prices, so they look better than they are."
    is_heavy = n_trimmed > MAX_TRIMMED * len(prices)
    trimmed = f"; or by {whole['untrimmed']['cod']:.0f}% with the {n_trimmed:,} extreme ones"
    return [
        *([chased] if spike and spike.is_chasing else []),
        _on_the_tilt(prices, values, study),
        *_on_the_groups(study, standard, label),
        f"The typical home is assessed at {whole['value']['median_ratio']:.0%} of its price{law}, "
        f"and homes differ from that by {whole['value']['cod']:.0f}% on average"
        f"{trimmed * bool(is_heavy)}.",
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
    is_named = ~study["by"].isin([PRICE_TENTH, VALUE_BAND])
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
    is_sure = (low > (1 + most) / 2) | (high < (1 + least) / 2)
    off = lines[lines["fails"] & is_sure if (lines["fails"] & is_sure).any() else lines["fails"]]
    off = off.sort_values("value", key=lambda each: -np.abs(np.log(each)))
    named = [f"{_off_by(each.value - 1)} {place(each, label)}" for each in off.itertuples()]
    if not named:
        return ["No group is clearly over 5% from the whole."]
    if not is_sure[off.index].any():
        return [f"Homes may be assessed {named[0]}, but chance could explain that among so many."]
    more = f", and are off in {len(off) - MAX_NAMED} more groups" if named[MAX_NAMED:] else ""
    return [f"Homes are assessed {'; '.join(named[:MAX_NAMED])}{more}."]


def _off_by(share: float) -> str:
    if abs(share) < 0.005:
        return "like the rest"
    return f"{abs(share):.0%} too {'high' if share > 0 else 'low'}"
