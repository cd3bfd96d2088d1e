"""Fitted things as plain data: one zip of JSON, .npy arrays, Parquet and XGBoost's UBJSON."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
)

from homeworth import limits
from homeworth.errors import HomeworthError
from homeworth.files import written_whole

FORMAT_VERSION = 3
MANIFEST = "homeworth.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)
_NONSENSE = (ValueError, KeyError, TypeError, IndexError, AttributeError, AssertionError)


@dataclass(frozen=True)
class Opening:
    archive: zipfile.ZipFile
    is_trusted: bool


def needs_checks(info: ValidationInfo) -> bool:
    """Whether what is being validated comes from a file that may be damaged, or a stranger's."""
    return info.context is not None and not info.context.is_trusted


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
    def open(cls, path: str | PathLike[str], is_trusted: bool = False) -> Self:
        """`is_trusted` skips the slow checks, for a file that an earlier stage has just written."""
        if not Path(path).is_file():
            advice = " `dvc repro` builds it." if Path("dvc.yaml").exists() else ""
            raise HomeworthError(f"There is no file {path}.{advice}")
        try:
            with zipfile.ZipFile(path) as archive:
                version, content = _read_manifest(archive, str(path))
                if version < FORMAT_VERSION:
                    content = cls._migrated(content, version, archive)
                return cls.model_validate(content, context=Opening(archive, is_trusted))
        except HomeworthError:
            raise
        except (*_DAMAGE, *_NONSENSE) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            message = f"{path} is damaged or is not a homeworth model file ({cause})."
            raise HomeworthError(message) from error

    @classmethod
    def _migrated(cls, content: Any, version: int, archive: zipfile.ZipFile) -> Any:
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


def zip_member(
    kind: type, ending: str, write: Callable[[Any, Any], object], read: Callable[[bytes], Any]
) -> tuple[PlainValidator, PlainSerializer]:
    """Keep a field as its own file in the zip, with the file's name in the manifest."""

    def load(value: Any, info: Any) -> Any:
        return value if isinstance(value, kind) else read(info.context.archive.read(value))

    def store(value: Any, info: Any) -> str:
        name = f"{len(info.context.filelist)}.{ending}"
        buffer = io.BytesIO()
        write(buffer, value)
        # Whole numbers pack to a fraction of their size; the rest would only cost time.
        packs = isinstance(value, np.ndarray) and value.dtype.kind in "bi"
        method = zipfile.ZIP_DEFLATED if packs else zipfile.ZIP_STORED
        info.context.writestr(zipfile.ZipInfo(name), buffer.getbuffer(), method, compresslevel=1)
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


Array = Annotated[np.ndarray, *zip_member(np.ndarray, "npy", np.save, _read_array)]
Ubjson = Annotated[bytes, *zip_member(bytes, "ubj", io.BytesIO.write, bytes)]
