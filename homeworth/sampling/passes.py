"""A pass is a pair: rows to fit on, and rows to apply the fit to. It is stored as Parquet."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from homeworth.console import progress
from homeworth.files import written_whole
from homeworth.sampling.rows import Facts, Rows, Tag

FINAL = "final"
_FEATURE = "feature:"


class Step(Protocol):
    def transform(self, rows: Rows) -> Rows: ...


FittedStep = TypeVar("FittedStep", bound=Step)


@dataclass(frozen=True)
class Pass:
    name: str
    fit: Rows
    apply: Rows

    @classmethod
    def read(cls, folder: Path, name: str, tags: Collection[Tag] | None = None) -> "Pass":
        """With `tags`, only the columns that have one of them."""
        with (folder / f"{name}.parquet").open("rb") as stream:
            file = pq.ParquetFile(stream)
            about = json.loads(file.schema_arrow.metadata[b"pass"])
            wanted = {name: tag for name, tag in about["tags"] if tags is None or tag in tags}
            stored = [*about["facts"], *(_FEATURE + name for name in wanted)]
            table = file.read(stored)
        parts = table.slice(0, about["fit_rows"]), table.slice(about["fit_rows"])
        return cls(name, *(_rows_of(part, about, wanted) for part in parts))

    def write(self, folder: Path) -> None:
        labels = {
            name: _shared_labels(self.fit.columns[name], self.apply.columns[name])
            for name in self.fit.named("label")
        }
        about = {
            "fit_rows": len(self.fit),
            "facts": list(self.fit.facts.arrays()),
            "tags": list(self.fit.tags.items()),
            "labels": {name: list(names) for name, names in labels.items()},
        }
        tables = [_table_of(rows, labels) for rows in (self.fit, self.apply)]
        table = pa.concat_tables(tables).replace_schema_metadata({"pass": json.dumps(about)})
        with written_whole(folder / f"{self.name}.parquet") as stream:
            pq.write_table(
                table, stream, use_dictionary=False, write_statistics=False, compression="lz4"
            )


def stored_folds(folder: Path) -> list[str]:
    return [f"fold_{number}" for number in range(len(list(folder.glob("fold_*.parquet"))))]


def read_passes(folder: Path) -> Iterator[Pass]:
    names = [*stored_folds(folder), FINAL]
    return (Pass.read(folder, name) for name in progress(names, len(names), "passes"))


def make_passes(training: Rows, test: Rows, folds: int, by_time: bool) -> Iterator[Pass]:
    fold = training.facts.fold
    for number in range(folds):
        judged = fold == number if folds > 1 else fold >= 0
        fitted = fold < number if by_time else ~judged
        yield Pass(f"fold_{number}", training.take(fitted), training.take(judged))
    yield Pass(FINAL, training, test)


def prepare_passes(
    fit: Callable[[Rows], tuple[FittedStep, Rows]], passes: Iterable[Pass], destination: Path
) -> FittedStep:
    """Fit a step in each pass on that pass's own fit rows. Returns the last pass's step."""
    for each in passes:
        step, fitted = fit(each.fit)
        Pass(each.name, fitted, apply_blind(step, each.apply)).write(destination)
    return step


def apply_blind(step: Step, rows: Rows) -> Rows:
    """Transform rows with their prices hidden, so that no step can read them by mistake."""
    blind = rows.with_facts(price=np.full(len(rows), np.nan))
    return step.transform(blind).with_facts(price=rows.facts.price)


def as_matrices(prepared: Pass) -> Pass:
    """The pass as models read it."""
    return Pass(prepared.name, prepared.fit.fitting().narrowed(), prepared.apply.narrowed())


def _shared_labels(fit: pd.Categorical, apply: pd.Categorical) -> pd.Index:
    return fit.categories.union(apply.categories, sort=False)


def _table_of(rows: Rows, labels: dict[str, pd.Index]) -> pa.Table:
    columns = {
        _FEATURE + name: values.set_categories(labels[name]).codes if name in labels else values
        for name, values in rows.columns.items()
    }
    return pa.table({**rows.facts.arrays(), **columns})


def _rows_of(table: pa.Table, about: dict[str, Any], tags: dict[str, Tag]) -> Rows:
    columns = {name: table[_FEATURE + name].to_numpy() for name in tags}
    for name in about["labels"].keys() & tags.keys():
        columns[name] = pd.Categorical.from_codes(
            columns[name], pd.Index(about["labels"][name], dtype="str")
        )
    return Rows(columns, tags, Facts(**{name: table[name].to_numpy() for name in about["facts"]}))
