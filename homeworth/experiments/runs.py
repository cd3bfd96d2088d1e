"""What one run judged, read from the workspace or from a revision. No test price is opened."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from homeworth.errors import HomeworthError
from homeworth.evaluation.breakdown import default_areas
from homeworth.frames import read_parquet
from homeworth.reading.schema import Schema
from homeworth.sampling.identity import hash_rows
from homeworth.valuation.selection import Selection

WORKSPACE = "workspace"
# Where the stages keep them.
_SELECTION, _INGESTED = "data/selection.zip", "data/ingested"


class NoRun(HomeworthError):
    """A revision has no results at hand."""


@dataclass(frozen=True)
class Run:
    """The frames have a row for each validation sale, under a key that every run gives it."""

    name: str
    selection: Selection
    # `price`, `fold` and `group`.
    sales: pd.DataFrame
    estimates: pd.DataFrame
    areas: pd.DataFrame

    @classmethod
    def of(
        cls, name: str, selection: Selection, meta: pd.DataFrame, areas: pd.DataFrame | None = None
    ) -> Self:
        """`meta` and `areas` are under the sales' positions in the table."""
        sales = meta.loc[selection.estimates.index]
        # Positions shift when a file is added, but a sale's line and price do not.
        keys = pd.Series(hash_rows([sales["line"].to_numpy(), sales["price"].to_numpy()]))
        index = pd.Index(keys + keys.groupby(keys).cumcount())
        areas = pd.DataFrame(index=sales.index) if areas is None else areas.loc[sales.index]
        frames = sales[["price", "fold", "group"]], selection.estimates, areas
        return cls(name, selection, *(frame.set_axis(index) for frame in frames))

    @property
    def winner(self) -> pd.Series:
        return self.estimates[self.selection.best]


@dataclass(frozen=True)
class History:
    """A project's revisions and experiments."""

    repo: Any

    @classmethod
    @contextmanager
    def open(cls) -> Iterator[Self]:
        os.environ["DVC_NO_ANALYTICS"] = "1"
        from dvc.exceptions import NotDvcRepoError
        from dvc.repo import Repo

        logging.getLogger("dvc").setLevel(logging.ERROR)
        try:
            with Repo() as repo:
                yield cls(repo)
        except NotDvcRepoError:
            raise HomeworthError("Run this in a project that `homeworth init` made.") from None

    def experiments(self) -> list[str]:
        """Those that started from the last commit."""
        return sorted(name for each in self.repo.experiments.ls().values() for name, _ in each)

    def read(self, revision: str, with_areas: bool = False) -> Run:
        names = ["train_meta.parquet", *(["schema.zip", "train.parquet"] if with_areas else [])]
        with self._files(
            revision, [_SELECTION, *(f"{_INGESTED}/{name}" for name in names)]
        ) as root:
            try:
                selection = Selection.open(root / _SELECTION)
            except HomeworthError:
                raise NoRun(f"{revision} was run by another version of homeworth.") from None
            meta, areas = read_parquet(root / _INGESTED / names[0]), None
            if not selection.estimates.index.isin(meta.index).all():
                raise NoRun(f"{revision} has an unfinished run. Run `dvc repro` there.")
            if with_areas:
                homes = read_parquet(root / _INGESTED / names[2])
                groupings = default_areas(Schema.open(root / _INGESTED / names[1]), homes)
                areas = pd.DataFrame(groupings, homes.index)
        return Run.of(revision, selection, meta, areas)

    @contextmanager
    def _files(self, revision: str, paths: list[str]) -> Iterator[Path]:
        """A folder that holds these files as the revision has them."""
        from dvc.exceptions import DvcException

        missing = NoRun(
            f"{revision} has no finished run here that this version of homeworth made. Commit "
            "after `dvc repro`; for a colleague's run, use `dvc fetch` or `dvc exp pull`."
        )
        if revision == WORKSPACE:
            if not all(Path(self.repo.root_dir, path).exists() for path in paths):
                raise NoRun("The workspace has no finished run. Run `dvc repro`.")
            yield Path(self.repo.root_dir)
            return
        with tempfile.TemporaryDirectory() as folder:
            try:
                with self.repo.switch(self._resolved(revision)):
                    for path in paths:
                        Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                        self.repo.dvcfs.get_file(f"/{path}", str(Path(folder, path)))
            except (DvcException, OSError):
                raise missing from None
            yield Path(folder)

    def _resolved(self, revision: str) -> str:
        from dvc.scm import SCMError, resolve_rev

        try:
            return resolve_rev(self.repo.scm, revision)
        except SCMError:
            raise HomeworthError(
                f'"{revision}" is no revision or experiment. `dvc exp list` names the experiments.'
            ) from None
