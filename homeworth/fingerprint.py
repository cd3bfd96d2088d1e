"""A hash of the library's code, so that outputs of two versions never mix."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from homeworth.errors import HomeworthError
from homeworth.files import read_json


@cache
def fingerprint() -> str:
    library = Path(__file__).parent
    sources = [path for path in library.rglob("*") if path.suffix in (".py", ".html", ".css")]
    names = sorted(path.relative_to(library).as_posix() for path in sources)
    # A wheel holds copies of the stages here; a checkout does not.
    hashes = [
        name + text_hash(library / name) for name in names if not name.startswith("scaffold/")
    ]
    return hashlib.sha256("".join(hashes).encode()).hexdigest()[:16]


def text_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def read_record(path: Path) -> dict[str, Any]:
    """A project's homeworth.lock."""
    try:
        record = read_json(path)
        return {name: record[name] for name in ("version", "fingerprint", "files")}
    except (ValueError, KeyError, TypeError):
        raise HomeworthError(
            f"{path.name} is damaged, as a merge conflict leaves it. Take either side's version "
            f"(`git checkout --ours {path.name}`), then run `homeworth upgrade`."
        ) from None
