"""On made-up assessments: how often a ratio study's opening is right, and its intervals hold."""

import argparse

import numpy as np
import pandas as pd

from homeworth.evaluation.fairness import in_words
from homeworth.evaluation.ratio_study import study_by_group
from homeworth.numerics.ratio_statistics import are_extreme, ratio_statistics, with_intervals
from homeworth.params.sections import Standard

FAULTS = ("none", "regressive", "progressive", "district")
WARDS = 6


def opening_is_right(fault: str, seed: int) -> bool:
    """Prices and values both scatter about the homes' worth, by shares that vary with the seed."""
    random = np.random.default_rng(seed)
    count = int(random.integers(300, 1_500))
    ward = random.integers(WARDS, size=count)
    worth = random.normal(0, 0.45, count)
    tilt = {"regressive": -0.2, "progressive": 0.2}.get(fault, 0)
    off = random.choice([-0.3, 0.2, 0.5]) * (ward == 0) * (fault == "district")
    noise = random.uniform(0.04, 0.1, (2, 1)) * random.standard_t(5, (2, count))
    prices, values = 2e5 * np.exp(noise + [worth, (1 + tilt) * worth + off])
    groups = {"ward": pd.Categorical(ward.astype(str))}
    study = study_by_group(prices, values, groups, Standard())
    *alarms, on_tilt, on_groups, _ = in_words(prices, values, study, Standard())
    if alarms:
        return False
    said = "none"
    if on_tilt.startswith("Cheap homes"):
        said = "regressive" if "high, and dear" in on_tilt else "progressive"
    named = on_groups.count("where ward is") if on_groups.startswith("Homes are") else 0
    if fault == "district":
        # One ward's error also tilts the whole, if its homes are dearer by that error.
        return on_groups.partition(";")[0].endswith(("is 0", "is 0.")) and named > 0
    return said == fault and not named


def interval_coverage(count: int, tries: int) -> pd.Series:
    """By statistic, the share of 95% intervals that hold the whole population's figure."""
    random = np.random.default_rng(0)

    def trimmed_sample(size: int) -> tuple[np.ndarray, np.ndarray]:
        worth = random.normal(12, 0.45, size)
        prices, values = np.exp(worth + 0.07 * random.standard_t(5, (2, size)))
        kept = ~are_extreme(values / prices)
        return prices[kept], values[kept]

    truth = pd.Series(ratio_statistics(*trimmed_sample(300_000)), dtype=float)
    found = (pd.DataFrame(with_intervals(*trimmed_sample(count))) for _ in range(tries))
    return pd.DataFrame(truth.between(each.loc[1], each.loc[2]) for each in found).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=200)
    tries = parser.parse_args().tries
    for fault in FAULTS:
        share = np.mean([opening_is_right(fault, seed) for seed in range(tries)])
        print(f"{fault}: the opening is right in {share:.1%}")
    print(pd.DataFrame({count: interval_coverage(count, 10 * tries) for count in (10, 30, 100)}))


if __name__ == "__main__":
    main()
