"""Keeping a copy of the user's files for DVC to track.

DVC overwrites and deletes what it tracks whenever it checks out a revision, as `dvc exp apply`
does. So it tracks a copy, and never the files that the user adds to and edits.
"""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.params.sections import INDEX, PARCELS, Data

DECISIONS_TEMPLATE = "file,line,decision\n"
SALES_FOLDER = "data/raw"
TO_PRICE_FOLDER = "data/to_price"
# DVC cannot depend on a folder that is not there, and warns of an empty one.
PLACEHOLDER = ".keep"


def input_folders(data: Data) -> list[Path]:
    """The user's own folders. Files of parcels must be in theirs, or DVC would miss a change."""
    if outside := [each for each in data.parcels if Path(each).parent != Path(PARCELS)]:
        raise HomeworthError(f'data.parcels lists "{outside[0]}". Move that file into {PARCELS}.')
    folders = [SALES_FOLDER, TO_PRICE_FOLDER, INDEX, *([PARCELS] if data.parcels else [])]
    return list(map(Path, folders))


def save_inputs(inputs: Iterable[Path], saved: Path) -> None:
    """Make `saved` a copy of the inputs, each under its own name."""
    saved.mkdir(parents=True, exist_ok=True)
    for source in inputs:
        copy = saved / source.name
        if source.is_file():
            shutil.copyfile(source, copy)
            continue
        for file in _files_in(copy):
            if not (source / file).exists() and file.name != PLACEHOLDER:
                log.info(
                    f"{source / file} was in the last run, but is not there now. It is left out."
                )
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(source, copy, copy_function=shutil.copyfile)


def restore_inputs(inputs: Iterable[Path], saved: Path) -> None:
    """Fill in the inputs that are absent, as they are in a clone and in a queued experiment."""
    # DVC runs such an experiment in a folder of its own, and names the workspace in this variable.
    workspace = Path(os.environ.get("DVC_ROOT", "."))
    for place in inputs:
        if _holds_files(place):
            continue
        copy = next(filter(_holds_files, (workspace / place, saved / place.name)), None)
        if copy and copy.is_dir():
            shutil.copytree(copy, place, copy_function=shutil.copyfile, dirs_exist_ok=True)
        elif copy:
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(copy, place)


def _holds_files(path: Path) -> bool:
    return path.is_file() or any(file.name != PLACEHOLDER for file in _files_in(path))


def _files_in(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
