"""Checking that params.yaml, dvc.yaml and git agree."""

from pathlib import Path

from homeworth.console import log
from homeworth.errors import HomeworthError, listed
from homeworth.params.file import Params
from homeworth.params.sections import Data
from homeworth.project.examples import scaffold
from homeworth.project.inputs import Inputs
from homeworth.project.own_stages import Needs, read_pipeline
from homeworth.project.pipeline import PIPELINE, script_of


def check_project(params: Params) -> None:
    if not Path(PIPELINE).exists():
        params.check()
        return
    stages = read_pipeline(Path(PIPELINE).read_text(encoding="utf-8"))["stages"]
    data = params.section(Data)
    inputs = Inputs.of(params)
    named = [data.path, data.index, *(each.path for each in params.files_to_price())]
    # DVC takes a second to say what the stages need, which most projects can be spared.
    is_plain = all((scaffold() / script_of(stage)).is_file() for stage in stages.values())
    is_plain = is_plain and all(inputs.holds(Path(path)) for path in named)
    needs = Needs(set(), {}) if is_plain else Needs.of_the_project()
    params.check(own_keys=needs.params)
    for stage, files in needs.unshared.items():
        log.warning(
            f"The stage {stage} needs {listed(files)}, which git ignores and DVC does not hold, so "
            "a clone will not run. Run `dvc add` on data, and `git add --force` on other files."
        )
    # DVC cannot depend on a key that may be absent, so dvc.yaml must change with these two.
    declared = "roll" in stages["ingest"]["params"], "roll_report" in stages
    if declared != ("roll" in params.values, bool(data.parcels)):
        raise HomeworthError(
            "params.yaml has gained or lost `roll` or `data.parcels`. Run `homeworth upgrade`, "
            "so that a project's dvc.yaml follows."
        )
