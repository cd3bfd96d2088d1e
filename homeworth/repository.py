"""Asking git and DVC about the project."""

import logging
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from homeworth.errors import HomeworthError

# For a machine on which git has not been told who the user is.
_STAND_INS = {"user.name": "homeworth", "user.email": "homeworth@localhost"}


def git(*arguments: str, folder: Path | None = None) -> str:
    result = subprocess.run(
        ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    if result.returncode:
        raise HomeworthError(f"git {arguments[0]} failed: {result.stderr.strip()}")
    return result.stdout.strip()


def git_files(*options: str) -> list[str]:
    """What `git ls-files` lists; nothing in a project that was downloaded without git."""
    if not Path(".git").exists():
        return []
    return list(filter(None, git("ls-files", "-z", *options).split("\0")))


def commit(message: str, *only: str, folder: Path | None = None) -> None:
    # Queued experiments commit too, so a stand-in must last beyond this commit.
    for setting, stand_in in _STAND_INS.items():
        if not git("config", "--default", "", setting, folder=folder):
            git("config", setting, stand_in, folder=folder)
    git("commit", "--message", message, "--", *only, folder=folder)


@contextmanager
def open_dvc(is_new: bool = False) -> Iterator[Any]:
    """The DVC repository around the working folder."""
    os.environ["DVC_NO_ANALYTICS"] = "1"
    from dvc.exceptions import NotDvcRepoError
    from dvc.lock import LockError
    from dvc.repo import Repo

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with Repo.init() if is_new else Repo() as repo:
            yield repo
    except NotDvcRepoError:
        raise HomeworthError("Run this in a project that `homeworth init` made.") from None
    except LockError:
        raise HomeworthError("DVC is at work in this project. Wait until it is done.") from None
