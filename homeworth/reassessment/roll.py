"""Valuing every parcel as of one day."""

import hashlib
from typing import Self

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.errors import HomeworthError
from homeworth.frames import Frame
from homeworth.reassessment.county import County
from homeworth.reassessment.equal_homes import equalised
from homeworth.reassessment.land import Land
from homeworth.reassessment.prior import PriorEvidence
from homeworth.reassessment.status import Objections, are_vacant
from homeworth.sales.schema import id_texts
from homeworth.tables.text import unused_name

FIGURES = (
    "value", "low", "high", "status", "prior", "change", "as_of", "model", "notes",
    "land", "building", "model_value", "override",
)  # fmt: skip
# However dear the land, a home that stands is given this share of its value.
MIN_BUILDING_SHARE = 0.05


class Roll(Stored):
    """Unless it says otherwise, each frame has a row for each parcel."""

    as_of: str | None
    # The roll's own name, and that of the model which made it.
    model: str
    made_by: str
    # The legal level: the values in force are this share of market values.
    level: float
    # The parcel ids under the roll's own names, and the kept columns.
    ids: Frame
    kept: Frame
    # Most of the FIGURES; and `by`, `is_vacant`, `is_new`, and what the value in force added.
    figures: Frame
    # The parcels as the model read them, and the other columns that a page may group them by.
    homes: Frame
    others: Frame
    # A row for each building of the parcels that have several.
    buildings: Frame | None
    # For each sale that judges the roll, what the value in force multiplies its estimate by.
    judged: Frame
    # What was done with the values in force and with the land.
    methods: list[str]
    land_method: str
    # How many parcels each objection applies to.
    objections: dict[str, int]

    @classmethod
    def of(cls, county: County, overrides: pd.DataFrame) -> Self:
        model, parcels, step = county.model, county.parcels, county.settings.round
        kept = [parcels.table.find(name, "roll.keep") for name in county.settings.keep]
        priced = model.value_rows(county.rows, county.typed)
        is_vacant, is_overridden = are_vacant(county), priced.index.isin(overrides.index)
        objections = Objections.of(county, priced, is_vacant)
        is_home = ~objections.is_refused & ~is_vacant
        estimates = np.where(is_home, priced["estimate"], np.nan)
        evidence = PriorEvidence.of_homes(county, estimates)
        values = equalised(county, estimates * evidence.factors)

        land = Land.of(county, values, is_vacant)
        lots = np.where(is_vacant & ~objections.is_refused, land.values, np.nan)
        of_lots = PriorEvidence.of_lots(county, lots, land.sales)
        values = np.where(is_vacant, lots * of_lots.factors, values)
        model_values = step * np.maximum((values / step).round(), 1)
        final = _overridden(model_values, overrides, step)
        low, high = (
            np.where(is_vacant, of_land, priced[end] / priced["estimate"])
            # The model cannot vouch for a value that a person has changed.
            * np.where(final == model_values, values, np.nan)
            for end, of_land in zip(("low", "high"), land.ends, strict=True)
        )
        most = step * np.floor((1 - MIN_BUILDING_SHARE) * final / step)
        lands = np.where(is_vacant, final, np.minimum(step * (land.values / step).round(), most))
        lands[objections.is_refused] = np.nan

        prior = county.numbers("prior")
        change = county.level * final / np.where(prior > 0, prior, np.nan) - 1
        objections = objections.with_values(county, model_values, is_vacant, is_overridden)
        figures = {
            "value": _money(final),
            "low": _money(np.minimum(step * np.floor(low / step), final)),
            "high": _money(np.maximum(step * np.ceil(high / step), final)),
            "status": pd.Categorical(objections.status),
            "prior": _money(prior),
            "change": change.round(4),
            "notes": objections.notes(priced["notes"].where(is_home, "")),
            "land": _money(lands),
            "building": _money(final - lands),
            "model_value": _money(model_values),
            "override": overrides["reason"].reindex(priced.index, fill_value=""),
            "by": overrides["by"].reindex(priced.index, fill_value=""),
            "is_vacant": is_vacant,
            "is_new": _are_new(county) & ~is_vacant,
            "from_prior": estimates * (evidence.factors - 1),
            "from_equals": np.where(is_home, values - estimates * evidence.factors, np.nan),
        }
        table = parcels.table
        others = [name for name in county.account.unused_columns if name in table.names]
        return cls(
            as_of=county.as_of,
            model=_name(county, final),
            made_by=model.id,
            level=county.level,
            ids=parcels.labels,
            kept=pd.DataFrame(
                {name: id_texts(table, name) for name in kept if name not in parcels.key},
                index=priced.index,
            ),
            figures=pd.DataFrame(figures),
            homes=county.typed.homes,
            others=pd.DataFrame({name: table.cells(name) for name in others}, priced.index).astype(
                "str"
            ),
            buildings=parcels.buildings,
            judged=evidence.judged.to_frame("factor"),
            methods=[*evidence.findings, *land.findings, *of_lots.findings],
            land_method=land.findings[0],
            objections=objections.counts,
        )

    def amounts(self, name: str) -> np.ndarray:
        return self.figures[name].to_numpy(float, na_value=np.nan)

    def table(self) -> pd.DataFrame:
        """The rows of `data/roll.csv`."""
        own = pd.concat([self.ids, self.kept], axis=1)
        own.columns = [unused_name(name, (*FIGURES, "assessed")) for name in own]
        figures = self.figures.assign(as_of=self.as_of or "", model=self.model)
        table = pd.concat([own, figures[list(FIGURES)]], axis=1)
        if self.level != 1:
            table["assessed"] = _money((self.amounts("value") * self.level).round(2))
        return table


def _overridden(values: np.ndarray, overrides: pd.DataFrame, step: float) -> np.ndarray:
    scaled = step * (values[overrides.index] * overrides["factor"] / step).round()
    given = overrides["value"].fillna(scaled)
    if given.isna().any():
        line = overrides["line"][given.isna()].iloc[0]
        raise HomeworthError(
            f"Line {line} of the overrides has a factor for a parcel with no value. Give a value."
        )
    found = values.copy()
    found[overrides.index] = given
    return found


def _are_new(county: County) -> np.ndarray:
    """The buildings that the values in force do not hold."""
    since, prior = county.settings.prior_as_of, county.numbers("prior")
    first = int(since[:4]) if since else county.year - 1
    is_built_since = (county.numbers("built") >= first) & (county.numbers("built") <= county.year)
    return is_built_since | ~(prior > 0) | (county.numbers("prior_land") >= prior)


def _name(county: County, values: np.ndarray) -> str:
    """The winner, and a digest of the model, the parcels and their values."""
    homes = pd.util.hash_pandas_object(county.typed.homes, index=False).to_numpy()
    content = county.model.id.encode() + homes.tobytes() + np.nan_to_num(values).tobytes()
    return f"{county.model.about.best}-{hashlib.sha256(content).hexdigest()[:8]}"


def _money(values: np.ndarray) -> pd.Series:
    amounts = pd.Series(values).round(6)
    is_whole = not (amounts % 1 > 0).any() and not amounts.abs().max() > 1e15
    return amounts.astype("Int64") if is_whole else amounts
