"""Keeping the user's files, the copy that DVC tracks, and colleagues' changes in step.

DVC overwrites and deletes what it tracks whenever it checks out a revision, so it tracks a copy.
Git carries the journal of that copy, and each workspace remembers the journal as it last saw it.
Every step can be cut off and done again.
"""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from homeworth.console import log
from homeworth.errors import HomeworthError, listed
from homeworth.files import copy_whole, is_litter, write_text, written_whole
from homeworth.params.sections import DECISIONS, PARCELS
from homeworth.project.examples import public_tables
from homeworth.project.inputs import SALES_FOLDER, Inputs
from homeworth.project.journal import REMOVED, Journal, Version, digest_of
from homeworth.project.merging import merged_decisions
from homeworth.repository import open_dvc

JOURNAL, SEEN = Path("inputs.log"), Path("data/inputs.seen")
SAVED, CONFLICTS = Path("data/saved"), Path("data/conflicts")
NO_DECISIONS, NO_OVERRIDES = "file,line,decision\n", "id,value,factor,reason,by\n"
_TEMPLATES = {
    hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(): text
    for text in (NO_DECISIONS, NO_OVERRIDES)
}
# No run can do without these, so to empty one is to ask for the saved files.
_ESSENTIAL = (Path(SALES_FOLDER).name, Path(PARCELS).name)


def share_inputs(inputs: Inputs) -> None:
    """Take in colleagues' changes, and save the result."""
    # DVC runs a queued experiment in a folder of its own, and names the workspace here.
    root = Path(os.environ.get("DVC_ROOT", "."))
    root = Path() if root.resolve() == Path.cwd().resolve() else root
    workspace = _Workspace(root, inputs.under(root), inputs.copied_into(SAVED))
    journal = workspace.merged_journal(has_template=inputs.decisions == Path(DECISIONS))
    workspace.stop_at_conflicts()
    digests = workspace.files.digests()
    for copy in (workspace.saved, *([inputs] if root != Path() else [])):
        _mirror(workspace.files, digests, copy)
    journal.write(SEEN)
    journal.write(JOURNAL)


@dataclass(frozen=True)
class _Workspace:
    root: Path
    files: Inputs
    saved: Inputs

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of the user's files, before any is changed."""
        return self.files.digests()

    @cached_property
    def saved_digests(self) -> dict[str, str]:
        return self.saved.digests()

    def merged_journal(self, has_template: bool) -> Journal:
        """Each of the user's files is brought to its latest version, which the journal then has."""
        seen, shared = Journal.read(self.root / SEEN), Journal.committed(JOURNAL)
        if not (shared.versions or shared.given_up or seen.versions):
            # What was saved before there was a journal may be a colleague's.
            first = self.saved_digests.items()
            shared = Journal(tuple(Version.after([], digest, name) for name, digest in first))
        seen = self._with_own_changes(seen, shared)
        # Now, or files that are cut off in being restored would pass for removed.
        seen.write(self.root / SEEN)
        journal = shared.adding(seen.versions)
        names = [name for name in journal.by_name if self.files.covers(name)]
        self._refuse_lacking([each for name in names for each in journal.latest(name)])
        journal = journal.adding([self._settled(name, journal) for name in names])
        for path, (digest, text) in zip(self.files.lists, _TEMPLATES.items(), strict=False):
            if not path.exists() and (has_template or path != self.files.decisions):
                write_text(path, text)
                name = path.name
                journal = journal.adding([Version.after(journal.latest(name), digest, name)])
        self.files.mark_empty_folders()
        journal.write(self.root / SEEN)
        return journal

    def stop_at_conflicts(self) -> None:
        folder = self.root / CONFLICTS
        copies = [path for path in folder.rglob("*") if path.is_file() and not is_litter(path.name)]
        for copy in copies:
            # Its first folder only keeps several colleagues' versions apart.
            name = Path(*copy.relative_to(folder).parts[1:]).as_posix()
            own = self.files.path(name) if self.files.covers(name) else Path(name)
            if own.is_file() and digest_of(own) == digest_of(copy):
                copy.unlink()
                continue
            raise HomeworthError(
                f"{own} was changed both here and by a colleague. Yours is as you left it, and "
                f"theirs is {copy}. Bring what you want of theirs into yours, delete {copy}, and "
                "run this again."
            )

    def _with_own_changes(self, seen: Journal, shared: Journal) -> Journal:
        filled = {name.partition("/")[0] for name in self.digests}
        absent = {
            name
            for name, place in self.files.places.items()
            if not place.exists() or (name in _ESSENTIAL and name not in filled)
        }
        # An absent folder starts afresh, as this revision has it. A deleted list comes back as
        # it was last saved here, even if no commit has that yet.
        outdated = {
            name.partition("/")[0]
            for name in seen.by_name
            if any(
                each.digest != self.saved_digests.get(name, REMOVED) for each in seen.latest(name)
            )
        }
        afresh = absent - ({path.name for path in self.files.lists} - outdated)
        seen = Journal(
            tuple(each for each in seen.versions if each.name.partition("/")[0] not in afresh)
        )
        changes = []
        for name in filter(self.files.covers, sorted({*seen.by_name, *self.digests})):
            if name.partition("/")[0] in absent:
                continue
            digest, last = self.digests.get(name, REMOVED), seen.latest(name)
            known = [*last, *shared.adding(seen.versions).latest(name)]
            # A file that is new to this workspace may be a copy of any version.
            known += [] if last else shared.by_name.get(name, [])
            if digest not in (each.digest for each in known):
                changes.append(Version.after(last, digest, name))
                if digest == REMOVED:
                    log.info(f"{self.files.path(name)} is no longer there, so it is left out.")
        return seen.adding(changes)

    def _settled(self, name: str, journal: Journal) -> Version:
        """Of a removal and an edit, the edit stands, since it may hold new sales."""
        latest, path = journal.latest(name), self.files.path(name)
        own = self.digests.get(name, REMOVED)
        digests = sorted({each.digest for each in latest} - {REMOVED}, key=lambda each: each != own)
        merged = (
            self._merged(digests, journal.last_in_common(latest))
            if digests[1:] and path in self.files.lists
            else None
        )
        if merged is not None:
            with written_whole(path) as stream:
                stream.write(merged)
            log.info(f"{path} now has a colleague's lines as well as yours.")
            return Version.after(latest, digest_of(path), name)
        digest, *rivals = digests or [REMOVED]
        for rival in rivals:
            self._put(rival, self.root / CONFLICTS / rival[:6] / name)
        if digest != own:
            self._put(digest, path)
            what = "removed" if digest == REMOVED else "added" if own == REMOVED else "replaced"
            if digest not in _TEMPLATES:
                log.info(f"{path} is {what}, as the project's saved data has it.")
        return Version.after(latest, digest, name) if latest[1:] else latest[0]

    def _merged(self, digests: list[str], base: Version | None) -> bytes | None:
        contents = [self._content(digest) for digest in digests]
        # Without the base, no line counts as removed.
        has_base = base and self._is_at_hand(base.digest) and base.digest != REMOVED
        return merged_decisions(contents, self._content(base.digest) if base and has_base else None)

    def _refuse_lacking(self, versions: list[Version]) -> None:
        if lacking := [each.name for each in versions if not self._is_at_hand(each.digest)]:
            names = listed(self.files.path(name).as_posix() for name in dict.fromkeys(lacking))
            raise HomeworthError(
                f"This project has a version of {names} that is not on this machine. Run "
                "`dvc pull`, or copy it in. If the pull does not bring it, whoever saved it must "
                "run `dvc push --all-commits`, and you `dvc fetch --all-commits`. To do without "
                f"it, put a # before its lines in {JOURNAL}."
            )

    def _is_at_hand(self, digest: str) -> bool:
        return digest in (REMOVED, *_TEMPLATES) or self._source(digest) is not None

    def _content(self, digest: str) -> bytes:
        source = self._source(digest)
        return source.read_bytes() if source else _TEMPLATES[digest].encode()

    def _put(self, digest: str, path: Path) -> None:
        if digest == REMOVED:
            path.unlink(missing_ok=True)
        elif digest in _TEMPLATES:
            write_text(path, _TEMPLATES[digest])
        elif source := self._source(digest):
            copy_whole(source, path)
        else:
            raise HomeworthError(f"The files changed while {path} was being restored. Try again.")

    def _source(self, digest: str) -> Path | None:
        """A file that has this content now."""
        for files, digests in ((self.saved, self.saved_digests), (self.files, self.digests)):
            for name in (name for name, each in digests.items() if each == digest):
                if (path := files.path(name)).exists() and digest_of(path) == digest:
                    return path
        if digest in _TEMPLATES or digest in public_tables():
            return public_tables().get(digest)
        if not Path(".dvc").exists():
            return None
        with open_dvc() as repo:
            cached = Path(repo.cache.local.oid_to_path(digest))
        return cached if cached.exists() and digest_of(cached) == digest else None


def _mirror(files: Inputs, digests: dict[str, str], copy: Inputs) -> None:
    there = copy.digests()
    for name, digest in digests.items():
        if there.get(name) != digest:
            copy_whole(files.path(name), copy.path(name))
    for name in there.keys() - digests.keys():
        copy.path(name).unlink()
    copy.mark_empty_folders()
