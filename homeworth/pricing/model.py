"""The model file, and what users ask of it."""

import hashlib
import zipfile
from copy import deepcopy
from dataclasses import replace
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
from homeworth.models.blend import Blend
from homeworth.models.member import Member
from homeworth.numerics.blocks import blocks, spread_sample
from homeworth.params import sections
from homeworth.preparation.preparation import Preparation
from homeworth.pricing.about import About
from homeworth.pricing.blanks import SALES, Blanks
from homeworth.pricing.comparables import Comparables, find_comparables
from homeworth.pricing.confidence import declined, grades_of
from homeworth.pricing.effects import effect
from homeworth.pricing.equity import Equity
from homeworth.pricing.explainer import Explainer
from homeworth.pricing.grades import grade_ranks
from homeworth.pricing.known_sales import KnownSales
from homeworth.pricing.market_table import market_table
from homeworth.pricing.matching import match_columns, refuse_misread_columns
from homeworth.pricing.migration.format_1 import from_format_1
from homeworth.pricing.migration.format_2 import from_format_2
from homeworth.pricing.notes import notes_on
from homeworth.pricing.ranges import Estimated, Ranges, check_level
from homeworth.pricing.reasons import reasons
from homeworth.pricing.records import shifted_columns, with_last_records
from homeworth.pricing.vicinity import Vicinity
from homeworth.sales.rows import Rows
from homeworth.sales.schema import Typed
from homeworth.tables.arrow import as_pandas, is_frame
from homeworth.tables.dates import as_datetimes, day_text, read_day
from homeworth.tables.figures import figure_text
from homeworth.tables.table import Table
from homeworth.tables.text import find_column, unused_name

FIGURES = ("estimate", "low", "high", "notes", "fsd", "confidence", "as_of", "model")
# A day of valuation so long before the latest sale is told that later sales had a say.
_BACK_DATED_DAYS = 31
# Rows are priced in blocks of about this many prepared cells, so that memory stays small.
_CELLS_AT_ONCE = 2_000_000
Homes: TypeAlias = pd.DataFrame | Table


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
            "id": self.id,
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
        """The winner's name, and a digest of the version, the sales and its own errors on them."""
        numbers = self.sales.columns.numbers_of(self.sales.homes).values()
        arrays = (self.sales.prices, self.ranges.scores, *numbers)
        content = self.about.homeworth.encode() + b"".join(
            np.nan_to_num(each).astype(np.float32).tobytes() for each in arrays
        )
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
        self,
        frame: Homes,
        as_of: object = None,
        level: float | None = None,
        *,
        partial: bool = False,
        max_fsd: float | None = None,
    ) -> pd.DataFrame:
        """Price homes.

        Parameters
        ----------
        frame : DataFrame
            A row for each home, in pandas, polars or Arrow, with the columns that the model uses.
        as_of : str or date, optional
            The day on which to value every home. By default it is each row's own date, or else
            that of the latest sale.
        level : float, optional
            The share of prices that the ranges should hold. By default it is `ranges.level`.
        partial : bool, default=False
            Whether an absent column counts as blank, and not as an error.
        max_fsd : float, optional
            A home whose forecast standard deviation is larger gets no estimate.

        Returns
        -------
        DataFrame
            The ids, `estimate`, `low`, `high`, `notes`, `fsd`, `confidence`, `as_of` and `model`,
            under the frame's index.
        """
        typed, labels = self.read(_as_table(frame), as_of, partial)
        figures = self.labelled(declined(self.value(typed, as_of, level), max_fsd), labels)
        return figures.set_axis(frame.index) if isinstance(frame, pd.DataFrame) else figures

    def reasons(self, home: Homes | Typed, as_of: object = None) -> pd.DataFrame:
        """Say why one home's estimate is what it is.

        Parameters
        ----------
        home : DataFrame
            One row, as in `frame.iloc[[0]]`.
        as_of : str or date, optional
            The day of valuation, as for `predict`.

        Returns
        -------
        DataFrame
            `reason`, `value` and `amount`: a typical home's estimate, and then what each column
            adds. The amounts sum to the estimate.
        """
        homes, rows = self._one_home(home, as_of)
        return reasons(self.explainer, homes, rows.meta.day[0])

    def comparables(
        self, home: Homes | Typed, as_of: object = None, count: int = 5
    ) -> pd.DataFrame:
        """Find the sales that need the least adjusting to stand for one home.

        Parameters
        ----------
        home : DataFrame
            One row, as in `frame.iloc[[0]]`.
        as_of : str or date, optional
            The day of valuation, as for `predict`.
        count : int, default=5
            How many sales to give.

        Returns
        -------
        DataFrame
            A row for each sale, the best first, with its price, its adjustments and its columns.
        """
        return self.adjusted_sales(home, as_of, count).table()

    def market_index(self) -> pd.DataFrame:
        """Give the level of prices in each month, where the month of the latest sale is 100.

        Returns
        -------
        DataFrame
            `area`, `month`, `level`, the `low` and `high` end of its 95% interval, and the month's
            `sales`. The whole market has an empty `area`. It has no rows if the sales had no dates.
        """
        return market_table(self.sales, self.preparation)

    def adjusted_sales(self, home: Homes | Typed, as_of: object, count: int) -> Comparables:
        homes, rows = self._one_home(home, as_of)
        return find_comparables(homes, rows, self.vicinity, self.explainer, count)

    def importance(self) -> pd.DataFrame:
        """Say how much each column matters.

        Returns
        -------
        DataFrame
            `column` and `importance`: how far an estimate moves, as a share, when that column is
            taken from another sale.
        """
        return self.explainer.importance.copy()

    def effect(self, column: str) -> pd.DataFrame:
        """Show how estimates move with one column.

        Parameters
        ----------
        column : str
            One that the model uses.

        Returns
        -------
        DataFrame
            Each of the column's usual values as `value`, and a typical `estimate` at it.
        """
        features = [each.name for each in self.sales.columns.features]
        return effect(self.explainer, find_column(column, features, "column"))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which holds the sales that it learned from.

        Parameters
        ----------
        path : str or path
            An earlier model file there is replaced, but no other kind of file.
        """
        path = Path(path).expanduser()
        if path.is_dir() or (path.exists() and path.stat().st_size and not is_archive(path)):
            raise HomeworthError(f"{path} exists, and is not a model file. Choose another name.")
        super().save(path)

    def phrases(self) -> pd.DataFrame:
        """List every phrase that was learned from descriptions, the strongest first.

        Returns
        -------
        DataFrame
            `column`, `phrase`, the `share` of descriptions with it, and its `effect` in logs.
        """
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

    def read(
        self, table: Table, as_of: object = None, is_partial: bool = False, fills: bool = True
    ) -> tuple[Typed, pd.DataFrame]:
        """A table's homes, typed; and its ids, under its own names and as they were written."""
        schema = self.sales.columns
        names = match_columns(table, self.sales, as_of is None, is_partial)
        renamed = table.renamed(names)
        if is_partial:
            columns = (*schema.coordinates, *schema.features)
            renamed = renamed.with_blanks(
                [*(n for each in columns for n in each.sources), *schema.text]
            )
        typed = schema.read(renamed)
        refuse_misread_columns(renamed, typed)
        typed = replace(typed, shifted=shifted_columns(typed.homes, self.sales))
        own = {name: own for own, name in names.items()}
        given = [name for name in schema.labels if name in own] or schema.address
        labels = {own[name]: table.cells(own[name]) for name in given if name in own}
        fills = fills and (is_partial or self.sales.fills_blanks)
        return with_last_records(typed, self.sales) if fills else typed, pd.DataFrame(labels)

    @staticmethod
    def labelled(figures: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
        for position, (name, cells) in enumerate(labels.items()):
            figures.insert(position, unused_name(name, FIGURES), cells.array)
        return figures

    def value(self, typed: Typed, as_of: object = None, level: float | None = None) -> pd.DataFrame:
        """The FIGURES of homes that are already typed."""
        rows, period = self.rows_of(typed.homes, as_of), self.sales.period
        figures, days = self.value_rows(rows, typed, level), rows.meta.day
        days = np.nan_to_num(days, nan=period[1]) if period else days
        if period and as_of is not None and len(rows) and days[0] < period[1] - _BACK_DATED_DAYS:
            note = f"back-dated: the model has seen the sales up to {day_text(period[1])}"
            figures["notes"] = (figures["notes"] + f"; {note}").str.removeprefix("; ")
        # Nothing is sure of a column that may be in another unit.
        fsd = figures["fsd"].to_numpy().round(4) * (np.nan if typed.shifted else 1)
        dates = np.datetime_as_string(as_datetimes(days), "D") if period else [""] * len(rows)
        added = {"fsd": fsd, "confidence": grades_of(fsd), "as_of": dates, "model": self.id}
        return figures.assign(**added)

    def value_rows(self, rows: Rows, typed: Typed, level: float | None = None) -> pd.DataFrame:
        if level is None:
            level = self.ranges.level
        else:
            level = sections.Ranges.parse({"level": level}, "ranges").level
            check_level(level, len(self.ranges.scores))
        pieces, priced = blocks(len(rows), self._block_rows), []
        for piece in progress(pieces, len(pieces), "pricing blocks of rows"):
            block, own = (rows.take(piece), typed.take(piece)) if pieces[1:] else (rows, typed)
            estimates, estimated = self._estimate(block)
            evidence, estimated = estimated.evidence, self._doubting_wild_cells(block, estimated)
            ends = self.ranges.around(estimated, level, self.sales.years_outside(block.meta.day))
            notes = notes_on(block, evidence, own, estimates, self.vicinity)
            low, texts = np.minimum(ends["low"], estimates), pd.array(notes, dtype="str")
            figures = (estimates, low, ends["high"], texts, ends["fsd"])
            priced.append(pd.DataFrame(dict(zip(FIGURES, figures, strict=False))))
        return pd.concat(priced, ignore_index=True) if len(priced) > 1 else priced[0]

    def _doubting_wild_cells(self, rows: Rows, estimated: Estimated) -> Estimated:
        """A cell far beyond any sale's may be a slip, so a range reaches the value without it."""
        wild = self.sales.wild_cells(rows) if self.ranges.blanks.patterns else {}
        if not wild:
            return estimated
        at = np.flatnonzero(np.logical_or.reduce(list(wild.values())))
        blank = {name: np.where(cells, np.nan, rows.columns[name]) for name, cells in wild.items()}
        without = self._estimate(replace(rows, columns=rows.columns | blank).take(at))[1]
        reach = np.nan_to_num(estimated.evidence.overstated)
        reach[at] = np.hypot(reach[at], estimated.log_estimates[at] - without.log_estimates)
        return replace(estimated, evidence=replace(estimated.evidence, overstated=reach))

    def calibrated_for_blanks(self, positions: np.ndarray, errors: np.ndarray) -> "Model":
        """`errors` are those of the out-of-fold estimates of the sales at `positions`."""
        level, sample = self.ranges.level, spread_sample(len(positions), SALES)

        def reaches(rows: Rows) -> np.ndarray:
            found = []
            for piece in blocks(len(rows), self._block_rows):
                estimated = self._estimate(rows.take(piece))[1]
                logs = estimated.log_estimates
                ends = self.ranges.around(estimated, level, np.zeros(len(logs)))
                found.append([logs, logs - np.log(ends["low"]), np.log(ends["high"]) - logs])
            return np.hstack(found)

        rows = self.sales.rows_of(self.sales.homes.iloc[positions[sample]])
        blanks = Blanks.fit(
            self.explainer, self.vicinity.space, rows, errors[sample], reaches, level
        )
        return self.model_copy(update={"ranges": self.ranges.model_copy(update={"blanks": blanks})})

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
    """Open a model file of this or any earlier version. Nothing in the file is run.

    Parameters
    ----------
    path : str or path
        A project's is `models/model.homeworth`.

    Returns
    -------
    Model
    """
    return Model.open(Path(path).expanduser())


def _as_table(homes: Homes) -> Table:
    if isinstance(homes, pd.Series):
        homes = homes.to_frame().T
    if isinstance(homes, Table):
        return homes
    if not is_frame(homes):
        raise HomeworthError(f"Give the homes as a DataFrame; got {type(homes).__name__}.")
    return Table.of(as_pandas(homes))
