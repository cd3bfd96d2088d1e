"""A project's copy of the pipeline: dvc.yaml, the stages, and the record of the library."""

import io
import json
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from ruamel.yaml import YAML

from homeworth import __version__
from homeworth.errors import HomeworthError
from homeworth.files import write_json, write_text
from homeworth.fingerprint import fingerprint, text_hash
from homeworth.params.file import Params
from homeworth.params.sections import PARCELS, Data

RECORD = "homeworth.lock"
REASSESSMENT = "stages/reassessment"
# These show single sales or name categories, which in a user's project must stay out of git.
PRIVATE_PLOTS = ("plots/sales", "plots/models")


def scaffold() -> Path:
    """Where the files that projects start from are: inside a wheel, or at a checkout's root."""
    library = Path(__file__).parent.parent
    return library / "scaffold" if (library / "scaffold").is_dir() else library.parent


def install_pipeline(project: Path, params: Params) -> None:
    files = {
        path.relative_to(scaffold()).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted((scaffold() / "stages").rglob("*.py"))
        if params.section(Data).parcels or path.parent != scaffold() / REASSESSMENT
    }
    files["dvc.yaml"] = _project_stages(params)
    for name, text in files.items():
        write_text(project / name, text)
    record = {
        "version": __version__,
        "source": _source(),
        "fingerprint": fingerprint(),
        "files": {name: text_hash(project / name) for name in files},
    }
    write_json(project / RECORD, record)


def check_pipeline(path: Path, params: Params) -> None:
    """DVC cannot depend on a key that may be absent, so dvc.yaml must change with these two."""
    if not path.exists():
        return
    stages = YAML(typ="safe").load(path.read_text(encoding="utf-8"))["stages"]
    declared = "roll" in stages["ingest"]["params"], "roll" in stages
    if declared != ("roll" in params.values, bool(params.section(Data).parcels)):
        raise HomeworthError(
            "params.yaml has gained or lost `roll` or `data.parcels`. Run `homeworth upgrade`, "
            "so that a project's dvc.yaml follows."
        )


def _project_stages(params: Params) -> str:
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
        for stage in (stages["save"], stages["ingest"]):
            stage["deps"].insert(0, PARCELS)
        stages.update(
            yaml.load((scaffold() / REASSESSMENT / "stages.yaml").read_text(encoding="utf-8"))
        )
    for entry in stages.values():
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
