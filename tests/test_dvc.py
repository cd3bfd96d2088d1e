"""The real commands, on a small table."""

import json
import re
import signal
import sys
from itertools import cycle

import pandas as pd
import pytest
from ruamel.yaml import YAML

from benchmarks.market import made_up_market
from tests.interruption import interrupt_at, posix_only
from tests.projects import Project

pytestmark = pytest.mark.xdist_group("project")


def test_a_run_makes_its_outputs_and_a_second_runs_no_stage(project):
    summary = project.json("metrics/summary.json")
    assert summary["test"].keys() == {"rmse", "mae", "rmsle", "r2", "mdape", "coverage"}
    assert summary["test"]["r2"] > 0.6
    assert project.json("metrics/data.json")["rows"]["used"] == 400
    assert list(pd.read_csv(project.folder / "data/predictions/homes.csv")["parcel_id"]) == [
        f"SECRETP{at:07d}" for at in range(7)
    ]
    assert project.stages_run_by("dvc", "repro") == []


def test_changing_one_model_retrains_it_alone_and_shows_in_the_diffs(project):
    before, summary = project.json("metrics/models.json"), project.json("metrics/summary.json")
    ran = project.stages_run_by("dvc", "exp", "run", "-S", "models.xgboost.max_depth=4")
    assert set(ran) == {
        "check",
        "train@xgboost",
        "blend",
        "refit",
        "predict@homes",
        "evaluate",
        "report",
    }
    after = project.json("metrics/models.json")
    assert after["line"] == before["line"] and after["xgboost"] != before["xgboost"]
    assert "xgboost.cv" in project.run("dvc", "metrics", "diff")
    (project.folder / "data/test_prices.parquet").unlink()
    compared, now = (
        json.loads(project.run("homeworth", "compare", "--json")),
        project.json("metrics/summary.json"),
    )
    assert compared["settings"] == {"models.xgboost.max_depth": {"a": 2, "b": 4}}
    assert compared["difference"] == pytest.approx(
        now["cv"]["rmsle"] - summary["cv"]["rmsle"], abs=1e-6
    )
    assert compared["low"] <= compared["difference"] <= compared["high"]
    assert compared["cautions"] == []
    assert "WARNING" not in project.run("dvc", "plots", "diff")
    page = (project.folder / "dvc_plots/index.html").read_text(encoding="utf-8")
    assert "xgboost_validation.csv" in page and '"HEAD"' in page
    charts = json.loads(project.run("dvc", "plots", "diff", "--json"))
    assert "errors" not in charts
    for name, (chart, *_) in charts["data"].items():
        if chart["type"] != "image":
            points = pd.DataFrame(chart["content"]["data"]["values"])
            assert len(points) and pd.to_numeric(points["error"]).notna().all(), name
            if "series" in name:
                assert pd.to_numeric(points["at"]).notna().all(), name
                assert set(points["x_axis"]) <= {"step", "fold"}
    params = project.folder / "params.yaml"
    params.write_text(params.read_text().replace("max_depth: 4", "max_depth: 3"))
    project.commit()
    assert "were not run" in project.run("homeworth", "compare", "HEAD~", "HEAD", succeeds=False)


@pytest.mark.slow
def test_a_queued_sweep_in_a_clone_gets_its_data_from_a_remote_and_puts_no_sale_in_git(
    project, tmp_path
):
    project.run("dvc", "remote", "add", "--default", "shared", str(tmp_path / "remote"))
    project.commit()
    project.run("dvc", "push")
    Project(tmp_path).run("git", "clone", "--bare", "study", "hub")
    Project(tmp_path).run("git", "clone", "hub", "clone")
    project.run("git", "remote", "add", "origin", str(tmp_path / "hub"))
    clone = Project(tmp_path / "clone")
    clone.run("git", "config", "user.name", "homeworth")
    clone.run("git", "config", "user.email", "homeworth@localhost")
    clone.run("dvc", "pull")
    clone.run("dvc", "exp", "run", "evaluate", "--queue", "-S", "models.xgboost.max_depth=1,5")
    clone.run("dvc", "exp", "run", "--run-all")
    experiments = clone.experiments()
    errors = {
        params["models"]["xgboost"]["max_depth"]: metrics["xgboost"]["cv"]
        for params, metrics in experiments.values()
    }
    assert errors.keys() == {1, 5} and errors[1] != errors[5]

    name = next(iter(experiments))
    assert all(each in clone.run("homeworth", "compare") for each in experiments)
    assert "no revision" in clone.run("homeworth", "compare", name, "typo", succeeds=False)
    clone.run("dvc", "exp", "push", "origin", name)
    project.run("dvc", "exp", "pull", "origin", name)
    project.run("dvc", "exp", "apply", name)
    assert project.json("metrics/models.json") == experiments[name][1]
    project.run("dvc", "exp", "save", "--force")
    for each in (project, clone):
        history = each.run("git", "log", "--all", "--patch", "--stat=200")
        assert "SECRET" not in history
        assert not re.search(
            r"^diff --git a/(plots/(sales|models)/|report.html|models/|data/\w+/)",
            history,
            re.MULTILINE,
        )


@pytest.mark.slow
def test_next_quarters_sales_are_one_more_file(project):
    later = made_up_market(50, seed=5).assign(sale_date="15.02.2021")
    later.to_csv(project.folder / "data/raw/2021-q1.csv", sep=";", decimal=",", index=False)
    assert "changed since its run" in project.run("homeworth", "compare", succeeds=False)
    project.run("dvc", "repro", "evaluate")
    assert "The data files differ." in project.run("homeworth", "compare")
    assert (project.folder / "data/saved/raw/2021-q1.csv").exists()
    account = project.json("metrics/data.json")
    assert (account["rows"]["used"], account["split"]["test_months"][1]) == (450, "2021-02")


@pytest.mark.slow
def test_applying_an_experiment_loses_no_file_that_was_added_or_edited(project):
    project.run("dvc", "exp", "save", "--name", "earlier")
    added, edited = project.folder / "data/raw/new.csv", project.folder / "data/raw/sales.csv"
    decisions = project.folder / "data/decisions.csv"
    for path in (added, edited, decisions):
        path.write_text("mine", encoding="utf-8")
    project.run("dvc", "exp", "apply", "earlier")
    project.run("dvc", "checkout", "--force")
    assert {path.read_text(encoding="utf-8") for path in (added, edited, decisions)} == {"mine"}


@pytest.mark.slow
def test_a_queued_experiment_has_the_workspaces_sales_and_a_removed_model_leaves_nothing(project):
    made_up_market(50, seed=5).to_csv(project.folder / "data/raw/more.csv", index=False)
    project.run("dvc", "exp", "run", "ingest", "--temp", "--name", "more")
    assert not (project.folder / "data/saved/raw/more.csv").exists()
    project.run("dvc", "exp", "apply", "more")
    assert (project.folder / "data/saved/raw/more.csv").exists()
    project.edit(models={"line": {"kind": "linear"}})
    project.run("dvc", "repro", "check")
    assert [path.name for path in project.folder.glob("models/trained/*")] == ["line"]


def test_a_slip_in_a_late_setting_stops_the_run_before_any_work(project):
    project.edit(
        impute={"numbers": "mean"}, models={"forest": {"kind": "random_forest", "max_dept": 3}}
    )
    output = project.run("dvc", "repro", succeeds=False)
    assert 'error: models.forest.max_dept is not a known key. Did you mean "max_depth"?' in output
    assert re.findall(r"Running stage '(.+)'", output) == ["check"]


def test_another_library_stops_the_run_until_an_upgrade_which_keeps_edits(project):
    record, stage = project.folder / "homeworth.lock", project.folder / "stages/split.py"
    original = stage.read_text(encoding="utf-8")
    record.write_text(
        record.read_text(encoding="utf-8").replace('"fingerprint": "', '"fingerprint": "old'),
        encoding="utf-8",
    )
    stage.write_text(original + "# mine\n", encoding="utf-8")
    assert "homeworth upgrade" in project.run("dvc", "repro", succeeds=False)
    project.run("homeworth", "upgrade")
    assert stage.read_text(encoding="utf-8") == original
    assert "# mine" in next(stage.parent.glob("*.edited")).read_text(encoding="utf-8")
    assert set(project.stages_run_by("dvc", "repro")) <= {"check"}


def fill_the_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (3_000, 3_000))


@posix_only
@pytest.mark.slow
def test_after_an_interruption_in_every_stage_the_next_run_ends_with_the_same_metrics(project):
    expected = project.json("metrics/summary.json"), project.json("metrics/models.json")
    full = project.run(
        sys.executable, "-m", "stages.encode", succeeds=False, preexec_fn=fill_the_disk
    )
    assert re.fullmatch(r"error: data/encoded/\S+: .*File too large\.\n", full)
    names = {"train": "train@xgboost", "predict": "predict@homes"}
    stages = [names.get(name, name) for name in YAML().load(project.folder / "dvc.yaml")["stages"]]
    # From the last to the first, since an interrupted stage leaves the next without its inputs.
    for stage, how in zip(reversed(stages), cycle([signal.SIGINT, signal.SIGKILL])):
        interrupt_at(project, stage, how)
    assert "evaluate" in project.stages_run_by("dvc", "repro", "--no-run-cache")
    assert (project.json("metrics/summary.json"), project.json("metrics/models.json")) == expected
