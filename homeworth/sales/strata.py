"""The bands that a stratified split keeps in proportion."""

from itertools import pairwise

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError

# Rarer categories are pooled, so that a stratum never names a single sale.
FEWEST_IN_CATEGORY = 5


def cut_strata(values: np.ndarray | pd.Categorical, bins: int | list[float]) -> pd.Categorical:
    if isinstance(values, pd.Categorical):
        counts = values.value_counts()
        common = values.set_categories(sorted(counts.index[counts >= FEWEST_IN_CATEGORY]))
        codes, names = common.codes, list(common.categories)
    else:
        known = np.isfinite(values)
        if isinstance(bins, int):
            shares = np.arange(1, bins) / bins
            bins = list(np.unique(np.quantile(values[known], shares))) if known.any() else []
        elif any(lower >= upper for lower, upper in pairwise(bins)):
            raise HomeworthError(f"split.bins must rise from each edge to the next; got {bins}.")
        codes = np.where(known, np.searchsorted(bins, values), -1)
        are_years = all(1_700 < edge < 2_100 for edge in bins)
        edges = [f"{edge:.10g}" if are_years else f"{edge:,.10g}" for edge in bins]
        between = [f"{lower} to {upper}" for lower, upper in pairwise(edges)]
        names = [f"up to {edges[0]}", *between, f"over {edges[-1]}"] if edges else ["all"]
    all_names = np.array([*names, "(other)"], dtype=object)
    strata = pd.Categorical(all_names[codes], categories=list(dict.fromkeys(all_names)))
    return strata.remove_unused_categories()


def stratum_shares(strata: pd.Series, is_test: pd.Series) -> pd.DataFrame:
    sets = {"whole": strata, "train": strata[~is_test], "test": strata[is_test]}
    shares = {
        name: rows.value_counts(normalize=True, sort=False)
        for name, rows in sets.items()
        if len(rows)
    }
    return pd.DataFrame(shares).rename_axis("stratum").reset_index()
