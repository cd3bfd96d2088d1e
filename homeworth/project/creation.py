"""Making a folder a git and DVC project."""

import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from homeworth import __version__
from homeworth.errors import HomeworthError
from homeworth.files import write_text
from homeworth.params.file import Params
from homeworth.project.inputs import SALES_FOLDER
from homeworth.project.pipeline import RECORD, install_pipeline

_GITIGNORE = f"""\
# Everything is ignored but what is listed, so that no sale reaches git by accident.
/*
!/.dvc
!/.dvcignore
!/.gitattributes
!/.gitignore
!/README.md
!/dvc.lock
!/dvc.yaml
!/{RECORD}
!/params.yaml
!/stages/
__pycache__/
!/metrics/
!/plots/
/plots/sales
/plots/models
"""
_README = f"""\
# A price study

Made with homeworth. `{RECORD}` records the version that it needs, and where that came from.

    dvc repro                                  # build everything; then open report.html
    homeworth predict homes.csv -o priced.csv  # price other homes

Settings are in `params.yaml`. New sales are one more file in `{SALES_FOLDER}` and one `dvc repro`.

The data, the model files and the report hold real sales, so git does not track them. To rebuild
this study elsewhere, install that version of homeworth, run `dvc pull` or copy
`{SALES_FOLDER}`, and run `dvc repro`.
"""
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"


def check_destination(project: Path) -> None:
    if shutil.which("git") is None:
        raise HomeworthError("git is not installed. Get it from git-scm.com, then run this again.")
    if project.exists() and (not project.is_dir() or any(project.iterdir())):
        raise HomeworthError(
            f"{project} already exists and is not an empty folder. Choose a new name."
        )


def create_project(project: Path, params: str, data: dict[str, list[Path]]) -> None:
    """`data` gives the files to copy into each folder. DVC tracks a copy, and git neither."""
    with _undone_on_failure(project):
        texts = {
            "params.yaml": params,
            "README.md": _README,
            ".gitignore": _GITIGNORE,
            ".gitattributes": "* text=auto eol=lf\n",
            ".dvcignore": "__pycache__/\n.DS_Store\n~$*\n",
        }
        for name, text in texts.items():
            write_text(project / name, text)
        install_pipeline(project, Params.read(project / "params.yaml"))
        for folder, files in data.items():
            (project / folder).mkdir(parents=True)
            for file in files:
                shutil.copyfile(file, project / folder / file.name)
        _git(project, "init")
        _start_dvc(project)
        # Queued experiments commit too, so the stand-in must last beyond this commit.
        for setting, stand_in in (
            ("user.name", "homeworth"),
            ("user.email", "homeworth@localhost"),
        ):
            if not _git(project, "config", "--default", "", setting):
                _git(project, "config", setting, stand_in)
        _git(project, "add", "--all")
        _git(project, "commit", "--message", f"Start a study with homeworth {__version__}")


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
    os.environ["DVC_NO_ANALYTICS"] = "1"
    from dvc.repo import Repo

    logging.getLogger("dvc").setLevel(logging.ERROR)
    with chdir(project):
        Repo.init().close()
        write_text(Path(".dvc/config"), _DVC_CONFIG)
        # The first two stages save the data, so that even a first run can be a queued experiment.
        for stage in ("check", "save"):
            subprocess.run([sys.executable, "-m", f"stages.{stage}"], check=True)
        with Repo() as repo:
            repo.scm_context.quiet = True
            repo.commit("save", force=True)


def _git(project: Path, *arguments: str) -> str:
    result = subprocess.run(
        ["git", *arguments], cwd=project, capture_output=True, encoding="utf-8", errors="replace"
    )
    if result.returncode:
        raise HomeworthError(f"git {arguments[0]} failed: {result.stderr.strip()}")
    return result.stdout.strip()
