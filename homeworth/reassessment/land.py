"""What each parcel's land is worth: from the sales of lots, or else by the office's own split."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from homeworth.numerics.blocks import in_blocks, spread_sample
from homeworth.numerics.ratio_statistics import are_extreme
from homeworth.preparation.features.nearby import point_tree, query
from homeworth.reassessment.county import County, median_nearby
from homeworth.reassessment.lots import LotModel, Lots
from homeworth.sales.folds import stacked
from homeworth.sales.identity import NO_HOME
from homeworth.tables.dates import DAYS_PER_YEAR, as_days

MIN_LOT_SALES = 30
# A usual home is priced at some parcels, and a place's premium is the mean at the nearest few.
NEAR_ANCHORS, MAX_ANCHORS = 8, 20_000
# A price under this share of the median lot's is a token.
TOKEN_SHARE = 0.02
_BLOCK = 50_000


@dataclass(frozen=True)
class Land:
    # For each parcel; NaN where there is nothing to value it by.
    values: np.ndarray
    # What a vacant parcel's value is multiplied by, for the ends of its range.
    ends: tuple[float, float]
    findings: list[str]
    # The sales of lots, each with an `estimate` that never saw its price.
    sales: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def of(cls, county: County, home_values: np.ndarray, is_vacant: np.ndarray) -> Self:
        sizes = county.numbers("lot")
        sizes = np.where(sizes > 0, sizes, np.nan)
        sales = _lot_sales(county, is_vacant)
        sales = sales[np.isfinite(sizes[sales["parcel"]])]
        if len(sales) < MIN_LOT_SALES:
            return cls._by_the_office(county, home_values, sales)
        lots = Lots(np.log(sizes), _premiums(county), county.points, np.column_stack(county.areas))
        days = sales["day"].to_numpy()
        logs = np.log(sales["price"].to_numpy() * county.to_the_roll_day(days))
        sold, ages = lots.take(sales["parcel"].to_numpy()), (county.day - days) / DAYS_PER_YEAR
        model = LotModel.fit(sold, logs, np.nan_to_num(ages))
        values = np.exp(in_blocks(lambda rows: model.logs(lots.take(rows)), len(sizes), _BLOCK))
        # A home with no lot on record, such as a flat, has its neighbours' share of land.
        shares = median_nearby(np.minimum(values / home_values, 1), county.areas)
        values = np.where(np.isnan(sizes), shares * home_values, values)
        misses = LotModel.misses(sold, logs, np.nan_to_num(ages))
        level, ratios = county.model.ranges.level, np.exp(-misses)
        low, high = np.exp(np.quantile(misses, [0.5 - level / 2, 0.5 + level / 2]))
        told = (
            f"Land is valued from {len(sales):,} sales of lots. In cross-validation, a lot's value "
            f"was typically off by {np.median(np.abs(ratios - 1)):.0%}, and "
            f"{are_extreme(ratios).sum():,} prices were extreme."
        )
        return cls(
            values,
            (min(low, 1), max(high, 1)),
            [told],
            sales.assign(estimate=sales["price"] * ratios),
        )

    @classmethod
    def _by_the_office(cls, county: County, home_values: np.ndarray, sales: pd.DataFrame) -> Self:
        prior, land = county.numbers("prior"), county.numbers("prior_land")
        why = f"{MIN_LOT_SALES} sales of lots are needed to value land, and there are {len(sales)}"
        why = why if county.data.lot else "No column gives the size of the lot (data.lot)"
        if not (land > 0).any():
            told = f"{why}. Nor are there land values in force (data.prior_land), so land is blank."
            return cls(np.full(len(land), np.nan), (np.nan, np.nan), [told])
        # One factor for a whole area, so that like lots stay alike whatever stands on them.
        rise = median_nearby(home_values / np.where(prior > 0, prior, np.nan), county.areas)
        values = np.where(land >= 0, land * rise, np.nan)
        shares = median_nearby(np.minimum(values / home_values, 1), county.areas)
        told = f"{why}. So the office's own land values are used, raised as each area's homes are."
        prices = sales["price"] * county.to_the_roll_day(sales["day"].to_numpy())
        if np.isfinite(ratio := (values[sales["parcel"]] / prices).median()):
            told += f" The lots that did sell are typically valued at {ratio:.0%} of their prices."
        return cls(
            np.where(np.isnan(values), shares * home_values, values), (np.nan, np.nan), [told]
        )


def _lot_sales(county: County, is_vacant: np.ndarray) -> pd.DataFrame:
    """The sales of single parcels that had no building then: `parcel`, `day` and `price`."""
    review = county.evaluation.review
    # The ids follow `file` and `line`, the parcel's first.
    ids = review.iloc[:, 2 : 2 + len(county.parcels.key)].set_axis(county.parcels.key, axis=1)
    sales = pd.DataFrame(
        {
            "parcel": county.parcels_of(ids),
            "day": as_days(pd.to_datetime(review["date"])),
            "price": review["price"].to_numpy(),
        }
    )
    reason = review["reason"].astype("str").to_numpy()
    was_bare = np.isin(reason, ["before_it_was_built", "lot"])
    was_bare |= (reason == "no_building") & is_vacant[sales["parcel"]]
    sales = sales.assign(was_bare=was_bare).drop_duplicates(["parcel", "day", "price"])
    # One price on one day may be a builder's total for many lots.
    is_shared = sales.duplicated(["day", "price"], keep=False) & sales["day"].notna()
    sales = sales[sales["was_bare"] & (sales["parcel"] >= 0) & ~is_shared]
    return sales[sales["price"] > TOKEN_SHARE * sales["price"].median()]


def _premiums(county: County) -> np.ndarray:
    """By how much, in logs, the model values one usual home higher at each parcel's place."""
    model, homes, points = county.model, county.typed.homes, county.points
    is_placed = np.isfinite(points[:, 0])
    if by_area := is_placed.mean() < 0.5:
        _, anchors, nearest = np.unique(
            county.areas, axis=1, return_index=True, return_inverse=True
        )
    else:
        anchors = np.flatnonzero(is_placed)[spread_sample(int(is_placed.sum()), MAX_ANCHORS)]
    explainer, text = model.explainer, dict.fromkeys(model.sales.columns.text, 0.0)
    rows = explainer.rows(stacked(model.sales.sample(1), homes.iloc[anchors].assign(**text)))
    rows = rows.with_meta(history=np.full(len(rows), NO_HOME))
    places, own = (explainer.location, *model.sales.columns.areas), np.arange(1, len(rows))
    sources = {name: own if name in places else 0 * own for name in explainer.groups}
    logs = explainer.log_like(explainer.price(explainer.mixed(rows, sources, own)))
    logs -= np.median(logs)
    if by_area:
        return logs[nearest]
    tree, count = point_tree(points[anchors]), min(NEAR_ANCHORS, len(anchors))

    def near(rows: slice) -> np.ndarray:
        return logs[query(tree, points[rows], count).sales].mean(axis=1)

    return np.where(is_placed, in_blocks(near, len(points), _BLOCK), 0)
