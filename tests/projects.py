"""Driving a real project with the real commands."""

import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ruamel.yaml import YAML

from homeworth.params.file import Params
from tests.studies import ROOT

STAGES = [
    "check",
    "save",
    "ingest",
    "impute",
    "features",
    "encode",
    "split",
    "train",
    "blend",
    "refit",
    "evaluate",
    "report",
]


def run_stages(folder, sales, params, until="report"):
    """The real stages in this process, which is many times quicker than through DVC."""
    sales.to_csv(folder / "sales.csv", index=False)
    params = Params(params.values | {"data": params.values["data"] | {"path": "sales.csv"}})
    with chdir(folder):
        for stage in STAGES[: STAGES.index(until) + 1]:
            for names in [[name] for name in params.model_names()] if stage == "train" else [[]]:
                import_module(f"stages.{stage}").main(params, *names)


@dataclass
class Project:
    folder: Path
    said: Sequence[str] = ()

    @classmethod
    def init(cls, parent, *arguments):
        cls(parent).run("homeworth", "init", "study", *arguments)
        return cls(parent / "study")

    def run(self, *command, succeeds=True, **options):
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", **options
        )
        output = result.stdout + result.stderr
        assert (result.returncode == 0) == succeeds, output
        assert "Traceback" not in output, output
        return output

    def stages_run_by(self, *command):
        return re.findall(r"Running stage '(.+)'", self.run(*command))

    def edit(self, **sections):
        """Replace `models`; update the other sections."""
        yaml = YAML()
        params = yaml.load(self.folder / "params.yaml")
        for name, values in sections.items():
            params[name] = values if name == "models" else {**params.get(name, {}), **values}
        yaml.dump(params, self.folder / "params.yaml")

    def json(self, path):
        return json.loads((self.folder / path).read_text(encoding="utf-8"))

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", "Run the study")

    def copied_to(self, folder):
        shutil.copytree(self.folder, folder)
        return Project(folder)

    def experiments(self):
        """Each experiment's params and metrics, by name."""
        # A failed experiment would show its baseline's metrics, and the queue still exits 0.
        assert "Failed" not in self.run("dvc", "queue", "status")
        shown = subprocess.run(
            ["dvc", "exp", "show", "--json"], cwd=self.folder, capture_output=True, check=True
        )
        found = [
            each["revs"][0]
            for base in json.loads(shown.stdout)
            for each in base.get("experiments") or []
        ]
        return {
            each["name"]: (
                each["data"]["params"]["params.yaml"]["data"],
                each["data"]["metrics"]["metrics/models.json"]["data"],
            )
            for each in found
        }


def follow(page, folder, **edits):
    """Run a page's `sh` blocks and save its named ones, as a reader would.

    `edits` make the models quicker. What the commands printed is kept as `said`.
    """
    project, text, said = Project(folder), (ROOT / "docs" / page).read_text(encoding="utf-8"), []
    for kind, name, block in re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", text):
        if name == "params.yaml":
            project.edit(**YAML().load(block))
        elif name:
            (project.folder / name).write_text(block, encoding="utf-8")
        for line in block.replace("\\\n", " ").splitlines() if kind == "sh" else ():
            command = shlex.split(line, comments=True)
            if command[0] == "cd":
                project = Project((project.folder / command[1]).resolve())
                if edits and (project.folder / "params.yaml").exists():
                    project.edit(**edits)
            else:
                said.append(project.run(*command))
    return Project(project.folder, said)


def run_in_process(folder, *only):
    """Each stage of a project's dvc.yaml in turn, without DVC and its processes."""
    with chdir(folder):
        params = Params.read(Path("params.yaml"))
        for name, stage in YAML().load(Path("dvc.yaml"))["stages"].items():
            if name not in (only or [name]):
                continue
            module = stage.get("do", stage)["cmd"].split()[2]
            entries = params.values["models" if name == "train" else name] if "do" in stage else []
            for names in [[each] for each in entries] if "do" in stage else [[]]:
                import_module(module).main(params, *names)
