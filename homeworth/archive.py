"""Fitted things as plain data: one zip of JSON, .npy arrays, Parquet and XGBoost's UBJSON."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, ValidationError

from homeworth import limits
from homeworth.errors import HomeworthError
from homeworth.files import written_whole

FORMAT_VERSION = 2
MANIFEST = "homeworth.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, pa.ArrowException, EOFError, RuntimeError, OSError)
_NONSENSE = (ValueError, KeyError, TypeError, IndexError, AttributeError, AssertionError)


class Stored(BaseModel):
    """Data that can be saved. Its field names are part of the model file's format."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def save(self, path: str | PathLike[str]) -> None:
        with written_whole(Path(path)) as stream, zipfile.ZipFile(stream, "w") as archive:
            content = self.model_dump(context=archive)
            manifest = json.dumps({"format": FORMAT_VERSION, "content": content})
            # A ZipInfo has a fixed date, so equal content gives an equal file.
            archive.writestr(zipfile.ZipInfo(MANIFEST), manifest, zipfile.ZIP_DEFLATED)

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        if not Path(path).is_file():
            advice = " `dvc repro` builds it." if Path("dvc.yaml").exists() else ""
            raise HomeworthError(f"There is no file {path}.{advice}")
        try:
            with zipfile.ZipFile(path) as archive:
                version, content = _read_manifest(archive, str(path))
                if version < FORMAT_VERSION:
                    content = cls._migrated(content, archive)
                return cls.model_validate(content, context=archive)
        except HomeworthError:
            raise
        except (*_DAMAGE, *_NONSENSE) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            message = f"{path} is damaged or is not a homeworth model file ({cause})."
            raise HomeworthError(message) from error

    @classmethod
    def _migrated(cls, content: Any, archive: zipfile.ZipFile) -> Any:
        """An older format's content in the current one. Only model files outlive a release."""
        raise ValueError("it has an older format")


def is_archive(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()


def require(condition: object, what: str) -> None:
    """Refuse stored data whose shapes or indices do not fit together."""
    if not condition:
        raise ValueError(f"{what} do not fit together")


def _read_manifest(archive: zipfile.ZipFile, path: str) -> tuple[int, Any]:
    unpacked = sum(member.file_size for member in archive.infolist())
    limits.enforce(unpacked, limits.UNPACKED_BYTES, path, "bytes unpacked")
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT_VERSION:
        raise HomeworthError(
            f"{path} has format {manifest['format']}, and this homeworth reads up to "
            f"{FORMAT_VERSION}. Install a newer homeworth."
        )
    return manifest["format"], manifest["content"]


def _member(
    kind: type, ending: str, write: Callable[[Any, Any], object], read: Callable[[bytes], Any]
) -> tuple[PlainValidator, PlainSerializer]:
    """Keep a field as its own file in the zip, with the file's name in the manifest."""

    def load(value: Any, info: Any) -> Any:
        return value if isinstance(value, kind) else read(info.context.read(value))

    def store(value: Any, info: Any) -> str:
        name = f"{len(info.context.filelist)}.{ending}"
        buffer = io.BytesIO()
        write(buffer, value)
        info.context.writestr(zipfile.ZipInfo(name), buffer.getbuffer())
        return name

    return PlainValidator(load), PlainSerializer(store)


def _read_array(content: bytes) -> np.ndarray:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    require(dtype.kind in "biuf", "an array and its type")
    # A view of the bytes, so a false shape cannot make us allocate memory.
    values = np.frombuffer(content, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if by_column else "C")


def read_frame(content: bytes) -> pd.DataFrame:
    return read_arrow(content, "A stored table").to_pandas()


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


Array = Annotated[np.ndarray, *_member(np.ndarray, "npy", np.save, _read_array)]
Frame = Annotated[
    pd.DataFrame,
    *_member(pd.DataFrame, "parquet", lambda stream, frame: frame.to_parquet(stream), read_frame),
]
Ubjson = Annotated[bytes, *_member(bytes, "ubj", io.BytesIO.write, bytes)]
