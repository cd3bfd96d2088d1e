"""A project's copy of the pipeline: dvc.yaml, the stages, and the record of the library."""

import hashlib
import io
import json
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ruamel.yaml import YAML

from homeworth import __version__
from homeworth.console import log
from homeworth.files import write_json, write_text
from homeworth.fingerprint import fingerprint, text_hash
from homeworth.params.file import Params
from homeworth.params.sections import PARCELS, Data
from homeworth.project.examples import scaffold
from homeworth.project.ignoring import PAGES, shows_pages
from homeworth.project.own_stages import read_pipeline, with_own_stages

RECORD, PIPELINE = "homeworth.lock", "dvc.yaml"
REASSESSMENT = "stages/reassessment"


def install_pipeline(project: Path, params: Params, installed: dict[str, str]) -> None:
    """`installed` has the hash of each file that an earlier version wrote. No edit is lost."""
    files = {
        path.relative_to(scaffold()).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted((scaffold() / "stages").rglob("*"))
        if path.suffix in (".py", ".json")
        and (params.section(Data).parcels or path.parent != scaffold() / REASSESSMENT)
    }
    files[PIPELINE] = _project_stages(params, shows_pages(project))
    stages = read_pipeline(files[PIPELINE])["stages"]
    unedited = dict(installed)
    if (project / PIPELINE).exists():
        edited = (project / PIPELINE).read_text(encoding="utf-8")
        before = read_pipeline(edited)["stages"]
        ours = {
            name: stage
            for name, stage in before.items()
            if name in stages or script_of(stage) in installed
        }
        files[PIPELINE] = with_own_stages(files[PIPELINE], edited, ours)
        if _stages_hash(ours) == installed.get(PIPELINE):
            unedited[PIPELINE] = text_hash(project / PIPELINE)
    for name in dict.fromkeys([*installed, *files]):
        _replace(project, name, files.get(name), unedited.get(name))
    hashes = {name: text_hash(project / name) for name in files}
    record = {
        "version": __version__,
        "source": _source(),
        "fingerprint": fingerprint(),
        "files": hashes | {PIPELINE: _stages_hash(stages)},
    }
    write_json(project / RECORD, record)


def script_of(stage: Any) -> str:
    """The file that a stage runs, if it runs one as ours do."""
    words = str(stage.get("do", stage).get("cmd")).split() if isinstance(stage, dict) else []
    is_module = words[:2] == ["python", "-m"] and words[2:]
    return words[2].replace(".", "/") + ".py" if is_module else ""


def _replace(project: Path, name: str, text: str | None, unedited: str | None) -> None:
    path = project / name
    if not path.resolve().is_relative_to(project.resolve()):
        return
    if (
        path.is_file()
        and text_hash(path) != unedited
        and path.read_text("utf-8", "replace") != text
    ):
        backup = path.replace(path.with_name(f"{path.name}.{text_hash(path)[:6]}.edited"))
        own = " Your own stages are carried over." if name == PIPELINE else ""
        log.info(f"{name} had been changed. That version is now {backup.name}.{own}")
    if text is None:
        path.unlink(missing_ok=True)
    else:
        write_text(path, text)


def _stages_hash(stages: dict[str, Any]) -> str:
    """Of what they say, since `dvc stage add` lays the whole file out anew."""
    return hashlib.sha256(json.dumps(stages, sort_keys=True, default=str).encode()).hexdigest()[:16]


def _project_stages(params: Params, is_public: bool) -> str:
    """The checkout's dvc.yaml, with the library's fingerprint in place of its code."""
    yaml, stream = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 100
    yaml.indent(sequence=4, offset=2)
    pipeline = yaml.load((scaffold() / "dvc.yaml").read_text(encoding="utf-8"))
    stages = pipeline["stages"]
    if "roll" in params.values:
        for stage in (stages["ingest"], stages["blend"]):
            stage["params"].append("roll")
    if params.section(Data).parcels:
        stages["save"]["outs"].insert(1, yaml.load(f"{PARCELS}: {{persist: true, cache: false}}"))
        stages["save"]["params"].append("roll.overrides")
        stages["save"]["outs"].insert(
            5, yaml.load("${roll.overrides}: {persist: true, cache: false}")
        )
        stages["ingest"]["deps"].insert(0, PARCELS)
        stages.update(
            yaml.load((scaffold() / REASSESSMENT / "stages.yaml").read_text(encoding="utf-8"))
        )
    for entry in stages.values():
        stage = entry.get("do", entry)
        stage["deps"][stage["deps"].index("homeworth")] = RECORD
    report = stages["report"]
    report["plots"] = [plot for plot in report["plots"] if next(iter(plot)) not in PAGES]
    uncached = ": {cache: false}" if is_public else ""
    report["outs"] = [yaml.load(page + uncached) for page in PAGES]
    yaml.dump(pipeline, stream)
    header = (
        "# Add your own stages at the end. `homeworth upgrade` keeps those, and renews the rest."
    )
    return f"{header}\n{stream.getvalue()}"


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
