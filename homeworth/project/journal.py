"""The history of the user's files: each version's checksum, and the versions that it replaced.

It is what tells a colleague's newer file from an old revision's. Lines are only ever added, so git
merges two journals by keeping the lines of both.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from homeworth.files import is_litter, write_text
from homeworth.repository import git

REMOVED = "removed"
_HEADER = (
    "# Each version of your data files: its id, the ids that it replaced, its MD5, its name.\n"
)
_LINE = r'([0-9a-f]+) ([0-9a-f,]+|-) ([0-9a-f]{32}|removed) ("[^"\\]*(?:\\.[^"\\]*)*")'


def digest_of(path: Path) -> str:
    """The MD5, under which DVC's cache holds the content too."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


@dataclass(frozen=True)
class Version:
    id: str
    parents: tuple[str, ...]
    digest: str
    # Its path within the saved copy.
    name: str

    @classmethod
    def after(cls, parents: Iterable["Version"], digest: str, name: str) -> Self:
        """The same change gets the same id in every workspace."""
        ids = tuple(sorted(each.id for each in parents))
        key = hashlib.sha256(json.dumps([ids, digest, name]).encode()).hexdigest()
        return cls(key[:12], ids, digest, name)

    def __str__(self) -> str:
        return f"{self.id} {','.join(self.parents) or '-'} {self.digest} {json.dumps(self.name)}\n"


@dataclass(frozen=True)
class Journal:
    versions: tuple[Version, ...] = ()
    # The lines that the user has commented out, to do without a file that cannot be had.
    given_up: tuple[Version, ...] = ()

    @classmethod
    def read(cls, path: Path) -> Self:
        text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
        return cls(_versions_in(text, ""), _versions_in(text, "# *"))

    @classmethod
    def committed(cls, path: Path) -> Self:
        """Every line of this commit and earlier ones, since `dvc exp apply` rewinds the file.

        Of the lines that no commit has, only new files count: looking at a colleague's experiment
        must not edit or remove the user's own.
        """
        present = cls.read(path)
        if not Path(".git").exists():
            return present
        options = ["--patch", "--full-history", "--reverse", "--format=", "--no-ext-diff"]
        heads = ["--ignore-missing", "HEAD", "MERGE_HEAD", "REBASE_HEAD"]
        earlier = _versions_in(git("log", "--no-color", *options, *heads, "--", str(path)), r"\+")
        names = {each.name for each in earlier}
        versions = [each for each in present.versions if each in earlier or each.name not in names]
        versions += [each for each in earlier if each not in (*versions, *present.given_up)]
        return replace(present, versions=tuple(versions))

    def write(self, path: Path) -> None:
        lines = [*map(str, self.versions), *(f"# {each}" for each in self.given_up)]
        write_text(path, _HEADER + "".join(lines))

    def adding(self, versions: Iterable[Version]) -> "Journal":
        return replace(self, versions=tuple(dict.fromkeys([*self.versions, *versions])))

    @cached_property
    def by_name(self) -> dict[str, list[Version]]:
        found: dict[str, list[Version]] = {}
        for version in self.versions:
            found.setdefault(version.name, []).append(version)
        return found

    def latest(self, name: str) -> list[Version]:
        """The versions that none has replaced. There are several if two people changed the file."""
        versions = self.by_name.get(name, [])
        replaced = {parent for each in versions for parent in each.parents}
        return [each for each in versions if each.id not in replaced]

    def last_in_common(self, versions: list[Version]) -> Version | None:
        name = versions[0].name
        by_id = {each.id: each for each in self.by_name[name]}

        def ancestry(version: Version) -> set[str]:
            found, waiting = set(), [version.id]
            while waiting:
                if (id := waiting.pop()) in by_id and id not in found:
                    found.add(id)
                    waiting += by_id[id].parents
            return found

        shared = set.intersection(*map(ancestry, versions))
        last = Journal(tuple(each for each in by_id.values() if each.id in shared)).latest(name)
        return last[-1] if last else None


def _versions_in(text: str, prefix: str) -> tuple[Version, ...]:
    """Other lines, such as git's conflict markers, are passed over."""
    versions = [
        Version(id, tuple(re.findall(r"\w+", parents)), digest, json.loads(name))
        for id, parents, digest, name in re.findall(f"(?m)^{prefix}{_LINE}", text)
    ]
    # No name may lead out of its folder, as .. would.
    safe = (each for each in versions if not any(map(is_litter, re.split(r"[/\\]", each.name))))
    return tuple(dict.fromkeys(safe))
