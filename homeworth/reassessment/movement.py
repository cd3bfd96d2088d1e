"""Why the roll's total is not the total in force: the market, new building, and people."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from homeworth.pricing.model import Model
from homeworth.reassessment.comparison import RECENT_YEARS, parcels_of, time_factors
from homeworth.reassessment.roll import Roll
from homeworth.tables.dates import DAYS_PER_YEAR

# Overrides chase sales if chance would bring so many this near their prices less often than this.
NEAR_PRICE, CHANCE = 0.03, 0.01


def movement(roll: Roll) -> pd.DataFrame:
    """By cause: the `parcels`, what they `were` in force, and the `change`, at the legal level."""
    value, before = (roll.level * roll.amounts(name) for name in ("value", "model_value"))
    prior, is_new = np.nan_to_num(roll.amounts("prior")), roll.figures["is_new"].to_numpy()
    is_vacant, is_set = roll.figures["is_vacant"].to_numpy(), roll.figures["override"] != ""
    # A parcel that only a person valued has moved for no other cause.
    before = np.where(np.isnan(before) & is_set, prior, before)
    causes = {
        "The market, for homes that stood before": (~is_new & ~is_vacant, before - prior),
        "The market, for vacant land": (is_vacant, before - prior),
        "New building, and homes new to the roll": (is_new, before - prior),
        "Overrides": (is_set, value - before),
    }
    lines = {}
    for cause, (applies, changes) in causes.items():
        if (own := np.asarray(applies) & np.isfinite(value)).any():
            lines[cause] = own.sum(), prior[own].sum(), changes[own].sum()
    return pd.DataFrame(lines.values(), list(lines), ["parcels", "were", "change"])


@dataclass(frozen=True)
class OverriddenSales:
    """The overridden parcels that sold lately, and how many values lie at the price."""

    n_sold: int
    n_at_price: int
    # The share of the model's own values of all such sales that do.
    usual_share: float

    @classmethod
    def of(cls, roll: Roll, model: Model) -> Self:
        known, at = model.sales, parcels_of(model.sales.homes, roll, model)
        sales = pd.DataFrame({"parcel": at, "price": known.prices, "day": known.days})
        start = np.nanmax(known.days, initial=0) - RECENT_YEARS * DAYS_PER_YEAR
        sales = sales[(at >= 0) & ~(known.days < start)].sort_values("day")
        at, prices, days = sales.drop_duplicates("parcel", keep="last").to_numpy().T
        at, factors = at.astype(int), time_factors(roll, model, days)
        # A chased value is the price as it was paid, or as it is brought to date.
        value, before = (
            (
                np.abs(np.log(roll.amounts(name)[at].clip(1e-9) / [prices, prices * factors]))
                < NEAR_PRICE
            ).any(axis=0)
            for name in ("value", "model_value")
        )
        is_moved = roll.amounts("value")[at] != roll.amounts("model_value")[at]
        is_moved &= (roll.figures["override"] != "").to_numpy()[at]
        return cls(
            int(is_moved.sum()), int((is_moved & value).sum()), before.mean() if len(at) else 0
        )

    @property
    def is_chasing(self) -> bool:
        return bool(
            self.n_sold and bdtrc(self.n_at_price - 1, self.n_sold, self.usual_share) < CHANCE
        )
