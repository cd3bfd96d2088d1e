"""One judgement of each training sale: is its price one home's, or a total, a lot's or a slip?

A sale that is none of the market's teaches nothing. Held-out sales are scored all the same.
"""

import numpy as np

from homeworth.checks.baseline import LOW_FACTOR, Baseline, are_far
from homeworth.checks.coincidences import are_totals, rare_coincidences
from homeworth.checks.company import explained_by_a_class, have_company
from homeworth.params.sections import Features
from homeworth.preparation.features.pipeline import Screened
from homeworth.sales.folds import FoldPlan
from homeworth.sales.rows import Rows
from homeworth.tables.dates import as_years

FAR, LOT, BUNDLE, SLIP = "far_from_its_estimate", "lot", "bundle", "slip_of_a_digit"
# With fewer sales, the quick estimate is too rough to condemn any of them.
MIN_SALES = 50
# A house may be recorded against the sale of its lot until the year after it was built. Less
# evidence is asked of such a sale, in deviations, than of any other.
YOUNG_YEARS, LOT_DEVIATIONS = 1, 3.0
# A new estate may lie this far below the old homes around it. Its lots lie further.
ESTATE_FACTOR = 3.0
# A number is beyond the known ones by this factor, which a newer year never is.
BEYOND = 1.2


def screen_sales(rows: Rows, settings: Features, seed: int, plan: FoldPlan) -> Screened:
    if not (settings.screen or plan.bundles) or len(rows) < MIN_SALES:
        return Screened.none()
    meta, is_young = rows.meta, _are_young(rows, plan.built) & settings.screen
    is_matched = (rare_coincidences(meta.price, meta.day) >= 0) & plan.bundles
    # Lots and bundles come in clusters, so they are judged by sales that cannot be either.
    is_asked = is_young | is_matched
    is_asked &= (~is_asked).sum() >= max(MIN_SALES, len(rows) / 4)
    baseline = Baseline.of(rows.take(~is_asked) if is_asked.any() else rows, settings, seed, plan)
    residuals = np.zeros(len(rows))
    residuals[~is_asked] = baseline.residuals
    if is_asked.any():
        residuals[is_asked] = baseline.residuals_of(rows.take(is_asked))
    estimates, scatter = meta.price / np.exp(residuals), baseline.scatter

    reasons = np.full(len(rows), "", dtype=object)
    if settings.screen:
        # An extrapolation says nothing against a sale.
        is_known = (estimates <= meta.price.max()) & ~_are_unlike(rows, ~is_asked)
        is_far = is_known & are_far(residuals, like=baseline.residuals)
        is_cheap = residuals < -max(LOT_DEVIATIONS * scatter, np.log(LOW_FACTOR))
        is_lot = is_known & is_young & is_cheap
        side = np.sign(residuals) * (is_far | is_lot)
        by_kind, by_area = (explained_by_a_class(rows, tag, side) for tag in ("category", "area"))
        is_lot &= ~by_kind & ~(by_area & (residuals > -np.log(ESTATE_FACTOR)))
        is_far &= ~is_lot
        is_far &= ~(by_kind | by_area | have_company(rows, side * is_far, seed))
        digits = np.round(residuals / np.log(10))
        is_slip = (digits != 0) & (np.abs(residuals - digits * np.log(10)) < 2 * scatter)
        reasons[is_far], reasons[is_far & is_slip], reasons[is_lot] = FAR, SLIP, LOT
    if plan.bundles:
        reasons[are_totals(meta.day, meta.price, residuals, is_matched)] = BUNDLE
    out = (reasons != "") & ~meta.vouched
    return Screened(rows=meta.row[out], estimates=estimates[out], reasons=reasons[out].tolist())


def _are_unlike(rows: Rows, is_judge: np.ndarray) -> np.ndarray:
    """Homes that lie beyond all those that the baseline saw, as the first studio flats do."""
    is_unlike = np.zeros(len(rows), dtype=bool)
    for values in (rows.columns[name] for name in rows.named("number")):
        if len(known := values[is_judge & (values > 0)]):
            is_unlike |= (values > 0) & (values < known.min() / BEYOND)
            is_unlike |= values > known.max() * BEYOND
    return is_unlike


def _are_young(rows: Rows, built: str | None) -> np.ndarray:
    if built is None or built not in rows.columns:
        return np.zeros(len(rows), dtype=bool)
    return np.asarray(rows.columns[built] + YOUNG_YEARS >= np.floor(as_years(rows.meta.day)))
