"""The model file, and what users ask of it."""

from copy import deepcopy
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import ValidationInfo, model_validator

from homeworth.archive import Stored
from homeworth.console import progress
from homeworth.errors import HomeworthError
from homeworth.models.blend import Blend
from homeworth.models.member import Member
from homeworth.numerics.blocks import blocks
from homeworth.params import sections
from homeworth.prepare.preparation import Preparation
from homeworth.reading.dates import read_day
from homeworth.reading.labels import find_column, match_name, unused_name
from homeworth.reading.schema import Typed
from homeworth.reading.table import Table
from homeworth.sampling.rows import Rows
from homeworth.valuation.comparables import find_comparables
from homeworth.valuation.notes import notes_on
from homeworth.valuation.ranges import Evidence, Ranges
from homeworth.valuation.reasons import Questioner
from homeworth.valuation.sales import KnownSales

FIGURES = ("estimate", "low", "high", "notes")
_CELLS_AT_ONCE = 2_000_000
Homes: TypeAlias = pd.DataFrame | Table


class Model(Stored):
    """A fitted price model. It never changes, so threads can share one."""

    sales: KnownSales
    preparation: Preparation
    members: list[Member]
    blend: Blend
    ranges: Ranges
    about: dict[str, Any]

    @model_validator(mode="after")
    def _prices_a_home(self, info: ValidationInfo) -> Self:
        # Names that do not match across a file's parts show here, as it is opened, and not later.
        if info.context is not None:
            self.value(Typed(self.sales.homes.head(1), {}))
        return self

    def __repr__(self) -> str:
        return f"<model of {self.sales.columns.target!r}, from {len(self.sales.prices):,} sales>"

    __str__ = __repr__

    @property
    def info(self) -> dict[str, Any]:
        """What the model was trained on, and how it scored."""
        return deepcopy(self.about)

    def predict(
        self, frame: Homes, as_of: object = None, level: float | None = None
    ) -> pd.DataFrame:
        """The ids, `estimate`, `low`, `high` and `notes` of each row, under the frame's index."""
        table = _as_table(frame)
        figures = self.value(self.sales.columns.read(table), as_of, level)
        ids = [own for name in self.sales.columns.ids if (own := match_name(name, table.names))]
        for position, name in enumerate(ids):
            figures.insert(position, unused_name(name, FIGURES), table.cells(name).array)
        return figures.set_axis(frame.index) if isinstance(frame, pd.DataFrame) else figures

    def reasons(self, home: Homes | Typed, as_of: object = None) -> pd.DataFrame:
        """A typical home's value, then what each column adds: they sum to one home's estimate."""
        homes, rows = self._one_home(home, as_of)
        return self._questioner.reasons(homes, rows.facts.day[0])

    def comparables(
        self, home: Homes | Typed, as_of: object = None, count: int = 5
    ) -> pd.DataFrame:
        """For one home: the sales most near and alike, with prices adjusted to it and its date."""
        weights = dict(self._importance.itertuples(index=False))
        neighbours = self.preparation.features.neighbours
        own_sales = bool(neighbours and neighbours.map.own_sales)
        rows = self._one_home(home, as_of)[1]
        return find_comparables(self.sales, rows, weights, self.estimates, count, own_sales)

    def importance(self) -> pd.DataFrame:
        """How far an estimate moves, as a share, when one column is taken from another sale."""
        return self._importance.copy()

    def effect(self, column: str) -> pd.DataFrame:
        """A typical estimate at each of a column's usual values."""
        traits = [each.name for each in self.sales.columns.traits]
        return self._questioner.effect(find_column(column, traits, "column"))

    def value(self, typed: Typed, as_of: object = None, level: float | None = None) -> pd.DataFrame:
        """The figures for homes that are already typed."""
        level = (
            self.ranges.level
            if level is None
            else sections.Ranges.parse({"level": level}, "ranges").level
        )
        rows, parts = self._rows(typed.homes, as_of), []
        pieces = blocks(len(rows), self._block_rows)
        for piece in progress(pieces, len(pieces), "pricing blocks of rows"):
            block = rows.take(piece) if len(pieces) > 1 else rows
            estimates, evidence = self._appraise(block)
            low, high = self.ranges.around(evidence, level, self.sales.years_past(block.facts.day))
            unreadable = {name: cells[piece] for name, cells in typed.unreadable.items()}
            notes = pd.array(notes_on(block, unreadable, estimates, self.sales), dtype="str")
            figures = (estimates, np.minimum(low, estimates), high, notes)
            parts.append(pd.DataFrame(dict(zip(FIGURES, figures, strict=True))))
        return pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]

    def estimates(self, rows: Rows) -> np.ndarray:
        return np.concatenate(
            [self._appraise(rows.take(piece))[0] for piece in blocks(len(rows), self._block_rows)]
        )

    @property
    def _block_rows(self) -> int:
        return max(_CELLS_AT_ONCE // max(len(member.columns) for member in self.members), 256)

    @property
    def _questioner(self) -> Questioner:
        return Questioner(self.sales, self.estimates)

    @cached_property
    def _importance(self) -> pd.DataFrame:
        return self._questioner.importance()

    def _appraise(self, rows: Rows) -> tuple[np.ndarray, Evidence]:
        prepared = self.preparation.transform(rows)
        each = {member.name: member.estimates(prepared) for member in self.members}
        estimates = self.blend.combine(each)
        logs, disagreement = self.blend.logs(estimates), self.blend.disagreement(each)
        return estimates, Evidence(rows, prepared.facts, logs, disagreement)

    def _rows(self, homes: pd.DataFrame, as_of: object) -> Rows:
        rows = Rows.of(self.sales.columns, homes)
        if as_of is None:
            return rows
        if not self.sales.period:
            raise HomeworthError("A valuation date needs a model that was trained with data.date.")
        return rows.with_facts(day=np.full(len(rows), read_day(as_of, "The valuation date")))

    def _one_home(self, home: Homes | Typed, as_of: object) -> tuple[pd.DataFrame, Rows]:
        homes = (
            home if isinstance(home, Typed) else self.sales.columns.read(_as_table(home))
        ).homes
        if len(homes) != 1:
            raise HomeworthError(f"Give one home, as in frame.iloc[[0]]; got {len(homes)} rows.")
        return homes, self._rows(homes, as_of)


def _as_table(homes: Homes) -> Table:
    if isinstance(homes, pd.Series):
        homes = homes.to_frame().T
    if not isinstance(homes, pd.DataFrame | Table):
        raise HomeworthError(f"Give the homes as a pandas DataFrame; got {type(homes).__name__}.")
    return Table.of(homes) if isinstance(homes, pd.DataFrame) else homes
