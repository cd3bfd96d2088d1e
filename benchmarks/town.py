"""A made-up town without coordinates: parcel numbers, addresses, descriptions and resales."""

import numpy as np
import pandas as pd

from benchmarks.market import AREA_ELASTICITY, BASE_PRICE, FIRST_DAY

HOMES_A_STREET, STREETS_A_DISTRICT = 24, 10
YEARLY_GROWTH = 0.05
PHRASE_EFFECTS = {"sea view": 0.2, "new kitchen": 0.1, "needs work": -0.15}
_SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in ("a", "e", "i", "o", "un")]


def made_up_town(count: int, seed: int = 0, years: int = 6) -> pd.DataFrame:
    """Sales of two thirds as many homes. Each street, and each home, has a premium of its own."""
    random = np.random.default_rng(seed)
    n_homes = 2 * count // 3
    street, lot = np.divmod(np.arange(n_homes), HOMES_A_STREET)
    district, block = np.divmod(street, STREETS_A_DISTRICT)
    names = np.char.title(_words(street.max() + 1, 3, random))
    area = np.exp(random.normal(np.log(110), 0.3, n_homes)).round(1)
    homes = pd.DataFrame(
        {
            "parcel": list(map("{:04d}-{:03d}-{:03d}".format, district + 1, 7 * block, lot + 1)),
            "address": list(map("{} {} Street".format, 2 * lot + 1, names[street])),
            "district": np.char.add("D", district.astype(str)),
            "area": area,
            "rooms": np.maximum(area / 28 + random.normal(0, 0.7, n_homes), 1).round().astype(int),
        }
    )
    worth = (
        np.log(BASE_PRICE)
        + AREA_ELASTICITY * np.log(area / 110)
        + random.normal(0, 0.15, district.max() + 1)[district]
        + random.normal(0, 0.2, street.max() + 1)[street]
        + random.normal(0, 0.1, n_homes)
    )
    sold, days = random.integers(n_homes, size=count), random.integers(365 * years, size=count)
    remarks, effects = made_up_descriptions(count, random)
    log_price = worth[sold] + effects + YEARLY_GROWTH * days / 365.25
    sales = homes.iloc[sold].assign(
        sale_date=(FIRST_DAY + pd.to_timedelta(days, unit="D")).strftime("%Y-%m-%d"),
        remarks=remarks.array,
        price=np.exp(log_price + random.normal(0, 0.04, count)).round(-1),
    )
    return sales.reset_index(drop=True)


def made_up_descriptions(
    count: int, random: np.random.Generator, n_words: int = 12
) -> tuple[pd.Series, np.ndarray]:
    """Idle words with some of the telling phrases among them; and their effect on the log price."""
    idle = pd.array(_words(2_000, 2, random), dtype="str")
    text, effects = pd.Series("A home.", range(count), dtype="str"), np.zeros(count)
    for phrase, effect in PHRASE_EFFECTS.items():
        for _ in range(n_words // len(PHRASE_EFFECTS)):
            # As in a real language, a few words are far more common than the rest.
            text += " " + idle[(len(idle) ** random.random(count)).astype(int) - 1]
        has_it = random.random(count) < 0.2
        text += np.where(has_it, f", {phrase},", "")
        effects += effect * has_it
    return text, effects


def _words(count: int, length: int, random: np.random.Generator) -> np.ndarray:
    chosen = random.choice(len(_SYLLABLES) ** length, count, replace=False)
    parts = np.array(_SYLLABLES)[np.array(np.unravel_index(chosen, [len(_SYLLABLES)] * length))]
    return np.array(list(map("".join, parts.T)))
