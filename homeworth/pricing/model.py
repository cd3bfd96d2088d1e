"""The model file, and what users ask of it."""

import hashlib
import json
import zipfile
from copy import deepcopy
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import ValidationInfo, model_validator

from homeworth.archive import Stored, is_archive, needs_checks
from homeworth.console import progress
from homeworth.errors import HomeworthError
from homeworth.frames import Frame
from homeworth.models.blend import Blend
from homeworth.models.member import Member
from homeworth.numerics.blocks import blocks
from homeworth.params import sections
from homeworth.preparation.preparation import Preparation
from homeworth.pricing.comparables import Comparables, find_comparables
from homeworth.pricing.effects import effect
from homeworth.pricing.equity import Equity
from homeworth.pricing.explainer import Explainer
from homeworth.pricing.grades import grade_ranks
from homeworth.pricing.known_sales import KnownSales
from homeworth.pricing.matching import match_columns, refuse_misread_columns
from homeworth.pricing.migration.format_1 import from_format_1
from homeworth.pricing.migration.format_2 import from_format_2
from homeworth.pricing.notes import notes_on
from homeworth.pricing.ranges import Estimated, Ranges, check_level
from homeworth.pricing.reasons import reasons
from homeworth.pricing.vicinity import Vicinity
from homeworth.sales.rows import Rows
from homeworth.sales.schema import Typed
from homeworth.tables.arrow import as_pandas, is_frame
from homeworth.tables.dates import day_text, read_day
from homeworth.tables.figures import figure_text
from homeworth.tables.table import Table
from homeworth.tables.text import find_column, unused_name

FIGURES = ("estimate", "low", "high", "notes")
# Rows are priced in blocks of about this many prepared cells, so that memory stays small.
_CELLS_AT_ONCE = 2_000_000
Homes: TypeAlias = pd.DataFrame | Table


class Measured(Stored):
    """How the estimates and the ranges did, on the test sales or else in cross-validation."""

    on_test: bool
    sales: int
    miss: float
    coverage: float

    @classmethod
    def of(cls, prices: np.ndarray, figures: pd.DataFrame, on_test: bool) -> Self:
        inside = (figures["low"] <= prices) & (prices <= figures["high"])
        miss = (figures["estimate"] / prices - 1).abs().median()
        return cls(on_test=on_test, sales=len(prices), miss=miss, coverage=inside.mean())


class About(Stored):
    # The version that trained the model.
    homeworth: str
    best: str
    metric: sections.Metric
    cv: dict[str, float | None]
    includes_test_sales: bool
    # A file of format 1 has neither.
    params: dict[str, Any] | None
    leaderboard: Frame | None
    # Files of formats 1 and 2 lack this.
    measured: Measured | None = None


class Model(Stored):
    """A fitted price model. It never changes, so threads can share one."""

    sales: KnownSales
    preparation: Preparation
    members: list[Member]
    blend: Blend
    equity: Equity | None = None
    ranges: Ranges
    about: About

    @classmethod
    def _migrated(cls, content: Any, version: int, archive: zipfile.ZipFile) -> Any:
        return from_format_2(from_format_1(content, archive) if version == 1 else content)

    @model_validator(mode="after")
    def _prices_a_home(self, info: ValidationInfo) -> Self:
        # Names that do not match across a file's parts show here, as it is opened, and not later.
        if needs_checks(info):
            rows = Rows.of(self.sales.columns, self.sales.homes.head(1))
            self.ranges.around(self._estimate(rows)[1], self.ranges.level, np.zeros(1))
        return self

    def __repr__(self) -> str:
        lines = [f"  {title}: {text}" for title, text in self._summary().items()]
        return "\n".join([f"homeworth model of {self.sales.columns.target!r}", *lines])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{title}</th><td style="text-align: left">{escape(text)}</td></tr>'
            for title, text in self._summary().items()
        )
        title = f"homeworth model of {escape(self.sales.columns.target)}"
        return f"<table><caption>{title}</caption>{rows}</table>"

    @property
    def info(self) -> dict[str, Any]:
        """What the model was trained on, and how it scored."""
        schema, period = self.sales.columns, self.sales.period
        return {
            "homeworth": self.about.homeworth,
            "best": self.about.best,
            "weights": dict(self.blend.weights),
            "metric": self.about.metric,
            "cv": dict(self.about.cv),
            "level": self.ranges.level,
            "target": schema.target,
            "columns": [*(column.name for column in schema.columns), *schema.text],
            "sales": len(self.sales.prices),
            "screened": int((~self.sales.is_market).sum()),
            "period": [day_text(day) for day in period] if period else None,
            "includes_test_sales": self.about.includes_test_sales,
        }

    @cached_property
    def id(self) -> str:
        """The winner's name, and a digest of the version, the settings and the sales."""
        about = [self.about.homeworth, self.about.params, self.about.includes_test_sales]
        homes = self.sales.homes.set_axis(range(self.sales.homes.shape[1]), axis=1)
        sales = pd.util.hash_pandas_object(homes.assign(price=self.sales.prices), index=False)
        content = json.dumps(about, sort_keys=True).encode() + np.sort(sales.to_numpy()).tobytes()
        return f"{self.about.best}-{hashlib.sha256(content).hexdigest()[:8]}"

    @property
    def params(self) -> dict[str, Any] | None:
        """The settings that it was trained with, shaped like params.yaml."""
        return deepcopy(self.about.params)

    @property
    def leaderboard(self) -> pd.DataFrame | None:
        """A row for each model that competed, the winner first."""
        return deepcopy(self.about.leaderboard)

    def predict(
        self, frame: Homes, as_of: object = None, level: float | None = None
    ) -> pd.DataFrame:
        """The ids, `estimate`, `low`, `high` and `notes` of each row, under the frame's index."""
        typed, labels = self.read(_as_table(frame), as_of)
        figures = self.labelled(self.value(typed, as_of, level), labels)
        return figures.set_axis(frame.index) if isinstance(frame, pd.DataFrame) else figures

    def reasons(self, home: Homes | Typed, as_of: object = None) -> pd.DataFrame:
        """A typical home's value, then what each column adds: they sum to one home's estimate."""
        homes, rows = self._one_home(home, as_of)
        return reasons(self.explainer, homes, rows.meta.day[0])

    def comparables(
        self, home: Homes | Typed, as_of: object = None, count: int = 5
    ) -> pd.DataFrame:
        """For one home: the sales that need the least adjusting to it and to its date."""
        return self.adjusted_sales(home, as_of, count).table()

    def adjusted_sales(self, home: Homes | Typed, as_of: object, count: int) -> Comparables:
        homes, rows = self._one_home(home, as_of)
        return find_comparables(homes, rows, self.vicinity, self.explainer, count)

    def importance(self) -> pd.DataFrame:
        """How far an estimate moves, as a share, when one column is taken from another sale."""
        return self.explainer.importance.copy()

    def effect(self, column: str) -> pd.DataFrame:
        """A typical estimate at each of a column's usual values."""
        features = [each.name for each in self.sales.columns.features]
        return effect(self.explainer, find_column(column, features, "column"))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file. It replaces an earlier one, but no other kind of file."""
        path = Path(path).expanduser()
        if path.is_dir() or (path.exists() and path.stat().st_size and not is_archive(path)):
            raise HomeworthError(f"{path} exists, and is not a model file. Choose another name.")
        super().save(path)

    def phrases(self) -> pd.DataFrame:
        """Every phrase that it learned from descriptions, with its effect, the strongest first."""
        step = self.preparation.features.descriptions
        return (
            step.phrases()
            if step
            else pd.DataFrame(columns=["column", "phrase", "share", "effect"])
        )

    def report(self, path: str | PathLike[str]) -> None:
        raise HomeworthError(
            "A model file does not hold what a report needs. Call report on the model that "
            "homeworth.fit returned, or open the report.html that `dvc repro` wrote."
        )

    def read(self, table: Table, as_of: object = None) -> tuple[Typed, pd.DataFrame]:
        """A table's homes, typed; and its ids, under its own names and as they were written."""
        schema, names = self.sales.columns, match_columns(table, self.sales, as_of is None)
        renamed = table.renamed(names)
        typed = schema.read(renamed)
        refuse_misread_columns(renamed, typed)
        own = {name: own for own, name in names.items()}
        labels = {own[name]: table.cells(own[name]) for name in schema.labels if name in own}
        return typed, pd.DataFrame(labels)

    @staticmethod
    def labelled(figures: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
        for position, (name, cells) in enumerate(labels.items()):
            figures.insert(position, unused_name(name, FIGURES), cells.array)
        return figures

    def value(self, typed: Typed, as_of: object = None, level: float | None = None) -> pd.DataFrame:
        """The figures for homes that are already typed."""
        return self.value_rows(self.rows_of(typed.homes, as_of), typed.unreadable, level)

    def value_rows(
        self, rows: Rows, unreadable: dict[str, np.ndarray], level: float | None = None
    ) -> pd.DataFrame:
        if level is None:
            level = self.ranges.level
        else:
            level = sections.Ranges.parse({"level": level}, "ranges").level
            check_level(level, len(self.ranges.scores))
        pieces, priced = blocks(len(rows), self._block_rows), []
        for piece in progress(pieces, len(pieces), "pricing blocks of rows"):
            block = rows.take(piece) if len(pieces) > 1 else rows
            estimates, estimated = self._estimate(block)
            low, high = self.ranges.around(estimated, level, self.sales.years_past(block.meta.day))
            unread = {name: cells[piece] for name, cells in unreadable.items()}
            notes = pd.array(
                notes_on(block, estimated.evidence, unread, estimates, self.vicinity), dtype="str"
            )
            figures = (estimates, np.minimum(low, estimates), high, notes)
            priced.append(pd.DataFrame(dict(zip(FIGURES, figures, strict=True))))
        return pd.concat(priced, ignore_index=True) if len(priced) > 1 else priced[0]

    def estimates(self, rows: Rows) -> np.ndarray:
        pieces = blocks(len(rows), self._block_rows)
        return np.concatenate([self._estimate(rows.take(piece))[0] for piece in pieces])

    def corrected(self, estimates: np.ndarray, days: np.ndarray) -> np.ndarray:
        """With the correction for equity, if the model has one."""
        if not self.equity:
            return estimates
        return self.equity.apply(estimates, self.preparation.features.market_level(days))

    @property
    def _block_rows(self) -> int:
        return max(_CELLS_AT_ONCE // max(len(member.columns) for member in self.members), 256)

    @cached_property
    def explainer(self) -> Explainer:
        orders = (self.about.params or {}).get("encode", {}).get("ordered", [])
        return Explainer(
            self.sales, self.preparation, self.estimates, grade_ranks(self.sales, orders)
        )

    @cached_property
    def vicinity(self) -> Vicinity:
        neighbours = self.preparation.features.neighbours
        has_line = neighbours and not self.sales.columns.coordinates
        return Vicinity(self.sales, neighbours.map.space if neighbours and has_line else "map")

    def _estimate(self, rows: Rows) -> tuple[np.ndarray, Estimated]:
        prepared, evidence = self.preparation.transform(rows)
        by_member = {member.name: member.predict(prepared) for member in self.members}
        estimates = self.corrected(self.blend.combine(by_member), prepared.meta.day)
        return estimates, Estimated(
            homes=rows,
            evidence=evidence,
            log_estimates=self.blend.logs(estimates),
            day=prepared.meta.day,
            offset=prepared.meta.offset,
            disagreement=self.blend.disagreement(by_member),
        )

    def rows_of(self, homes: pd.DataFrame, as_of: object) -> Rows:
        rows = self.sales.rows_of(homes)
        if as_of is None:
            return rows
        if not self.sales.period:
            raise HomeworthError("A valuation date needs a model that was trained with data.date.")
        return rows.with_meta(day=np.full(len(rows), read_day(as_of, "The valuation date")))

    def _one_home(self, home: Homes | Typed, as_of: object) -> tuple[pd.DataFrame, Rows]:
        typed = home if isinstance(home, Typed) else self.read(_as_table(home), as_of)[0]
        if len(typed.homes) != 1:
            raise HomeworthError(
                f"Give one home, as in frame.iloc[[0]]; got {len(typed.homes)} rows."
            )
        return typed.homes, self.rows_of(typed.homes, as_of)

    def _summary(self) -> dict[str, str]:
        info, metric = self.info, self.about.metric
        period = ", {} to {}".format(*info["period"]) if info["period"] else ""
        shares = ", ".join(f"{name} {share:.0%}" for name, share in info["weights"].items())
        errors = {"cross-validated": (info["cv"][metric], info["cv"]["mdape"])}
        board = self.about.leaderboard
        if board is not None and board[f"test_{metric}"].notna().any():
            errors["on test sales"] = board[f"test_{metric}"][0], board["test_mdape"][0]
        return {
            "learned from": f"{info['sales']:,} sales and {len(info['columns'])} columns{period}",
            "winner": info["best"] + (f" ({shares})" if len(info["weights"]) > 1 else ""),
            **{
                title: f"{metric.upper()} {figure_text(error)}, and typically off by {miss:.1%}"
                for title, (error, miss) in errors.items()
            },
        }


def load(path: str | PathLike[str]) -> Model:
    """Open a model file. Nothing in the file is run."""
    return Model.open(Path(path).expanduser())


def _as_table(homes: Homes) -> Table:
    if isinstance(homes, pd.Series):
        homes = homes.to_frame().T
    if isinstance(homes, Table):
        return homes
    if not is_frame(homes):
        raise HomeworthError(f"Give the homes as a DataFrame; got {type(homes).__name__}.")
    return Table.of(as_pandas(homes))
