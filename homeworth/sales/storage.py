"""Splits and folds as folders of Parquet files.

A preparation stage stores a *layer* for each fold: only the columns that it added or changed.
A fold is read by cutting it from the splits and laying each stage's layer over it.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from homeworth.console import progress
from homeworth.frames import open_parquet, read_parquet, write_parquet
from homeworth.sales.folds import FINAL, Fold, FoldPlan, Sales, Splits
from homeworth.sales.rows import Evidence, Rows, Tag
from homeworth.sales.schema import Schema

Step = TypeVar("Step")
# Prefixes that keep a user's column names apart from ours.
_FEATURE, _META, _EVIDENCE = "feature:", "meta:", "evidence:"


def write_splits(folder: Path, splits: Splits) -> None:
    splits.train.schema.save(folder / "schema.zip")
    splits.plan.save(folder / "plan.zip")
    for name, sales in (("train", splits.train), ("test", splits.test)):
        write_parquet(folder / f"{name}.parquet", sales.homes)
        write_parquet(folder / f"{name}_meta.parquet", sales.meta)


def read_splits(folder: Path) -> Splits:
    schema = Schema.open(folder / "schema.zip")
    train, test = (
        Sales(
            schema,
            read_parquet(folder / f"{name}.parquet"),
            read_parquet(folder / f"{name}_meta.parquet"),
        )
        for name in ("train", "test")
    )
    return Splits(train, test, FoldPlan.open(folder / "plan.zip"))


@dataclass(frozen=True)
class StoredFolds(Sequence[Fold]):
    """Folds that are read as they are asked for, so that one is in memory at a time."""

    train: Rows
    test: Rows
    plan: FoldPlan
    names: list[str]
    layers: Sequence[Path]
    # Applied to each fold once it is read.
    finish: Callable[[Fold], Fold] | None = None
    has_features: bool = True

    @classmethod
    def of(cls, splits: Splits, layers: Sequence[Path] = ()) -> Self:
        names = [*splits.plan.names, FINAL]
        return cls(splits.train.rows(), splits.test.rows(), splits.plan, names, layers)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return replace(self, names=self.names[at])
        fold = self.plan.cut(self.names[at], self.train, self.test)
        for folder in self.layers:
            fold = _with_layer(fold, folder / f"{fold.name}.parquet", self.has_features)
        return self.finish(fold) if self.finish else fold

    def __iter__(self) -> Iterator[Fold]:
        return (self[at] for at in range(len(self)))

    def then(self, finish: Callable[[Fold], Fold]) -> Self:
        return replace(self, finish=finish)

    def without_features(self) -> Self:
        """Only the metadata and the evidence, which are much quicker to read."""
        train, test = (Rows({}, {}, rows.meta) for rows in (self.train, self.test))
        return replace(self, train=train, test=test, has_features=False, finish=None)

    def add_layer(self, prepare: Callable[[Fold], tuple[Step, Fold]], folder: Path) -> Step:
        """Prepare each fold and store what changed. Returns the step that was fitted on FINAL."""
        for fold in progress(self, len(self), "folds"):
            step, prepared = prepare(fold)
            _write_layer(folder / f"{fold.name}.parquet", fold, prepared)
        return step


def _write_layer(path: Path, before: Fold, after: Fold) -> None:
    old_train, old_validation = _arrays(before.train), _arrays(before.validation)
    new_train, new_validation = _arrays(after.train), _arrays(after.validation)
    kept = _positions(before.train, after.train.meta.row)
    columns, categories = {}, {}
    for name, values in new_train.items():
        is_unchanged = (
            name in old_train
            and _equal(old_train[name][kept], values)
            and _equal(old_validation[name], new_validation[name])
        )
        if is_unchanged and name != _META + "row":
            continue
        sides = [values, new_validation[name]]
        if isinstance(values, pd.Categorical):
            categories[name] = [side.categories.tolist() for side in sides]
            sides = [side.codes.astype(np.int32) for side in sides]
        columns[name] = np.concatenate(sides)
    if after.evidence and after.evidence is not before.evidence:
        for name, values in after.evidence.arrays().items():
            columns[_EVIDENCE + name] = np.pad(values, (len(after.train), 0))
    about = {"n_train": len(after.train), "tags": after.train.tags, "categories": categories}
    table = pa.table(columns).replace_schema_metadata({"layer": json.dumps(about)})
    write_parquet(path, table)


def _with_layer(fold: Fold, path: Path, features: bool) -> Fold:
    with open_parquet(path) as file:
        about = json.loads(file.schema_arrow.metadata[b"layer"])
        names = [
            name for name in file.schema_arrow.names if features or not name.startswith(_FEATURE)
        ]
        table = file.read(names)
    train, validation = {}, {}
    for name, column in zip(names, table.columns, strict=True):
        sides = np.split(column.to_numpy(), [about["n_train"]])
        if name in about["categories"]:
            sides = [
                pd.Categorical.from_codes(codes, pd.Index(categories, dtype="str"), validate=False)
                for codes, categories in zip(sides, about["categories"][name], strict=True)
            ]
        train[name], validation[name] = sides
    tags = about["tags"] if features else {}
    evidence = _named(validation, _EVIDENCE)
    return Fold(
        fold.name,
        _overlaid(fold.train.take(_positions(fold.train, train[_META + "row"])), train, tags),
        _overlaid(fold.validation, validation, tags),
        fold.plan,
        Evidence(**evidence) if evidence else fold.evidence,
    )


def _overlaid(rows: Rows, layer: dict[str, Any], tags: dict[str, Tag]) -> Rows:
    columns = rows.columns | _named(layer, _FEATURE)
    meta = replace(rows.meta, **_named(layer, _META))
    return Rows({name: columns[name] for name in tags}, tags, meta)


def _arrays(rows: Rows) -> dict[str, Any]:
    meta = {_META + name: values for name, values in rows.meta.arrays().items()}
    return meta | {_FEATURE + name: values for name, values in rows.columns.items()}


def _named(arrays: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {
        name.removeprefix(prefix): values
        for name, values in arrays.items()
        if name.startswith(prefix)
    }


def _positions(rows: Rows, kept: np.ndarray) -> np.ndarray | slice:
    """Where the rows that a step kept are. A step may drop training rows, but not reorder them."""
    return slice(None) if len(kept) == len(rows) else np.flatnonzero(np.isin(rows.meta.row, kept))


def _equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second) or first.dtype != second.dtype:
        return False
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    return bool(first.equals(second))
