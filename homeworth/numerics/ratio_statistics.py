"""The assessor's statistics of estimate over price, as in the IAAO's standard on ratio studies."""

import numpy as np
import pandas as pd

IAAO_RANGES = {
    "median_ratio": (0.90, 1.10),
    "cod": (5.0, 15.0),
    "prd": (0.98, 1.03),
    "prb": (-0.05, 0.05),
}
# Ratios this many interquartile ranges beyond the quartiles are the standard's extreme outliers.
TRIM_IQRS = 3
# Enough for the ends of a 95% interval to two digits, and quick for hundreds of groups.
RESAMPLES = 200
LARGEST_RESAMPLE = 2_000
# A group with fewer sales has no stable figures, and would come close to showing single ones.
MIN_GROUP_SALES = 10


def ratio_statistics(prices: np.ndarray, estimates: np.ndarray) -> dict[str, np.ndarray]:
    """The statistics of the ratio r = estimate / price, with median m, along the last axis.

    COD = 100 · mean |r / m − 1|.  PRD = mean r / (Σ estimate / Σ price).  PRB is the slope of
    r / m − 1 on log₂((estimate / m + price) / 2).  MKI is the Gini coefficient of the estimates
    over that of the prices, both in order of price.  FSD is the standard deviation of r.
    """
    ratios = estimates / prices
    median = np.median(ratios, axis=-1, keepdims=True)
    relative = ratios / median - 1
    # The rounding keeps a miss of exactly 10% inside, which 1.1 - 1 would not.
    misses = np.abs(ratios - 1).round(12)
    order = np.argsort(prices, axis=-1, kind="stable")
    with np.errstate(all="ignore"):
        value = np.log2((estimates / median + prices) / 2)
        value -= value.mean(axis=-1, keepdims=True)
        return {
            "median_ratio": median[..., 0],
            "cod": 100 * np.abs(relative).mean(axis=-1),
            "prd": ratios.mean(axis=-1) / (estimates.sum(axis=-1) / prices.sum(axis=-1)),
            "prb": (value * relative).sum(axis=-1) / (value**2).sum(axis=-1),
            "mki": _gini(estimates, order) / _gini(prices, order),
            "ppe10": (misses <= 0.1).mean(axis=-1),
            "ppe20": (misses <= 0.2).mean(axis=-1),
            "fsd": ratios.std(axis=-1, ddof=1),
        }


def with_intervals(prices: np.ndarray, estimates: np.ndarray, seed: int) -> pd.DataFrame:
    """Each statistic with its 95% percentile interval, by the m-out-of-n bootstrap."""
    size = min(len(prices), LARGEST_RESAMPLE)
    draws = np.random.default_rng(seed).integers(len(prices), size=(RESAMPLES, size))
    resampled, lines = ratio_statistics(prices[draws], estimates[draws]), []
    for name, value in ratio_statistics(prices, estimates).items():
        finite = resampled[name][np.isfinite(resampled[name])]
        ends = np.quantile(finite, [0.025, 0.975]) if len(finite) else np.full(2, np.nan)
        # Smaller resamples scatter more, by the root of the ratio of the sizes.
        low, high = value + (ends - value) * np.sqrt(size / len(prices))
        lines.append({"statistic": name, "value": float(value), "low": low, "high": high})
    return pd.DataFrame(lines).replace([np.inf, -np.inf], np.nan)


def are_extreme(ratios: np.ndarray) -> np.ndarray:
    """Tukey's outer fences on the log ratio: three interquartile ranges beyond the quartiles."""
    logs = np.log(np.maximum(ratios, 1e-9))
    first, third = np.quantile(logs, [0.25, 0.75])
    reach = TRIM_IQRS * (third - first)
    # Where most ratios are equal, the fences would shut out every other.
    return ((logs < first - reach) | (logs > third + reach)) & (reach > 1e-9)


def study_by_group(
    prices: np.ndarray, estimates: np.ndarray, groupings: dict[str, pd.Categorical], seed: int
) -> pd.DataFrame:
    """A line for each statistic of each group. The sales are trimmed once, as a whole."""
    kept = ~are_extreme(estimates / prices)
    sets = [("all", "all", np.ones(len(prices), dtype=bool))]
    for by, groups in groupings.items():
        members = ((str(name), groups.codes == code) for code, name in enumerate(groups.categories))
        sets += [
            (by, name, rows)
            for name, rows in members
            if rows.sum() >= MIN_GROUP_SALES and (rows & kept).sum() > 1
        ]
    tables = []
    for by, name, rows in sets:
        table = with_intervals(prices[rows & kept], estimates[rows & kept], seed)
        untrimmed = pd.Series(ratio_statistics(prices[rows], estimates[rows]), dtype=float)
        table["untrimmed"] = table["statistic"].map(untrimmed.replace([np.inf, -np.inf], np.nan))
        tables.append(
            table.assign(by=by, group=name, sales=(rows & kept).sum(), trimmed=(rows & ~kept).sum())
        )
    columns = ["by", "group", "sales", "statistic", "value", "low", "high", "trimmed", "untrimmed"]
    return pd.concat(tables, ignore_index=True)[columns]


def _gini(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    count = values.shape[-1]
    ranks = 2 * np.arange(1, count + 1) - count - 1
    return (np.take_along_axis(values, order, -1) * ranks).sum(axis=-1) / (
        count * values.sum(axis=-1)
    )
