"""Making a folder a git and DVC project."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from homeworth import __version__
from homeworth.errors import HomeworthError
from homeworth.files import copy_whole, write_text
from homeworth.params.file import Params
from homeworth.project.ignoring import write_git_files
from homeworth.project.inputs import SALES_FOLDER
from homeworth.project.pipeline import RECORD, install_pipeline
from homeworth.repository import commit, git, open_dvc

_README = f"""\
# A price study

Made with homeworth. `{RECORD}` records the version that it needs, and where that came from.

    dvc repro                                  # build everything; then open report.html
    homeworth predict homes.csv -o priced.csv  # price other homes

Settings are in `params.yaml`. New sales are one more file in `{SALES_FOLDER}` and one `dvc repro`.

"""
_PRIVATE = f"""\
The data, the model files and the report hold real sales, so git does not track them. To rebuild
this study elsewhere, install that version of homeworth, run `dvc pull` or copy
`{SALES_FOLDER}`, and run `dvc repro`.
"""
_PUBLIC = """\
This study began as an example, whose public data comes with homeworth. So a clone needs only
`dvc repro`, and git tracks the report and the pictures. Both end once other data is put in: a clone
then needs `dvc pull` first.
"""
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"


def check_destination(project: Path) -> None:
    if shutil.which("git") is None:
        raise HomeworthError("git is not installed. Get it from git-scm.com, then run this again.")
    if project.exists() and (not project.is_dir() or any(project.iterdir())):
        raise HomeworthError(
            f"{project} already exists and is not an empty folder. Choose a new name."
        )


def create_project(
    project: Path, params: str, data: dict[str, list[Path]], is_public: bool = False
) -> None:
    """`data` gives the files to copy into each folder. DVC tracks a copy, and git neither."""
    with _undone_on_failure(project):
        write_text(project / "params.yaml", params)
        write_text(project / "README.md", _README + (_PUBLIC if is_public else _PRIVATE))
        write_git_files(project, is_public)
        install_pipeline(project, Params.read(project / "params.yaml"), {})
        for folder, files in data.items():
            for file in files:
                copy_whole(file, project / folder / file.name)
        # DVC cannot read a repository with SHA-256 names.
        git("init", "--object-format=sha1", folder=project)
        _start_dvc(project)
        git("add", "--all", folder=project)
        commit(f"Start a study with homeworth {__version__}", folder=project)


@contextmanager
def _undone_on_failure(project: Path) -> Iterator[None]:
    existed, finished = project.exists(), False
    try:
        yield
        finished = True
    finally:
        if not finished:
            shutil.rmtree(project, ignore_errors=True)
            if existed:
                project.mkdir(exist_ok=True)


def _start_dvc(project: Path) -> None:
    with chdir(project):
        with open_dvc(is_new=True):
            write_text(Path(".dvc/config"), _DVC_CONFIG)
        # The first two stages save the data, so that even a first run can be a queued experiment.
        for stage in ("check", "save"):
            command = [sys.executable, "-m", f"stages.{stage}"]
            subprocess.run(command, check=True, env=os.environ | {"DVC_ROOT": "."})
        with open_dvc() as repo:
            repo.scm_context.quiet = True
            repo.commit("save", force=True)
