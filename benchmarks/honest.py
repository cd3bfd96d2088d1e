"""Made-up markets of many shapes, in which every column is honest and every row is a true sale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

WORDS = [
    "garden",
    "quiet",
    "bright",
    "parking",
    "storage",
    "patio",
    "schools",
    "transit",
    "shops",
    "porch",
    "cellar",
    "view",
]


@dataclass(frozen=True)
class Market:
    sales: pd.DataFrame
    # What it is like, for a list of those that went wrong.
    traits: list[str]


def honest_market(seed: int) -> Market:
    random, traits = np.random.default_rng(seed), []

    def has(trait: str, chance: float) -> bool:
        traits.extend([trait] if (is_so := random.random() < chance) else [])
        return is_so

    n = int(np.exp(random.uniform(np.log(150), np.log(4_000))))
    noise = random.choice([0.03, 0.05, 0.08, 0.12, 0.2])
    n_districts = random.choice([2, 3, 5, 12, 30])
    district = random.integers(0, n_districts, n)
    spread = 0.6 if has("strong districts", 0.4) else 0.15
    logs = random.normal(0, spread, n_districts)[district]
    sales = pd.DataFrame({"district": [f"District {chr(65 + at % 26)}{at}" for at in district]})

    if has("few kinds of flat", 0.3):
        kind = random.integers(0, random.integers(2, 6), n)
        area = 45.0 + 23 * kind
        sales["flat_type"] = np.array(["studio", "small", "medium", "large", "maisonette"])[kind]
    else:
        area = np.exp(random.normal(4.7, 0.35, n)).round(random.integers(0, 2))
        sales["rooms"] = (area / 28 + random.normal(0, 0.6, n)).round().clip(1)
    sales["floor_area"], sales["floor"] = area, random.integers(1, 12, n)
    logs += random.choice([0.7, 1]) * np.log(area / 100) + 0.005 * sales["floor"].to_numpy()
    if has("a strong category", 0.4):
        is_capped = random.random(n) < random.uniform(0.05, 0.4)
        sales["tenure"] = np.where(is_capped, "capped", "freehold")
        logs -= random.uniform(0.4, 1.4) * is_capped
    if has("lots", 0.5):
        sales["lot_area"] = np.exp(random.normal(6.3, 0.5, n)).round()
        logs += 0.1 * np.log(sales["lot_area"].to_numpy() / 550)
    if has("buildings", 0.25):
        building = 3 * district + random.integers(0, 3, n)
        for name in ("lifts", "malls_nearby", "parking_places"):
            sales[name] = random.integers(0, 25, 3 * n_districts)[building]
        logs += random.normal(0, 0.2, 3 * n_districts)[building]
    if has("a map", 0.5):
        place = random.uniform(0, 0.2, (n_districts, 2))[district] + random.normal(0, 0.01, (n, 2))
        sales["latitude"], sales["longitude"] = (place + np.array([47.5, -122.4])).round(5).T
        logs += 0.1 * np.sin(60 * place[:, 0])
    block = random.integers(0, n // 12, n)
    if has("ids", 0.7):
        sales["parcel_id"] = [f"{100 + 7 * each:04d}-{lot:04d}" for lot, each in enumerate(block)]
        logs += 1.5 * (block / block.max() - 0.5) * has("a divided city", 0.4)
    if has("descriptions", 0.2):
        is_done = random.random(n) < 0.3
        texts = [" ".join(random.choice(WORDS, 12)) for _ in range(n)]
        sales["description"] = np.char.add(texts, np.where(is_done, ". Fully renovated", ""))
        logs += 0.15 * is_done

    years = np.sort(random.uniform(0, random.choice([1.2, 3, 10]), n))
    if has("thin years", 0.2):
        years = years.max() * (years / years.max()) ** 0.25
    level = random.uniform(-0.02, 0.1) * years + 0.05 * np.sin(2 * years)
    dates = pd.Series(pd.Timestamp("2012") + pd.to_timedelta((365 * years).round(), "D"))
    if is_dated := has("dates", 0.8):
        sales["sale_date"] = dates.dt.strftime("%Y-%m" if has("monthly", 0.3) else "%Y-%m-%d")
        logs += level
        if has("an index", 0.2):
            sales["city_index"] = (100 * np.exp(level)).round(1)
    if has("years built", 0.6):
        is_new = random.random(n) < 0.08
        sales["year_built"] = np.where(is_new, dates.dt.year, random.integers(1920, 2011, n))
        logs += 0.002 * (sales["year_built"].to_numpy() - 1970)

    worth = 300_000 * np.exp(logs)
    step = 5_000 if has("round prices", 0.4) else 100
    prices = np.ceil(worth * np.exp(random.normal(0, noise, n)) / step) * step
    if has("assessments", 0.3):
        sales["assessed_value"] = (0.8 * worth * np.exp(random.normal(0, 0.06, n))).round(-2)
        sales["yearly_tax"] = (0.013 * sales["assessed_value"]).round()
    if has("asking prices", 0.2):
        sales["list_price"] = (prices * np.exp(random.normal(0.02, 0.025, n))).round(-3)
    sales["price"] = prices
    if is_dated and "parcel_id" in sales and has("an estate", 0.3):
        sales = pd.concat([sales, _estate(sales, random)], ignore_index=True)
    return Market(sales, [f"{n} sales", f"noise {noise}", f"{n_districts} districts", *traits])


def _estate(sales: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Three plans, each at one list price, completed on the day that a like home sold."""
    plans = sales.sample(3, random_state=random)
    homes = plans.loc[plans.index.repeat(max(len(sales) // 60, 3))].reset_index(drop=True)
    homes["parcel_id"] = homes["parcel_id"].str[:5] + homes.index.map("9{:03d}".format)
    for name, deviation in {"lot_area": 30, "latitude": 3e-4, "longitude": 3e-4}.items():
        if name in homes:
            homes[name] = (homes[name] + random.normal(0, deviation, len(homes))).round(5)
    return homes
