"""The final fold as two plain tables, which the final fit reads, and so can anyone's own code."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from homeworth.frames import open_parquet, write_parquet
from homeworth.sales.folds import Fold
from homeworth.sales.rows import Rows
from homeworth.tables.text import unused_name

OFFSET = "offset of the log price"


def write_prepared(fold: Fold, target: str, train: Path, test: Path) -> None:
    """The index is each sale's position in the user's table. Only `train` has prices."""
    tags = fold.train.tags
    names = {"offset": unused_name(OFFSET, tags)} if fold.train.meta.offset.any() else {}
    for path, rows, meta in (
        (train, fold.train, names | {"price": unused_name(target, tags)}),
        (test, fold.validation, names),
    ):
        columns = {name: rows.columns[name] for name in tags}
        columns |= {name: getattr(rows.meta, field) for field, name in meta.items()}
        table = pa.Table.from_pandas(
            pd.DataFrame(columns, rows.meta.row, copy=False), preserve_index=True
        )
        about = {b"prepared": json.dumps({"tags": tags, "meta": meta})}
        write_parquet(path, table.replace_schema_metadata(table.schema.metadata | about))


def read_prepared(fold: Fold, train: Path, test: Path) -> Fold:
    """`fold` gives the metadata that the tables lack."""
    return replace(fold, train=_read(train, fold.train), validation=_read(test, fold.validation))


def _read(path: Path, rows: Rows) -> Rows:
    with open_parquet(path) as file:
        about = json.loads(file.schema_arrow.metadata[b"prepared"])
        table = file.read([*about["tags"], *about["meta"].values()])
    columns = {name: table[name].to_numpy() for name in about["tags"]}
    meta = {field: table[name].to_numpy() for field, name in about["meta"].items()}
    return Rows(columns, about["tags"], replace(rows.meta, **meta))
