"""The values in force as evidence. They know things of single homes that no column holds.

Their level and their tilt are the old roll's, so those are taken out first. How far the rest can be
trusted is learned from the sales that came after them, which they cannot have chased.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from homeworth.checks.baseline import robust_deviation
from homeworth.evaluation.chasing import MIN_SALES
from homeworth.numerics.regression import robust_weights
from homeworth.params.sections import MIN_PRIOR_SALES
from homeworth.reassessment.county import County, median_nearby
from homeworth.sales.inference import number_column
from homeworth.tables import vocabulary as words
from homeworth.tables.dates import DAYS_PER_YEAR, read_day
from homeworth.tables.vocabulary import hints_at

# A gap between the two values counts in full up to so many deviations, and not at all from twice
# that on: such a value in force is mostly of a home that has since been built, split or burnt.
FULL_TRUST = 5.0
# An area's own tilt counts half when it has so many parcels.
TILT_PARCELS = 300
# No office chases older sales than this.
CHASED_YEARS = 10


@dataclass(frozen=True)
class PriorEvidence:
    # What each parcel's value is multiplied by; and each judged sale's, by a blind weight.
    factors: np.ndarray
    judged: pd.Series
    findings: list[str]

    @classmethod
    def of_homes(cls, county: County, estimates: np.ndarray) -> Self:
        if not county.settings.use_prior:
            return cls(np.ones(len(estimates)), pd.Series(dtype=float), [])
        known = county.model.sales
        sold = {"parcel": county.parcels_of(known.homes), "price": known.prices, "day": known.days}
        is_unfit = _have_changed(county)
        return cls._of(
            county, "homes", estimates, county.judged_sales, pd.DataFrame(sold), is_unfit
        )

    @classmethod
    def of_lots(cls, county: County, estimates: np.ndarray, sales: pd.DataFrame) -> Self:
        if not (county.settings.use_prior and len(sales) and np.isfinite(estimates).any()):
            return cls(np.ones(len(estimates)), pd.Series(dtype=float), [])
        sales = sales.assign(is_test=False)
        return cls._of(
            county, "vacant land", estimates, sales, sales, np.zeros(len(estimates), dtype=bool)
        )

    @classmethod
    def _of(
        cls,
        county: County,
        what: str,
        estimates: np.ndarray,
        sales: pd.DataFrame,
        sold: pd.DataFrame,
        is_unfit: np.ndarray,
    ) -> Self:
        """`sales` have an estimate that never saw their price. `sold` are all that are known."""
        since, prior = _since(county), _before_overrides(county)
        logs = np.log(np.where((prior > 0) & (estimates > 0), [prior, estimates], np.nan))
        sales = sales[(np.floor(sales["day"]) > since) & np.isfinite(logs[0, sales["parcel"]])]
        if (n_training := (~sales["is_test"]).sum()) < MIN_PRIOR_SALES:
            share = len(sales) / 3 / (len(county.splits.train) + len(county.splits.test))
            remedy = f" Set split.test_size to {share:.2g}." * (len(sales) > 1.5 * MIN_PRIOR_SALES)
            told = (
                f"The values in force are not used as evidence for {what}. {MIN_PRIOR_SALES} "
                f"training sales must come after them, and {n_training} do.{remedy}"
            )
            return cls(np.ones(len(estimates)), pd.Series(dtype=float), [told])

        n_unfit = (np.isfinite(logs[0]) & is_unfit).sum()
        logs[:, is_unfit] = np.nan
        bias = _level_and_tilt(logs[0] - logs[1], logs.mean(axis=0), county.areas)
        gaps = logs[0] - logs[1] - bias
        reach = FULL_TRUST * robust_deviation(gaps[np.isfinite(gaps)])

        # The roll's own model has seen these sales, so their gaps are from estimates that had not.
        at, is_test = sales["parcel"].to_numpy(), sales["is_test"].to_numpy()
        own = logs[0, at] - np.log(sales["estimate"]) - bias[at]
        misses = np.log(sales["price"] / sales["estimate"])
        x, y = _tapered(_centred(own, sales), reach), _centred(misses, sales)
        judged = np.full(len(x), np.nan)
        for part in [is_test] if is_test.any() else [at % 2 == 0, at % 2 == 1]:
            judged[part] = np.exp(_weight(x[~part], y[~part]) * x[part])
        weight = _weight(x, y)
        added = weight * _tapered(gaps, reach)
        sold = sold.assign(age=(since - np.floor(sold["day"])) // DAYS_PER_YEAR).sort_values("day")
        sold = sold[(sold["parcel"] >= 0) & sold["age"].between(0, CHASED_YEARS)]
        sold = sold.assign(miss=np.log(sold["price"]) - logs[1, sold["parcel"]]).dropna()
        honest = robust_deviation(y - weight * x) / robust_deviation(y)
        chased = _chased_part(added, sold.drop_duplicates("parcel", keep="last"), honest)
        told = (
            f"For {what}, the values in force have a weight of {weight:.0%}, learned from "
            f"{len(sales):,} sales after {county.settings.prior_as_of}."
        )
        told += f" New or altered parcels, which get none: {n_unfit:,}." * bool(n_unfit)
        if n_chased := np.count_nonzero(chased):
            told += f" Parcels whose prices they had followed, which is undone: {n_chased:,}."
        factors = np.exp(added - chased)
        return cls(factors, pd.Series(judged, sales.index).dropna(), [told])


def _before_overrides(county: County) -> np.ndarray:
    """An override that is in last year's roll would otherwise count twice."""
    table, prior = county.parcels.table, county.numbers("prior")
    if not {"value", "model_value"} <= set(table.names):
        return prior
    value, before = (number_column(table, name).read(table)[0] for name in ("value", "model_value"))
    return prior * before / np.where(value > 0, value, np.nan)


def _since(county: County) -> float:
    return read_day(county.settings.prior_as_of, "roll.prior_as_of")


def _have_changed(county: County) -> np.ndarray:
    """A home that was finished in the year before the values were set may be half there in them."""
    first, homes = int(str(county.settings.prior_as_of)[:4]) - 1, county.typed.homes
    changed = (county.numbers("built") >= first) | (
        county.numbers("prior_land") >= county.numbers("prior")
    )
    for name in county.model.sales.extremes:
        if hints_at(name, words.REBUILT) and homes[name].max() > first:
            changed |= (homes[name] > first).to_numpy()
    return changed


def _chased_part(added: np.ndarray, sold: pd.DataFrame, honest: float) -> np.ndarray:
    """Of what the values in force add to each parcel's log value, the part that is its own price.

    On later sales they cut the scatter to the share `honest`. Where they cut more on an earlier
    year's, they had followed those prices, and just enough of each `miss` is taken out again.
    """
    found = np.zeros(len(added))
    for _, sales in sold.groupby("age"):
        at, misses = sales["parcel"].to_numpy(), _centred(sales["miss"], sales)
        if len(at) >= MIN_SALES:
            shares = np.linspace(0, 1, 51)
            left = [robust_deviation((1 + share) * misses - added[at]) for share in shares]
            is_fair = np.array(left) >= honest * robust_deviation(misses)
            found[at] = shares[is_fair.argmax() if is_fair.any() else -1] * misses
    return np.where(added != 0, found, 0)


def _centred(logs: pd.Series, sales: pd.DataFrame) -> np.ndarray:
    """Less the median of each quarter, which is the market's."""
    quarters = [sales["day"] // (DAYS_PER_YEAR / 4), sales.get("is_test", 0 * sales["day"])]
    return (logs - logs.groupby(quarters).transform("median")).to_numpy()


def _level_and_tilt(gaps: np.ndarray, worth: np.ndarray, areas: list[np.ndarray]) -> np.ndarray:
    """The part of each gap that the homes of its area and of its worth share."""
    bias, worth = median_nearby(gaps, areas), worth - median_nearby(worth, areas)
    limit = FULL_TRUST / 2 * robust_deviation((gaps - bias)[np.isfinite(gaps)])
    x = np.nan_to_num(worth)
    for codes in (0 * areas[0], *areas):
        y = np.nan_to_num(gaps - bias).clip(-limit, limit)
        shrinkage = TILT_PARCELS * np.nanvar(worth) * codes.any() + 1e-9
        bias = (
            bias + x * (np.bincount(codes, x * y) / (np.bincount(codes, x * x) + shrinkage))[codes]
        )
    return bias + median_nearby(gaps - bias, areas)


def _tapered(gaps: np.ndarray, reach: float) -> np.ndarray:
    return np.nan_to_num(np.sign(gaps) * np.minimum(np.abs(gaps), 2 * reach - np.abs(gaps)).clip(0))


def _weight(x: np.ndarray, y: np.ndarray) -> float:
    """Huber's regression through the origin, between no trust and full trust."""
    weight = 0.0
    for _ in range(5):
        trusted = x * robust_weights(y - weight * x, "huber")
        weight = float(np.clip(trusted @ y / (trusted @ x + 1e-9), 0, 1))
    return weight
