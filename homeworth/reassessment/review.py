"""All that those who sign a roll are told of it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from homeworth.checks.account import Account
from homeworth.errors import listed
from homeworth.evaluation.breakdown import default_areas, named_groups
from homeworth.evaluation.chasing import MIN_SALES
from homeworth.evaluation.evaluate import Evaluation
from homeworth.evaluation.fairness import in_words
from homeworth.evaluation.standard import failed_standards
from homeworth.params import sections
from homeworth.params.file import Params
from homeworth.pricing.model import Model
from homeworth.reassessment.comparison import NEW, PRIOR, Chasing, Comparison, time_factors
from homeworth.reassessment.movement import OverriddenSales
from homeworth.reassessment.roll import Roll
from homeworth.reassessment.status import NOT_VALUED, OK, REVIEW
from homeworth.sales.folds import Splits
from homeworth.tables.dates import as_days, day_text, read_day
from homeworth.tables.figures import rounded
from homeworth.tables.text import match_name

# Values this far above the prices of a rising market were set after those sales.
LATER_LEVEL = 1.05
FAR_OVERRIDE = 3


@dataclass(frozen=True)
class RollReview:
    roll: Roll
    model: Model
    account: Account
    comparison: Comparison
    chasing: Chasing
    overridden: OverriddenSales
    on_test: bool
    # What the evaluation found of the model and its ranges.
    failures: list[str]
    report: sections.Report
    prior_as_of: str | None

    @classmethod
    def of(
        cls,
        roll: Roll,
        model: Model,
        evaluation: Evaluation,
        splits: Splits,
        account: Account,
        params: Params,
    ) -> Self:
        data, report = params.section(sections.Data), params.section(sections.Report)
        return cls(
            roll=roll,
            model=model,
            account=account,
            comparison=Comparison.of(roll, model, evaluation, splits, account, data, report),
            chasing=Chasing.of(roll, model),
            overridden=OverriddenSales.of(roll, model),
            on_test=evaluation.on_test,
            failures=evaluation.failures,
            report=report,
            prior_as_of=params.section(sections.Roll).prior_as_of,
        )

    @property
    def counts(self) -> dict[str, int]:
        counts = self.roll.figures["status"].value_counts()
        return {status: int(counts.get(status, 0)) for status in (OK, REVIEW, NOT_VALUED)}

    def metrics(self) -> dict[str, Any]:
        """What `metrics/roll.json` holds. Git tracks that, so it shows no single parcel."""
        statistics = {
            name: {
                statistic: rounded(value) if np.isfinite(value) else None
                for statistic, value in self.comparison.overall(name).items()
            }
            for name in self.comparison.studies
        }
        return {"parcels": len(self.roll.figures), **self.counts, **statistics}

    def lines(self) -> list[str]:
        counts = ", ".join(f"{count:,} {status}" for status, count in self.counts.items())
        day = f" as of {self.roll.as_of}" if self.roll.as_of else ""
        return [
            f"{len(self.roll.figures):,} parcels{day}: {counts}.",
            *self.roll.methods,
            *self.warnings(),
        ]

    def in_words(self, name: str) -> list[str]:
        """How fair one set of values is."""
        sales, study = self.comparison.sales, self.comparison.studies[name]
        prices, values = sales["price"].to_numpy(), sales[name].to_numpy()
        return in_words(prices, values, study, self.report.standard, self.report.label)

    def failed_standards(self, name: str) -> list[str]:
        study = self.comparison.studies[name]
        return failed_standards(study, self.report.standard, self.report.label)

    def warnings(self) -> list[str]:
        chasing, found = self.chasing, []
        if (n_sales := len(self.comparison.sales)) < MIN_SALES:
            found.append(f"Only {n_sales} sales judge this roll, which is too few to vouch for it.")
        found += [*self.failed_standards(NEW), *self.failures]
        for name, title in ((NEW, "The new values"), (PRIOR, "The values in force")):
            if (spike := chasing.spikes.get(name)) and spike.is_chasing:
                found.append(f"{title} seem to follow single sales' prices: that is sales chasing.")
        moves = self.roll.amounts("value") / self.roll.amounts("model_value")
        if (is_far := (moves > FAR_OVERRIDE) | (moves < 1 / FAR_OVERRIDE)).any():
            ids = listed(map(" ".join, self.roll.ids[is_far].to_numpy()))
            found.append(
                f"These overrides are over {FAR_OVERRIDE} times from the model's value, so they "
                f"may be slips, or out of date: {ids}."
            )
        if self.overridden.is_chasing:
            found.append(
                f"The overrides seem to chase sales: of the {self.overridden.n_sold:,} on parcels "
                f"that sold lately, {self.overridden.n_at_price:,} are about the price."
            )
        if why := self._why_prior_has_seen_the_sales():
            found.append(
                f"The values in force {why}. So they look better here than they would on sales "
                "that came after them, and the comparison favours them."
            )
        return found

    def _why_prior_has_seen_the_sales(self) -> str | None:
        comparison = self.comparison
        if PRIOR not in comparison.studies:
            return None
        if self.prior_as_of:
            seen = (
                comparison.sales["day"] <= read_day(self.prior_as_of, "roll.prior_as_of")
            ).mean()
            return f"have already seen {seen:.0%} of the sales that judge them" if seen else None
        new, prior, spike = *map(comparison.overall, (NEW, PRIOR)), self.chasing.spikes.get(PRIOR)
        is_rising = np.median(time_factors(self.roll, self.model, self.model.sales.days)) > 1
        signs = {
            "they chase sales": spike and spike.is_chasing,
            "they are nearer to the prices than a model that did not": prior["cod"] < new["cod"],
            "they are at a level that the market had not yet reached": is_rising
            and prior["median_ratio"] > LATER_LEVEL * comparison.standard.level,
        }
        found = " and ".join(sign for sign, is_there in signs.items() if is_there)
        return found and f"seem to have already seen the sales that judge them: {found}"

    @property
    def period(self) -> list[str]:
        days = self.comparison.sales["day"].dropna()
        return [day_text(days.min()), day_text(days.max())] if len(days) else []

    def changes_by_group(self) -> dict[str, pd.DataFrame]:
        """Of the valued parcels: their count, and their median value, value in force and change."""
        roll = self.roll
        columns = pd.concat([roll.homes, roll.others], axis=1)
        names = [name for name in self.report.groupings if match_name(name, columns)]
        schema = self.model.sales.columns
        # However small an area is, its owners will ask about it.
        areas = roll.homes[schema.areas].astype("category")
        groupings = {} if schema.areas else default_areas(schema, roll.homes)
        groupings |= dict(named_groups(name, columns, fewest=1) for name in names)
        groupings |= dict(named_groups(name, areas, fewest=1) for name in areas)
        figures = pd.DataFrame({name: roll.amounts(name) for name in ("value", "prior", "change")})
        tables = {}
        for by, groups in groupings.items():
            grouped = figures.groupby(groups)
            tables[by] = (
                grouped.median().assign(parcels=grouped["value"].count()).query("parcels > 0")
            )
        return tables

    def time_factors(self) -> pd.DataFrame:
        """By year and quarter, for a sale in the middle of that quarter."""
        if not (self.model.preparation.features.market and (period := self.model.sales.period)):
            return pd.DataFrame()
        quarters = pd.period_range(*map(day_text, period), freq="Q")
        days = as_days(pd.Series(quarters.start_time)) + 45
        factors = pd.Series(
            time_factors(self.roll, self.model, days), [quarters.year, quarters.quarter]
        )
        return factors.unstack().reindex(columns=[1, 2, 3, 4]).iloc[::-1]
