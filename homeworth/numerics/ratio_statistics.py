"""The assessor's statistics of estimate over price, as in the IAAO's standard on ratio studies."""

import numpy as np

# Ratios this many interquartile ranges beyond the quartiles are the standard's extreme outliers.
TRIM_IQRS = 3
PRD_RANGE, PRB_RANGE = (0.98, 1.03), (-0.05, 0.05)
# The jackknife leaves out each of so many parts of a sample of so many sales.
PARTS, LARGEST_SAMPLE = 100, 3_000
# A group with fewer sales has no stable figures, and would come close to showing single ones.
MIN_GROUP_SALES = 10
# These are positive and skewed, so their intervals are made for their logs.
_SCALES = ("cod", "prd", "fsd")
# Trimming's fences are estimates too. With heavy tails, that adds this much to a scatter's error.
_FOR_THE_FENCES = {"cod": 1.2, "fsd": 1.2}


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


def with_intervals(prices: np.ndarray, estimates: np.ndarray) -> dict[str, np.ndarray]:
    """Each statistic's value, and the low and the high end of its 95% interval.

    The median's ends are order statistics, and a share's are Clopper and Pearson's: both are exact.
    The others come from the jackknife.
    """
    from scipy.special import bdtr, betaincinv

    values = {name: float(each) for name, each in ratio_statistics(prices, estimates).items()}
    ends, count = _jackknife(prices, estimates, values), len(prices)
    rank = max(int((bdtr(np.arange(count // 2), count, 0.5) <= 0.025).sum()), 1)
    ends["median_ratio"] = tuple(np.sort(estimates / prices)[[rank - 1, -rank]])
    for name in ("ppe10", "ppe20"):
        hits = round(values[name] * count)
        ends[name] = (
            betaincinv(hits, count - hits + 1, 0.025) if hits else 0,
            betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1,
        )
    return {name: np.array([value, *ends[name]]) for name, value in values.items()}


@np.errstate(all="ignore")
def _jackknife(
    prices: np.ndarray, estimates: np.ndarray, values: dict[str, float]
) -> dict[str, tuple[float, float]]:
    """With Student's t, whose degrees of freedom fall when a few sales make most of the variance.

    That is Satterthwaite's rule. A bootstrap's percentiles are too narrow in groups of 30.
    """
    from scipy.special import stdtrit

    parts = min(len(prices), PARTS)
    if parts < 3:
        return dict.fromkeys(values, (np.nan, np.nan))
    size = min(len(prices), LARGEST_SAMPLE) // parts * parts
    sample = np.random.default_rng(0).permutation(len(prices))[:size]
    is_kept = np.arange(size) % parts != np.arange(parts)[:, None]
    rest = np.broadcast_to(sample, is_kept.shape)[is_kept].reshape(parts, -1)
    ends = {}
    for name, replicates in ratio_statistics(prices[rest], estimates[rest]).items():
        forth, back = (np.log, np.exp) if name in _SCALES else (np.asarray, np.asarray)
        squares = (forth(replicates) - forth(replicates).mean()) ** 2
        error = np.sqrt((parts - 1) * squares.mean() * size / len(prices))
        freedom = np.clip(2 * parts * squares.mean() ** 2 / squares.var(), 2, parts - 1)
        margin = (
            stdtrit(np.nan_to_num(freedom, nan=2), 0.975) * error * _FOR_THE_FENCES.get(name, 1)
        )
        middle = forth(values[name])
        margin = np.nan_to_num(margin) if values[name] == 0 else margin
        ends[name] = float(back(middle - margin)), float(back(middle + margin))
    return ends


def are_extreme(ratios: np.ndarray) -> np.ndarray:
    """Tukey's outer fences on the log ratio: three interquartile ranges beyond the quartiles."""
    logs = np.log(np.maximum(ratios, 1e-9))
    first, third = np.quantile(logs, [0.25, 0.75])
    reach = TRIM_IQRS * (third - first)
    # Where most ratios are equal, the fences would shut out every other.
    return ((logs < first - reach) | (logs > third + reach)) & (reach > 1e-9)


def worth_of(prices: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Half the price and half the levelled estimate. By either alone, fair values look tilted."""
    return (prices + estimates / np.median(estimates / prices)) / 2


def _gini(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    count = values.shape[-1]
    ranks = 2 * np.arange(1, count + 1) - count - 1
    return (np.take_along_axis(values, order, -1) * ranks).sum(axis=-1) / (
        count * values.sum(axis=-1)
    )
