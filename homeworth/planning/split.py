"""Which rows are sales, and how they are split."""

from contextlib import suppress

import numpy as np

from homeworth.checks.eligibility import Eligible, find_sales
from homeworth.checks.splitting import Cut
from homeworth.params.sections import Roll, Split
from homeworth.planning import reassessment
from homeworth.planning.look import Look
from homeworth.planning.plan import Plan
from homeworth.planning.sale_date import is_surely_the_sales
from homeworth.sales.assignment import TooFewRows
from homeworth.tables.dates import day_text

YEAR_DAYS = 365


def cut_sales(plan: Plan) -> Cut:
    """A date whose name does not say whose it is counts only if prices move with it."""
    date = plan.roles.date
    if date and plan.is_open("data.date") and not is_surely_the_sales(date):
        dated, undated = plan.trial(), plan.trial()
        undated.decide("data.date", None)
        # Only sales that are training sales either way have a say.
        look = Look.at(dated, _cut(dated), among=_cut(undated).training_rows)
        if not look.baseline().moves_with_time:
            why = "its name does not say that it is, and prices do not move with it"
            plan.decide("data.date", None, f'"{date[0]}" is not taken for the date of sale: {why}.')
    return _cut(plan)


def _cut(plan: Plan) -> Cut:
    if plan.roles.date:
        plan.decide("data.bundles", "drop")
    sales = eligible(plan)
    if plan.sources.parcels:
        reassessment.choose_dates(plan, sales)

    def split_by(kind: str) -> Cut:
        plan.decide("split.kind", kind)
        return Cut.of(plan.table, plan.roles, sales, plan.params)

    if not plan.is_open("split.kind"):
        return Cut.of(plan.table, plan.roles, sales, plan.params)
    by, days = plan.params.section(Split).by, np.unique(sales.days[np.isfinite(sales.days)])
    # Twelve monthly dates span a year of sales, though their first days are only 334 apart.
    span = np.ptp(days) + np.median(np.diff(days)) if len(days) > 3 else 0
    if span >= YEAR_DAYS and np.isfinite(sales.days).mean() > 0.8 and not by:
        with suppress(TooFewRows):
            cut = split_by("time")
            period = f"{day_text(days[0])} to {day_text(days[-1])}"
            plan.told.append(f"Split: by time, as the sales run from {period}.")
            return cut
    plan.told.append(f"Split: at random, stratified by {by or 'price'}.")
    return split_by("stratified")


def eligible(plan: Plan) -> Eligible:
    as_of = plan.params.section(Roll).as_of
    return find_sales(plan.joined, plan.roles, plan.data, plan.sources.decisions, as_of)
