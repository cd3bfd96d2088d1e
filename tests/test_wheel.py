import os
import sys
from pathlib import Path

import pytest

from tests.projects import Project
from tests.studies import ROOT


@pytest.mark.slow
def test_a_built_wheel_runs_a_study_outside_the_checkout(tmp_path, monkeypatch):
    outside, programs = (
        Project(tmp_path),
        tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin"),
    )
    outside.run("uv", "build", "--wheel", "--out-dir", "dist", str(ROOT))
    outside.run("uv", "venv", "--python", sys.executable, "env")
    # As in an environment that had XGBoost first.
    for package in ("xgboost", str(next((tmp_path / "dist").glob("*.whl")))):
        outside.run(
            "uv", "pip", "install", "--python", "env", "-c", str(ROOT / "constraints.txt"), package
        )
    monkeypatch.setenv("PATH", os.pathsep.join([str(programs), os.environ["PATH"]]))
    library = outside.run("python", "-c", "import homeworth; print(homeworth.__file__)")
    assert Path(library.strip()).is_relative_to(tmp_path)
    assert outside.run("uv", "pip", "freeze", "--python", "env").count("xgboost") == 1
    both = (
        "import homeworth, xgboost; homeworth.fit; xgboost.XGBRegressor().fit([[0], [1]], [0, 1])"
    )
    outside.run("python", "-c", both)

    project = Project.init(tmp_path, "--example", "california-linear")
    assert "Best by cross-validation" in project.run("dvc", "repro")
    assert 71_000 < project.json("metrics/models.json")["closed_form"]["test"] < 71_100
