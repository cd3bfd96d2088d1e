"""New columns: ratios, the date, the market index, neighbours and area premiums."""

from dataclasses import replace

import numpy as np

from homeworth.archive import Stored
from homeworth.params.sections import Features
from homeworth.prepare.cross_fitting import SoldHomes, deal_parts
from homeworth.prepare.hedonic import Appraisal, Hedonic, fit_hedonic
from homeworth.prepare.market import MarketIndex
from homeworth.prepare.nearby import MapInTraining
from homeworth.prepare.neighbours import (
    DISTANCE,
    LOCAL,
    SCATTER,
    Neighbours,
    fit_neighbours,
    map_surroundings,
)
from homeworth.prepare.premiums import Premium, area_columns, area_surroundings, fit_premiums
from homeworth.prepare.ratios import Quotient, choose_ratios, with_ratios
from homeworth.reading.labels import find_column
from homeworth.sampling.rows import Rows, as_years

FEWEST_SALES = 10


class FeatureMaker(Stored):
    ratios: list[Quotient]
    dropped: list[str]
    # The first and last day of sale.
    period: tuple[float, float] | None = None
    hedonic: Hedonic | None = None
    index: MarketIndex | None = None
    neighbours: Neighbours | None = None
    premiums: list[Premium] = []
    sold: SoldHomes | None = None

    def transform(self, rows: Rows) -> Rows:
        if self.period:
            rows = rows.with_facts(day=np.nan_to_num(rows.facts.day, nan=self.period[1]))
        rows = self._own_columns(rows)
        if not (self.hedonic and self.sold):
            return rows
        appraisal = self.hedonic.appraise(self.hedonic.design.matrix(rows))
        return self._with_market(rows, appraisal, self.sold.parts_of(rows.facts), None)

    def _own_columns(self, rows: Rows) -> Rows:
        rows = with_ratios(rows, self.ratios).without(self.dropped)
        if self.period is None:
            return rows
        # Past the last sale it is the index that carries prices on, not a model's slope.
        days = np.clip(np.nan_to_num(rows.facts.day, nan=self.period[1]), *self.period)
        return rows.with_columns({"date of sale": as_years(days)}, "date")

    def _with_market(
        self, rows: Rows, own: Appraisal, parts: np.ndarray, training: MapInTraining | None
    ) -> Rows:
        rows = rows.with_facts(oddness=own.oddness)
        if self.index:
            rows = rows.with_facts(offset=self.index.at(rows.facts.day))
        new = {"value of traits": own.value} if self.premiums or self.neighbours else {}
        if self.premiums:
            premiums = {f"premium of {each.column}": each.of(rows, parts) for each in self.premiums}
            local = own.value + sum(premiums.values())
            new |= {**premiums, "value in its area": local}
            rows = rows.with_facts(local=local)
        if self.neighbours:
            nearby = self.neighbours.features(rows.facts, own, training.near if training else None)
            new |= nearby | _diagonals(rows)
            rows = rows.with_facts(
                distance=np.exp(nearby[DISTANCE]), scatter=nearby[SCATTER], local=nearby[LOCAL]
            )
        return rows.with_columns(new, "number")


def fit_features(settings: Features, seed: int, rows: Rows) -> tuple[FeatureMaker, Rows]:
    """Rows that `impute` masked go no further."""
    rows = rows.fitting()
    ratios = choose_ratios(settings, rows)
    names = [*rows.tags, *(ratio.name for ratio in ratios)]
    days = rows.facts.day[np.isfinite(rows.facts.day)]
    maker = FeatureMaker(
        ratios=ratios,
        dropped=[find_column(name, names, "features.drop") for name in settings.drop],
        period=(days.min(), days.max()) if len(days) else None,
    )
    rows = maker._own_columns(rows)
    with_map = settings.neighbours and np.isfinite(rows.facts.x).sum() >= FEWEST_SALES
    with_index = settings.market_index and len(days) >= FEWEST_SALES
    areas = area_columns(rows)
    if not (with_map or with_index or (settings.area_premiums and areas)):
        return maker, rows

    parts = deal_parts(rows.facts, seed)
    training = MapInTraining(rows.facts, parts, settings.own_sales, seed) if with_map else None
    around = map_surroundings(training) if training else area_surroundings(rows, areas)
    hedonic, index, values = fit_hedonic(rows, around, parts, with_index)
    own = replace(hedonic.appraise(hedonic.design.matrix(rows)), value=values)
    level = np.log(rows.facts.price) - (index.at(rows.facts.day) if index else 0)
    learned = {
        "hedonic": hedonic,
        "index": index,
        "neighbours": fit_neighbours(training, level, own, hedonic.main_names)
        if training
        else None,
        "premiums": fit_premiums(rows, areas, level - values, parts)
        if settings.area_premiums
        else [],
        "sold": SoldHomes.of(rows.facts, parts),
    }
    maker = maker.model_copy(update=learned)
    return maker, maker._with_market(rows, own, parts, training)


def _diagonals(rows: Rows) -> dict[str, np.ndarray]:
    """Trees cut along columns, and coasts and roads seldom run north to south."""
    places = rows.named("place")
    if len(places) < 2:
        return {}
    first, second = (rows.columns[name] for name in places)
    return {" + ".join(places): first + second, " − ".join(places): first - second}
