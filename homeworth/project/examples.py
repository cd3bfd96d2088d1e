"""The bundled examples, whose pages git tracks for as long as all their data is public."""

import os
from functools import cache
from pathlib import Path

from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.params.file import Params
from homeworth.params.sections import Data
from homeworth.project.ignoring import PAGES, shows_pages, write_git_files
from homeworth.project.inputs import SALES_FOLDER, Inputs
from homeworth.project.journal import digest_of
from homeworth.repository import commit, git, git_files

_TABLES = ("ames.csv", "california.csv")


def scaffold() -> Path:
    """Where the files that projects start from are: inside a wheel, or at a checkout's root."""
    library = Path(__file__).parent.parent
    return library / "scaffold" if (library / "scaffold").is_dir() else library.parent


@cache
def public_tables() -> dict[str, Path]:
    """By digest. A clone gets these from its homeworth, so even they never enter its git."""
    paths = [scaffold() / SALES_FOLDER / name for name in _TABLES]
    return {digest_of(path): path for path in paths if path.exists()}


def keep_pages_private(params: Params) -> None:
    """Once there is other data, take the pages out of git, before any is made from that data."""
    # In homeworth's own checkout, which has no such record, they are tracked on purpose.
    if not Path("homeworth.lock").exists():
        return
    if not (shows_pages(Path()) or _pages_tracked_though_ignored()):
        return
    data = params.section(Data)
    inputs = Inputs.of(params)
    tables = {each for name, each in inputs.digests().items() if name != inputs.decisions.name}
    if tables <= public_tables().keys() and all(
        map(inputs.holds, map(Path, (data.path, data.index)))
    ):
        return
    # An experiment cannot change the commit that it starts from.
    if "DVC_EXP_BASELINE_REV" in os.environ:
        raise HomeworthError(
            "This example now has other data, which its pages would bring into git. Run "
            "`dvc repro save` once, which takes them out of git, and then the experiment."
        )
    write_git_files(Path(), is_public=False)
    if Path(".git").exists():
        if tracked := _pages_tracked_though_ignored():
            git("rm", "--quiet", "--force", "--", *tracked)
        git("add", ".gitignore")
        # Committed, or a reset or an experiment would have git track them again.
        if changed := git("diff", "--cached", "--name-only", "-z", "--", ".gitignore", *PAGES):
            message = "Keep the pages out of git, since the data is no longer public"
            commit(message, *filter(None, changed.split("\0")))
    log.info(
        f"This example now has other data, so git no longer tracks {', '.join(PAGES)}. "
        "That change is committed."
    )


def _pages_tracked_though_ignored() -> list[str]:
    return git_files("--cached", "--ignored", "--exclude-standard", "--", *PAGES)
