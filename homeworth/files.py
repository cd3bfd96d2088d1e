"""Writing files whole and byte for byte alike on every system, and reading them back."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow.parquet as pq


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` only once all of it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as stream:
            yield stream
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as stream:
        stream.write(text.encode("utf-8"))


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_parquet(path: Path, frame: pd.DataFrame) -> None:
    with written_whole(path) as stream:
        frame.to_parquet(stream, compression="zstd")


def open_parquet(path: Path) -> pq.ParquetFile:
    import pyarrow.parquet as pq

    # By its path: Arrow's threads may let go of a Python stream after Python has shut down.
    return pq.ParquetFile(path)


def read_parquet(path: Path) -> pd.DataFrame:
    with open_parquet(path) as file:
        return file.read().to_pandas()
