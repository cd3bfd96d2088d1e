"""A project's copy of the pipeline: dvc.yaml, the stages, and the record of the library."""

import io
import json
import shutil
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from ruamel.yaml import YAML

from homeworth import __version__
from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.files import read_json, write_json, write_text
from homeworth.fingerprint import fingerprint, text_hash
from homeworth.params.file import TOP_LEVEL, Params
from homeworth.params.writing import Draft

RECORD = "homeworth.lock"
# These show single sales or name categories, which in a user's project must stay out of git.
PRIVATE_PLOTS = ("plots/sales", "plots/models")


def scaffold() -> Path:
    """Where the files that projects start from are: inside a wheel, or at a checkout's root."""
    library = Path(__file__).parent.parent
    return library / "scaffold" if (library / "scaffold").is_dir() else library.parent


def install_pipeline(project: Path) -> None:
    files = {
        path.relative_to(scaffold()).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted((scaffold() / "stages").rglob("*.py"))
    }
    files["dvc.yaml"] = _project_stages()
    for name, text in files.items():
        write_text(project / name, text)
    record = {
        "version": __version__,
        "source": _source(),
        "fingerprint": fingerprint(),
        "files": {name: text_hash(project / name) for name in files},
    }
    write_json(project / RECORD, record)


def upgrade(project: Path) -> None:
    if not (project / RECORD).exists():
        raise HomeworthError(
            f"There is no {RECORD} here. Run this in a project that `homeworth init` made."
        )
    for name, written in read_json(project / RECORD)["files"].items():
        path = project / name
        if not path.is_file() or not path.resolve().is_relative_to(project.resolve()):
            continue
        if text_hash(path) == written:
            path.unlink()
        else:
            backup = path.with_name(f"{path.name}.{text_hash(path)[:6]}.edited")
            shutil.move(path, backup)
            log.info(f"{name} had been edited. That version is now {backup.name}.")
    install_pipeline(project)
    _add_missing_sections(project / "params.yaml")
    log.info(
        f"dvc.yaml and stages/ now match homeworth {__version__}. Run `dvc repro`, then commit."
    )


def _add_missing_sections(path: Path) -> None:
    """DVC looks for every section. They are appended, so the user's own lines stay as they are."""
    present = Params.read(path).values
    if missing := [name for name in TOP_LEVEL if name not in present]:
        sections = [Draft().section_text(name) for name in missing]
        write_text(path, "\n\n".join([path.read_text(encoding="utf-8").rstrip(), *sections]) + "\n")
        log.info(f"params.yaml now has {', '.join(missing)}, with the defaults.")


def _project_stages() -> str:
    """The checkout's dvc.yaml, with the library's fingerprint in place of its code."""
    yaml, stream = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 100
    yaml.indent(sequence=4, offset=2)
    pipeline = yaml.load((scaffold() / "dvc.yaml").read_text(encoding="utf-8"))
    for entry in pipeline["stages"].values():
        stage = entry.get("do", entry)
        stage["deps"][stage["deps"].index("homeworth")] = RECORD
        for plot in [plot for plot in stage.get("plots", []) if next(iter(plot)) in PRIVATE_PLOTS]:
            stage["plots"].remove(plot)
            stage["outs"].append(next(iter(plot)))
    yaml.dump(pipeline, stream)
    return "# Written by homeworth; `homeworth upgrade` replaces it.\n" + stream.getvalue()


def _source() -> str | None:
    """What to give pip for this very build, where that is a git address."""
    try:
        origin = json.loads(metadata.distribution("homeworth").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    if "vcs_info" not in origin:
        return None
    address = urlsplit(origin["url"])
    if address.scheme != "ssh":
        # The part before @ may be a token.
        address = address._replace(netloc=address.netloc.rpartition("@")[2])
    return f"git+{address.geturl()}@{origin['vcs_info']['commit_id']}"
