"""Reading a run from the workspace or from a revision. No test price is opened."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic_core import from_json, to_json

from homeworth.errors import HomeworthError
from homeworth.evaluation.runs import Run
from homeworth.frames import read_parquet
from homeworth.params.file import Params
from homeworth.repository import open_dvc
from homeworth.sales.folds import Sales
from homeworth.sales.schema import Schema
from homeworth.training.selection import Selection, training_params

WORKSPACE = "workspace"
# Where the stages keep them.
_PARAMS, _SELECTION, _META = "params.yaml", "data/selection.zip", "data/ingested/train_meta.parquet"
_SCHEMA, _HOMES = "data/ingested/schema.zip", "data/ingested/train.parquet"
_CODE = ("stages/", "homeworth")


class NoRun(HomeworthError):
    """A revision has no results at hand that follow from its settings."""


@dataclass(frozen=True)
class History:
    """A project's revisions and experiments."""

    repo: Any

    @classmethod
    @contextmanager
    def open(cls) -> Iterator[Self]:
        with open_dvc() as repo:
            yield cls(repo)

    def experiments(self) -> list[str]:
        """Those that started from the last commit."""
        return sorted(name for each in self.repo.experiments.ls().values() for name, _ in each)

    def read(self, revision: str) -> Run:
        with self._files(revision, [_PARAMS, _SELECTION, _SCHEMA, _HOMES, _META]) as root:
            try:
                selection = Selection.open(root / _SELECTION)
            except HomeworthError:
                raise NoRun(f"{revision} was run by another version of homeworth.") from None
            if not _follows_from(selection, root / _PARAMS):
                raise NoRun(f"{revision} has settings that were not run. Run `dvc repro` there.")
            train = Sales(
                Schema.open(root / _SCHEMA), read_parquet(root / _HOMES), read_parquet(root / _META)
            )
            inputs, results = self._data_read_by("ingest"), self._data_read_by("blend")
        # Absent files are no change: a clone has none until its first run.
        is_stale = revision == WORKSPACE and any(
            "modified" in each.workspace_status().values() for each in (*inputs, *results)
        )
        if is_stale or not selection.estimates.index.isin(train.meta.index).all():
            raise NoRun(f"{revision} has changed since its run. Run `dvc repro` there.")
        digests = frozenset(each.hash_info.value for each in inputs)
        return replace(Run.of(revision, selection, train), inputs=digests)

    def _data_read_by(self, name: str) -> list[Any]:
        """A stage's dependencies, apart from settings and code."""
        stages = (each for each in self.repo.index.stages if getattr(each, "name", None) == name)
        return [
            each
            for stage in stages
            for each in stage.deps
            if not each.def_path.startswith((_PARAMS, *_CODE))
        ]

    @contextmanager
    def _files(self, revision: str, paths: list[str]) -> Iterator[Path]:
        """A folder that holds these files as the revision has them; the repo is at it too."""
        from dvc.exceptions import DvcException

        if revision == WORKSPACE:
            if not all(Path(self.repo.root_dir, path).exists() for path in paths):
                raise NoRun("The workspace has no finished run. Run `dvc repro`.")
            yield Path(self.repo.root_dir)
            return
        with tempfile.TemporaryDirectory() as folder, self.repo.switch(self._resolved(revision)):
            try:
                for path in paths:
                    Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                    self.repo.dvcfs.get_file(f"/{path}", str(Path(folder, path)))
            except (DvcException, OSError):
                raise NoRun(
                    f"{revision} has no finished run here. It was not run by this version of "
                    "homeworth, or `dvc gc` has deleted its files. A colleague's run comes with "
                    "`dvc fetch --all-commits` or `dvc exp pull`, once it has been pushed."
                ) from None
            yield Path(folder)

    def _resolved(self, revision: str) -> str:
        from dvc.scm import SCMError, resolve_rev

        try:
            return resolve_rev(self.repo.scm, revision)
        except SCMError:
            raise HomeworthError(
                f'"{revision}" is no revision or finished experiment. `dvc exp list` names those, '
                "and `dvc queue status` the ones that wait or have failed."
            ) from None


def _follows_from(selection: Selection, params: Path) -> bool:
    try:
        # Through JSON, as the selection's went.
        return bool(from_json(to_json(training_params(Params.read(params)))) == selection.params)
    except (HomeworthError, KeyError):
        return False
