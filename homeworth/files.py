"""Writing files whole and byte for byte alike on every system, and reading them back."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

# Spreadsheet programs and file managers leave these behind.
_LITTER = (".", "~$", "desktop.ini", "thumbs.db", "__macosx")


def is_litter(name: str) -> bool:
    return name.lower().startswith(_LITTER)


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


def copy_whole(source: Path, destination: Path) -> None:
    with source.open("rb") as original, written_whole(destination) as copy:
        shutil.copyfileobj(original, copy)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as stream:
        stream.write(text.encode("utf-8"))


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
