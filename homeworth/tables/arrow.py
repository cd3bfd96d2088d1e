"""Frames and Parquet files as cells, whichever library made them and whatever their types."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from homeworth.tables.text import cell_text

# Without these, whole numbers with a missing value among them would become floats.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def is_frame(table: object) -> bool:
    """Whether it is a frame of pandas, polars, Arrow, or any library that speaks Arrow."""
    return hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")


def as_pandas(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    table = pa.table(table)
    columns = {at: plain_column(column) for at, column in enumerate(table.columns)}
    return pd.DataFrame(columns, copy=False).set_axis(table.column_names, axis=1)


def plain_column(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_nested(column.type):
        return pd.Series(column.to_pylist(), dtype=object)
    if pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    return column.to_pandas(types_mapper=_NULLABLE.get)


def flat_cell(cell: Any) -> Any:
    """A list as people write one: `Pool; Garage`."""
    return "; ".join(map(cell_text, cell)) if isinstance(cell, list | np.ndarray) else cell
