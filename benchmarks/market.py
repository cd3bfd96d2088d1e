"""A made-up market with known effects, for the size benchmark and the tests."""

import numpy as np
import pandas as pd

BASE_PRICE = 300_000
AREA_ELASTICITY = 0.6
POOL_EFFECT = 0.15
YEARLY_GROWTH = 0.08
KIND_EFFECTS = {"flat": -0.2, "terrace": 0.0, "detached": 0.25}
FIRST_DAY = pd.Timestamp("2018-01-01")


def made_up_market(
    count: int, seed: int = 0, extra_columns: int = 0, districts: int = 25
) -> pd.DataFrame:
    """Ten columns and the price. `shoe_size` has no effect; each extra column has a small one."""
    random = np.random.default_rng(seed)
    north, east = random.random((2, count))
    area = np.exp(random.normal(np.log(110), 0.35, count)).round(1)
    pool = random.random(count) < 0.25
    kind = random.integers(len(KIND_EFFECTS), size=count)
    days = random.integers(3 * 365, size=count)
    side = int(np.sqrt(districts))
    # Location acts on several scales, so that more sales keep revealing more of it.
    place = sum(
        size * np.sin(waves * north + waves) * np.cos(waves * east)
        for size, waves in ((0.3, 5), (0.12, 37), (0.08, 290))
    )
    extras = random.normal(size=(extra_columns, count)).round(2)
    log_price = (
        np.log(BASE_PRICE)
        + AREA_ELASTICITY * np.log(area / 110)
        + POOL_EFFECT * pool
        + np.array(list(KIND_EFFECTS.values()))[kind]
        + YEARLY_GROWTH * days / 365.25
        + place
        + 0.03 / np.arange(1, extra_columns + 1) @ np.tanh(extras)
        + random.normal(size=count) * (0.04 + 0.08 * east)
    )
    return pd.DataFrame(
        {
            "parcel_id": [f"P{number:07d}" for number in range(count)],
            "sale_date": (FIRST_DAY + pd.to_timedelta(days, unit="D")).strftime("%Y-%m-%d"),
            "latitude": (47.4 + 0.3 * north).round(6),
            "longitude": (-122.4 + 0.4 * east).round(6),
            "district": np.char.add(
                "D", ((north * side).astype(int) * side + (east * side).astype(int)).astype(str)
            ),
            "kind": np.array(list(KIND_EFFECTS))[kind],
            "area": area,
            "rooms": np.maximum(area / 28 + random.normal(0, 0.7, count), 1).round().astype(int),
            "pool": np.where(pool, "yes", "no"),
            "shoe_size": random.normal(42, 3, count).round(1),
            **{f"trait_{number}": values for number, values in enumerate(extras, start=1)},
            "price": np.exp(log_price).round(-1),
        }
    )
