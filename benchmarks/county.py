"""A made-up county, in the files that an assessor has. As a command, it writes them."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.market import AREA_ELASTICITY, BASE_PRICE

AS_OF, FIRST_DAY, YEARS = "2025-01-01", pd.Timestamp("2020-01-01"), 5
YEARLY_GROWTH, WATERFRONT_EFFECT = 0.05, 0.6
# Each use's share of the parcels. The last two never sell.
USES = {"Detached": 0.7, "Townhouse": 0.28, "Vacant land": 0.015, "Chapel": 0.005}


@dataclass(frozen=True)
class County:
    sales: pd.DataFrame
    # A row for each building; one parcel in fifty has a second, smaller one.
    parcels: pd.DataFrame
    # The values in force: a tenth too low, and too even.
    values: pd.DataFrame
    # The sales of the half year after AS_OF.
    later_sales: pd.DataFrame
    # Each parcel's `worth` and `land` on AS_OF.
    truth: pd.DataFrame

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in vars(self).items():
            table.to_csv(folder / f"{name}.csv", index=False)


def made_up_county(
    n_parcels: int, n_sales: int, seed: int = 0, n_lot_sales: int = 0, upkeep: float = 0.0
) -> County:
    """`upkeep` is the deviation of a trait that the office has seen, and that no column holds."""
    random, other = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    # Pair by pair, so that a parcel has the same place and number in a county of any size.
    north, east = random.random((n_parcels, 2)).T
    district = (3 * north).astype(int) * 2 + (2 * east).astype(int)
    use = random.choice(list(USES), n_parcels, p=list(USES.values()))
    area = np.exp(random.normal(np.log(1_600), 0.35, n_parcels)).round()
    lot = (area * np.exp(random.normal(1.3, 0.4, n_parcels))).round()
    built, is_on_water = random.integers(1930, 2024, n_parcels), east < 0.03
    use[other.permutation(n_parcels)[: 2 * n_lot_sales]] = "Vacant land"
    place = WATERFRONT_EFFECT * is_on_water + 0.3 * np.sin(5 * north + 5) * np.cos(5 * east)
    ground = np.log(0.25 * BASE_PRICE) + 0.35 * np.log(lot / 6_000) + 1.6 * place
    worth = (
        np.log(BASE_PRICE)
        + AREA_ELASTICITY * np.log(area / 1_600)
        + 0.1 * np.log(lot / 6_000)
        + 0.002 * (built - 1980)
        - 0.15 * (use == "Townhouse")
        + place
        + other.normal(0, upkeep, n_parcels)
    )
    ids = pd.Series(map("{:02d}-{:07d}".format, district + 1, 3 * np.arange(n_parcels) + 5))
    parcels = pd.DataFrame(
        {
            "PIN": ids,
            "District": np.array(["Mill", "Harbour", "Orchard", "Abbey", "Heath", "Ridge"])[
                district
            ],
            "Use": use,
            "LivingArea": np.where(use == "Vacant land", 0, area).astype(int),
            "LotSqft": lot.astype(int),
            "YearBuilt": built,
            "Bedrooms": np.maximum(area / 520 + random.normal(0, 0.6, n_parcels), 1)
            .round()
            .astype(int),
            "Waterfront": np.where(is_on_water, "yes", "no"),
            "Latitude": (44.1 + 0.1 * north).round(6),
            "Longitude": (-93.4 + 0.14 * east).round(6),
        }
    )
    cottages = parcels[7::50].assign(LivingArea=lambda each: each["LivingArea"] // 4, Bedrooms=1)
    level = worth.mean() + YEARLY_GROWTH * YEARS - 0.1
    total = np.exp(
        level
        + 0.75 * (worth - worth.mean())
        + random.normal(0, 0.05 if upkeep else 0.12, n_parcels)
    )
    land, building = ((share * total).round(-2).astype(int) for share in (0.3, 0.7))
    values = {
        "ParcelNo": ids,
        "LandValue": land,
        "BuildingValue": building,
        "TotalValue": land + building,
    }

    sold = random.choice(np.flatnonzero(np.isin(use, list(USES)[:2])), n_sales)
    years = random.uniform(0, YEARS + 0.5, n_sales)
    prices = np.exp(worth[sold] + YEARLY_GROWTH * years + random.normal(0, 0.08, n_sales))
    days = FIRST_DAY + pd.to_timedelta((365.25 * years).astype(int), unit="D")
    is_valid = random.random(n_sales) > 0.04
    prices *= np.where(is_valid, 1, 0.6) * np.where(days.year < built[sold], 0.3, 1)
    sales = pd.DataFrame(
        {
            "Parcel": ids.str.replace("-", "").array[sold],
            "SaleDate": days.strftime("%Y-%m-%d"),
            "Price": prices.round(-2).astype(int),
            "Valid": np.where(is_valid, "Y", "N"),
        }
    )
    lots = other.permutation(np.flatnonzero(use == "Vacant land"))[:n_lot_sales]
    years = other.uniform(0, YEARS, n_lot_sales)
    prices = np.exp(ground[lots] + YEARLY_GROWTH * years + other.normal(0, 0.2, n_lot_sales))
    days = FIRST_DAY + pd.to_timedelta((365.25 * years).astype(int), unit="D")
    columns = (
        ids.str.replace("-", "").array[lots],
        days.strftime("%Y-%m-%d"),
        prices.round(-2).astype(int),
        "Y",
    )
    sales = pd.concat([sales, pd.DataFrame(dict(zip(sales, columns, strict=True)))])
    sales = sales.sort_values("SaleDate", kind="stable", ignore_index=True)
    truth = pd.DataFrame({"worth": worth, "land": ground}).add(YEARLY_GROWTH * YEARS).pipe(np.exp)
    is_later = sales["SaleDate"] > AS_OF
    rows = pd.concat([cottages, parcels]).sort_index(kind="stable", ignore_index=True)
    return County(
        sales[~is_later], rows, pd.DataFrame(values), sales[is_later], truth.assign(PIN=ids)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parcels", type=int, default=5_000)
    parser.add_argument("--sales", type=int, default=2_000)
    arguments = parser.parse_args()
    made_up_county(arguments.parcels, arguments.sales, n_lot_sales=arguments.sales // 20).write(
        arguments.folder
    )


if __name__ == "__main__":
    main()
