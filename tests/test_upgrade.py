"""Projects that the releases made, as `init` left them, upgrade and run."""

import shutil

import pytest

from homeworth.params.file import Params
from homeworth.project.upgrading import upgrade
from tests.projects import Project, run_in_process
from tests.studies import ROOT

PROJECTS = ["format_1/study", "format_2/study", "format_2/reassessment"]
OWN_STAGE = "  mine:\n    cmd: python -m stages.mine\n"


def unpacked(name, folder):
    shutil.unpack_archive(ROOT / f"tests/data/{name}.zip", folder)
    project = Project(folder)
    project.run("git", "init")
    project.run("git", "config", "user.name", "homeworth")
    project.run("git", "config", "user.email", "homeworth@localhost")
    project.commit()
    return project


@pytest.mark.parametrize("name", PROJECTS)
def test_it_loses_no_line_and_runs(tmp_path, name):
    project, path = unpacked(name, tmp_path), tmp_path / "params.yaml"
    before = path.read_text(encoding="utf-8").splitlines()
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/week 1.md").touch()
    with (tmp_path / ".gitignore").open("a", encoding="utf-8") as rules:
        rules.write("!/notes/\n")
    upgrade(tmp_path)
    after = path.read_text(encoding="utf-8").splitlines()
    assert [line for line in after if line in before] == before
    assert not (tmp_path / "data/raw.dvc").exists() and not list(tmp_path.rglob("*.edited"))
    assert Params.read(path).values["data"]["areas"] in (["district"], ["District"])
    project.commit()
    upgrade(tmp_path)
    assert project.run("git", "status", "--short") == ""

    project.edit(models={"line": {"kind": "ridge"}}, split={"folds": 2})
    project.run("dvc", "repro", "save")
    run_in_process(tmp_path)
    assert project.json("metrics/summary.json")["test"]["r2"] > 0.3
    project.commit()
    tracked = project.run("git", "ls-files")
    assert "notes/week 1.md" in tracked and "data/" not in tracked and ".html" not in tracked


def test_a_stage_and_sales_that_were_pulled_before_the_upgrade_are_kept(tmp_path):
    project = unpacked("format_2/study", tmp_path)
    (tmp_path / "data/saved/raw/theirs.csv").write_text("price\n1\n")
    (tmp_path / "stages/mine.py").touch()
    with (tmp_path / "dvc.yaml").open("a", encoding="utf-8") as pipeline:
        pipeline.write(OWN_STAGE)
    upgrade(tmp_path)
    project.run("dvc", "repro", "save", "mine")
    assert {path.name for path in tmp_path.glob("data/raw/*")} == {"sales.csv", "theirs.csv"}
