"""Valuing every parcel as of one day."""

import hashlib
import json
from typing import Self

import numpy as np
import pandas as pd

from homeworth.archive import Stored
from homeworth.checks.account import Account
from homeworth.frames import Frame
from homeworth.params import sections
from homeworth.pricing.model import Model
from homeworth.reassessment.status import NOT_VALUED, Objections
from homeworth.sales.inference import number_column
from homeworth.sales.parcels import Parcels
from homeworth.sales.schema import id_texts
from homeworth.tables.dates import day_text
from homeworth.tables.text import unused_name

FIGURES = ("value", "low", "high", "status", "prior", "change", "as_of", "model", "notes")


class Roll(Stored):
    """Each frame has a row for each parcel."""

    as_of: str | None
    model: str
    # The legal level: the values in force are this share of market values.
    level: float
    # The parcel ids under the roll's own names, the kept columns, and the FIGURES.
    ids: Frame
    kept: Frame
    figures: Frame
    # The parcels as the model read them, and the other columns that a page may group them by.
    homes: Frame
    others: Frame
    findings: list[str]
    # How many parcels each objection applies to.
    objections: dict[str, int]

    @classmethod
    def of(
        cls,
        model: Model,
        parcels: Parcels,
        account: Account,
        data: sections.Data,
        settings: sections.Roll,
        level: float = 1.0,
    ) -> Self:
        table, period = parcels.table, model.sales.period
        kept = [table.find(name, "roll.keep") for name in settings.keep]
        as_of = settings.as_of or (day_text(period[1]) if period else None)
        typed = model.read(table, as_of)[0]
        rows = model.rows_of(typed.homes, as_of if period else None)
        priced = model.value_rows(rows, typed.unreadable)
        objections = Objections.of(model, parcels, account, data, rows, priced)
        status, step = objections.status, settings.round
        amounts = priced[["estimate", "low", "high"]].mask(pd.Series(status == NOT_VALUED)) / step
        value = np.maximum(amounts["estimate"].round(), 1)
        prior = np.full(len(table), np.nan)
        if data.prior:
            prior = number_column(table, table.find(data.prior, "data.prior"), True).read(table)[0]
        figures = {
            "value": _money(step * value),
            "low": _money(step * np.floor(amounts["low"])),
            "high": _money(step * np.maximum(np.ceil(amounts["high"]), value)),
            "status": pd.Categorical(status),
            "prior": _money(pd.Series(prior)),
            "change": (level * step * value / np.where(prior > 0, prior, np.nan) - 1).round(4),
            "notes": objections.before(priced["notes"]),
        }
        others = [name for name in account.unused_columns if name in table.names]
        return cls(
            as_of=as_of,
            model=model_name(model),
            level=level,
            ids=parcels.labels,
            kept=pd.DataFrame(
                {name: id_texts(table, name) for name in kept if name not in parcels.key},
                index=priced.index,
            ),
            figures=pd.DataFrame(figures),
            homes=typed.homes,
            others=pd.DataFrame({name: table.cells(name) for name in others}, priced.index).astype(
                "str"
            ),
            findings=parcels.findings,
            objections=objections.counts,
        )

    def amounts(self, name: str) -> np.ndarray:
        return self.figures[name].to_numpy(float, na_value=np.nan)

    def table(self) -> pd.DataFrame:
        """The rows of `data/roll.csv`."""
        own = pd.concat([self.ids, self.kept], axis=1)
        own.columns = [unused_name(name, FIGURES) for name in own]
        figures = self.figures.assign(as_of=self.as_of or "", model=self.model)
        table = pd.concat([own, figures[list(FIGURES)]], axis=1)
        if self.level != 1:
            assessed = pd.Series(self.amounts("value") * self.level).round(2)
            table[unused_name("assessed", table.columns)] = _money(assessed)
        return table


def model_name(model: Model) -> str:
    """The winner, and a digest of the version, the settings and the prices that made it."""
    about = json.dumps([model.about.homeworth, model.about.params], sort_keys=True)
    digest = hashlib.sha256(about.encode() + np.sort(model.sales.prices).tobytes())
    return f"{model.about.best}-{digest.hexdigest()[:8]}"


def _money(amounts: pd.Series) -> pd.Series:
    amounts = amounts.round(6)
    return (
        amounts
        if (amounts % 1 > 0).any() or amounts.abs().max() > 1e15
        else amounts.astype("Int64")
    )
