"""The stages that a user adds to dvc.yaml: carrying them over, and checking what they need."""

import re
import textwrap
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML, YAMLError

from homeworth.errors import HomeworthError
from homeworth.files import is_litter
from homeworth.repository import git_files, open_dvc


def read_pipeline(text: str) -> Any:
    try:
        pipeline = YAML().load(text)
    except YAMLError as error:
        raise HomeworthError(f"dvc.yaml is not valid YAML: {error}") from None
    if not (isinstance(pipeline, dict) and isinstance(pipeline.get("stages"), dict)):
        raise HomeworthError("dvc.yaml has no stages. Restore it with `git checkout dvc.yaml`.")
    return pipeline


def with_own_stages(shipped: str, edited: str, ours: Collection[str]) -> str:
    """`shipped`, and all that `edited` has besides the stages in `ours`, with its comments."""
    pipeline, lines = read_pipeline(edited), edited.splitlines()
    stages = pipeline["stages"]
    starts = {(name, True): stages.lc.key(name)[0] for name in stages}
    starts |= {(name, False): pipeline.lc.key(name)[0] for name in pipeline}
    for key, start in starts.items():
        while start and lines[start - 1].lstrip().startswith("#"):
            start -= 1
        starts[key] = start
    ends = [*sorted(starts.values()), len(lines)]
    text = shipped
    for (name, is_stage), start in starts.items():
        block = "\n".join(lines[start : ends[ends.index(start) + 1]]).rstrip()
        if is_stage and name not in ours:
            indent = stages.lc.key(name)[1]
            block = re.sub(rf"(?m)^ {{0,{indent}}}", "", block)
            text += f"\n{textwrap.indent(block, '  ')}\n"
        elif not is_stage and name != "stages":
            text += f"\n{block}\n"
    own = {name: stage for name, stage in stages.items() if name not in ours}
    try:
        is_whole = own.items() <= dict(YAML().load(text)["stages"]).items()
    except YAMLError:
        is_whole = False
    if not is_whole:
        raise HomeworthError(
            "Your own stages in dvc.yaml cannot be carried over as they are written. Give each its "
            "own lines, with no alias to homeworth's stages. Nothing has been changed."
        )
    return text


@dataclass(frozen=True)
class Needs:
    """What the stages need, as DVC sees it."""

    # The top-level keys of params.yaml.
    params: set[str]
    # By stage, the files that a clone would lack.
    unshared: dict[str, list[str]]

    @classmethod
    def of_the_project(cls) -> Self:
        with open_dvc() as repo:
            stages = [each for each in repo.index.stages if each.cmd]
            held = [Path(each.fs_path).resolve() for each in repo.index.outs]
            params = {
                key.split(".")[0]
                for stage in stages
                for keys in (*(each.params for each in stage.params), *stage.tracked_vars.values())
                for key in keys
            }
            needed = {each.addressing: _files_of(each) for each in stages}

        def is_own(path: Path) -> bool:
            is_here = path.resolve().is_relative_to(Path.cwd().resolve())
            return is_here and not any(map(path.resolve().is_relative_to, held))

        paths = {str(path) for each in needed.values() for path in each if is_own(path)}
        ignored = [
            Path(name).resolve()
            for name in git_files("--others", "--ignored", "--exclude-standard", "--", *paths)
            if paths and is_own(Path(name)) and "__pycache__" not in name
            if not is_litter(Path(name).name)
        ]
        unshared = {
            name: [
                file.relative_to(Path.cwd().resolve()).as_posix()
                for file in ignored
                if any(file.is_relative_to(path.resolve()) for path in own)
            ]
            for name, own in needed.items()
        }
        return cls(params, {name: files for name, files in unshared.items() if files})


def _files_of(stage: Any) -> list[Path]:
    """Its deps, and the files that its commands name, since a script is easily left off those."""
    commands = [stage.cmd] if isinstance(stage.cmd, str) else stage.cmd
    words = re.findall(r"[\w./-]{1,200}", " ".join(commands))
    named = [Path(stage.wdir, word) for word in words]
    deps = [Path(each.fs_path) for each in stage.deps if each.is_in_repo]
    return deps + [path for path in named if path.is_file()]
