"""The parcels of a roll, as their own pages show them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from homeworth.reassessment.roll import Roll
from homeworth.reports.valuation_page import Subject
from homeworth.sales.ids import IdKeys
from homeworth.sales.schema import Typed


@dataclass(frozen=True)
class Appeals:
    roll: Roll
    # The account's sales that were left out.
    left_out: pd.DataFrame

    @cached_property
    def _sold(self) -> IdKeys:
        # The ids follow `file` and `line`, the parcel's first.
        return IdKeys.of(*(self.left_out.iloc[:, 2 + at] for at in range(self.roll.ids.shape[1])))

    def subject(self, row: int) -> Subject:
        roll, buildings = self.roll, self.roll.buildings
        figures = roll.figures.iloc[row].to_dict()
        figures["prior"] = np.nan if pd.isna(figures["prior"]) else figures["prior"]
        own = [] if buildings is None else buildings[buildings["parcel"] == row].to_dict("records")
        (last,) = self._sold.find(IdKeys.of(*(cells.iloc[[row]] for _, cells in roll.ids.items())))
        return Subject(
            "A parcel of the roll",
            Typed(roll.homes.iloc[[row]], {}),
            roll.as_of,
            on_roll=figures
            | {"model": roll.model, "buildings": own, "land_method": roll.land_method},
            left_out=self.left_out.iloc[self._sold.rows_like(last) if last >= 0 else []],
        )
