"""Judge a roll and the values in force on the same later sales, with no adjustment for time."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.numerics.ratio_statistics import TRIM_IQRS, ratio_statistics


def judged(prices: pd.Series, values: pd.Series) -> dict[str, float]:
    """Trimmed on the plain ratios, as offices do, so that the figures compare with theirs."""
    ratios = values / prices
    first, third = ratios.quantile([0.25, 0.75])
    kept = ratios.between(first - TRIM_IQRS * (third - first), third + TRIM_IQRS * (third - first))
    found = ratio_statistics(prices[kept].to_numpy(), values[kept].to_numpy())
    names = ("median_ratio", "cod", "prd", "prb")
    return {"sales": kept.sum()} | {name: float(np.round(found[name], 3)) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roll", type=Path)
    parser.add_argument("files", type=Path, nargs="+", help="the sales, then any files of parcels")
    parser.add_argument("--id", required=True)
    parser.add_argument("--target", required=True)
    parser.add_argument("--where", required=True, help="a pandas query that picks the sales")
    arguments = parser.parse_args()
    sales, *others = (
        pd.read_csv(path, dtype={arguments.id: str}, low_memory=False)
        for path in (*arguments.files, arguments.roll)
    )
    for other in others:
        sales = sales.merge(
            other.drop_duplicates(arguments.id), on=arguments.id, suffixes=("", "_")
        )
    sales = sales.query(arguments.where).dropna(subset=["value", "prior"])
    prices = sales[arguments.target]
    print(pd.DataFrame({name: judged(prices, sales[name]) for name in ("value", "prior")}).T)


if __name__ == "__main__":
    main()
