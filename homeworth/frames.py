"""Our own tables: as Parquet files, inside a stored zip, and as arrays."""

from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from homeworth import limits
from homeworth.archive import zip_member
from homeworth.files import written_whole

# Up to this many rows, a call for each column costs more than a copy of them all.
FEW_ROWS = 256


def float_columns(frame: pd.DataFrame, names: list[str]) -> dict[str, np.ndarray]:
    if len(frame) > FEW_ROWS:
        return {name: frame[name].to_numpy(float) for name in names}
    matrix = frame.take(frame.columns.get_indexer(names), axis=1).to_numpy(float)
    return dict(zip(names, np.ascontiguousarray(matrix.T), strict=True))


def pack(stream: BinaryIO, table: pa.Table | pd.DataFrame) -> None:
    """As Parquet, with each column in the encoding that makes it smallest."""
    if isinstance(table, pd.DataFrame):
        # Parquet counts rows by its columns, so a frame with none must store its index as one.
        table = pa.Table.from_pandas(table, preserve_index=table.columns.empty or None)
    encodings = {}
    for name, column in zip(table.column_names, table.slice(0, 5_000).columns, strict=True):
        if pa.types.is_int64(column.type):
            encodings[name] = "DELTA_BINARY_PACKED"
        elif pa.types.is_float32(column.type) or (
            pa.types.is_float64(column.type) and len(column.unique()) > 0.5 * len(column)
        ):
            encodings[name] = "BYTE_STREAM_SPLIT"
    pq.write_table(
        table,
        stream,
        use_dictionary=[name for name in table.column_names if name not in encodings],
        column_encoding=encodings,
        write_statistics=False,
        compression="zstd",
    )


def write_parquet(path: Path, table: pa.Table | pd.DataFrame) -> None:
    with written_whole(path) as stream:
        pack(stream, table)


def open_parquet(path: Path) -> pq.ParquetFile:
    # By its path: Arrow's threads may let go of a Python stream after Python has shut down.
    return pq.ParquetFile(path)


def read_parquet(path: Path) -> pd.DataFrame:
    with open_parquet(path) as file:
        frame = file.read().to_pandas()
    release_memory()
    return frame


def release_memory() -> None:
    """Arrow keeps the memory that it has freed, where NumPy and XGBoost cannot use it."""
    pa.default_memory_pool().release_unused()


def read_frame(content: bytes) -> pd.DataFrame:
    try:
        return read_arrow(content, "A stored table").to_pandas()
    except pa.ArrowException as error:
        raise ValueError(str(error)) from error


def read_arrow(content: bytes, name: str) -> pa.Table:
    """A Parquet file, once it is sure to fit: a few kilobytes can stand for many gigabytes."""
    about = pq.read_metadata(pa.BufferReader(content))
    limits.enforce(about.num_rows, limits.ROWS, name, "rows")
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
    leaves = [about.schema.column(at) for at in range(about.num_columns)]
    # No type of a fixed size takes more than eight bytes, unless it says so.
    widths = {leaf.path: max(leaf.length, 8) for leaf in leaves}
    size = sum(
        max(chunk.total_uncompressed_size, chunk.num_values * widths[chunk.path_in_schema])
        for chunk in chunks
    )
    limits.enforce(size, limits.UNPACKED_BYTES, name, "bytes unpacked")
    # Read as dictionaries, texts show their full size without taking it up.
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    # Without threads, which may let go of Python's bytes after Python has shut down.
    file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts, pre_buffer=False)
    for path in texts:
        for batch in file.iter_batches(columns=[path], use_threads=False):
            size += sum(map(_text_bytes, batch.columns))
            limits.enforce(size, limits.UNPACKED_BYTES, name, "bytes unpacked")
    return pq.ParquetFile(pa.BufferReader(content), pre_buffer=False).read(use_threads=False)


def _text_bytes(values: pa.Array) -> int:
    if isinstance(values, pa.DictionaryArray):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    if isinstance(values, pa.StructArray):
        return sum(map(_text_bytes, values.flatten()))
    return _text_bytes(values.values) if hasattr(values, "values") else values.nbytes


Frame = Annotated[pd.DataFrame, *zip_member(pd.DataFrame, "parquet", pack, read_frame)]
