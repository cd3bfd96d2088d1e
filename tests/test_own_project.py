"""What makes a project the user's own: their stages, their files in git, and their winner."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import homeworth
from homeworth import HomeworthError
from homeworth.params.file import Params
from homeworth.project.checking import check_project
from homeworth.project.upgrading import upgrade
from homeworth.reports.outputs import leaderboard_text
from homeworth.training.train import TrainingResult
from stages import train
from tests.conftest import MARKET_COLUMNS
from tests.projects import run_stages
from tests.studies import QUICK_MODELS, params_with, study_of

pytestmark = pytest.mark.xdist_group("project")
OWN = """
  # Why it is here.
  mine:
    cmd: sh run.sh ${mine.size}
    deps: [lookup/towns.csv, data/train.parquet, tools/mine.py]  # and what it reads

metrics: [metrics/mine.json]
"""


def add_own_stage(project):
    for name in ("run.sh", "lookup/towns.csv", "tools/mine.py"):
        (project.folder / name).parent.mkdir(exist_ok=True)
        (project.folder / name).write_text("true\n")
    with (project.folder / "dvc.yaml").open("a", encoding="utf-8") as pipeline:
        pipeline.write(OWN)
    project.edit(mine={"size": 3})


@pytest.mark.slow
def test_a_new_stage_is_told_what_a_clone_would_lack(project, caplog):
    pipeline = project.folder / "dvc.yaml"
    add_own_stage(project)
    project.run("dvc", "repro", "check")
    pipeline.write_text(pipeline.read_text().replace("mine:", "renamed:"))
    said = project.run("dvc", "repro", "check")
    assert 'The stage renamed needs "lookup/towns.csv", "run.sh", which git ignores' in said
    project.run("dvc", "add", "lookup/towns.csv")
    project.run("git", "add", "--force", "run.sh")
    with chdir(project.folder):
        check_project(Params.read(project.folder / "params.yaml"))
    assert "git ignores" not in caplog.text


def test_an_upgrade_keeps_all_of_the_users_lines_and_saves_an_edit_of_ours(project):
    pipeline = project.folder / "dvc.yaml"
    shipped = pipeline.read_text(encoding="utf-8")
    add_own_stage(project)
    upgrade(project.folder)
    assert pipeline.read_text(encoding="utf-8") == shipped + OWN
    assert not list(project.folder.glob("*.edited"))
    pipeline.write_text((shipped + OWN).replace("params: [impute]", "params: [impute, mine]"))
    upgrade(project.folder)
    assert pipeline.read_text(encoding="utf-8") == shipped + OWN
    assert "[impute, mine]" in next(project.folder.glob("*.edited")).read_text(encoding="utf-8")


def test_git_tracks_scripts_anywhere_but_no_environment_notebook_or_table(project):
    scripts = [
        "a.py",
        "bin/a.py",
        "src/deep/a.py",
        "models/a.py",
        "data/tools/a.py",
        "environs/a.py",
    ]
    others = ["a.ipynb", "plots/a.ipynb", "a.csv", "src/a.csv", "stages/a.csv", "data/raw/a.py"]
    others += ["any/lib/python3.11/site-packages/a.py", "any/bin/a.py", "env/Lib/os.py"]
    for name in scripts + others:
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).touch()
    assert project.run("git", "ls-files", "--others", "--exclude-standard").split() == sorted(
        scripts
    )


def test_litter_among_the_trained_models_is_let_be(project):
    (project.folder / "models/trained/.DS_Store").touch()
    project.run("python", "-m", "stages.check")
    assert (project.folder / "models/trained/line").exists()


def test_compare_says_when_dvc_is_at_work(project):
    from dvc.repo import Repo

    with Repo(str(project.folder)) as repo, repo.lock:
        assert "DVC is at work" in project.run("homeworth", "compare", succeeds=False)


def test_the_final_fit_learns_from_the_table_that_split_wrote(tmp_path, market):
    params = params_with(data=MARKET_COLUMNS, split={"folds": 2}, train={"metric": "rmsle"})
    run_stages(tmp_path, market.head(300), params, until="blend")
    rows, test = (pd.read_parquet(tmp_path / f"data/{name}.parquet") for name in ("train", "test"))
    assert list(rows) == [*test, "price"] and {"area", "kind = flat"} <= set(test)
    assert list(rows["price"]) == list(market["price"][rows.index])
    assert list(test.index) == list(pd.read_parquet(tmp_path / "data/test_prices.parquet").index)
    assert (rows["area"].mean(), rows["area"].std()) == pytest.approx((0, 1), abs=0.01)

    def estimates():
        with chdir(tmp_path):
            train.main(params, "line")
            return TrainingResult.open("models/trained/line/result.zip").test

    before, table = estimates(), pq.read_table(tmp_path / "data/train.parquet")
    at = table.column_names.index("price")
    doubled = table.set_column(at, "price", [2 * rows["price"].to_numpy()])
    pq.write_table(doubled, tmp_path / "data/train.parquet")
    np.testing.assert_allclose(estimates(), 2 * before, rtol=1e-4)


def test_the_winner_can_be_named_and_the_leaderboard_still_has_them_all(market):
    models = {"stump": {"kind": "decision_tree", "max_depth": 1}, "ridge": QUICK_MODELS["ridge"]}
    study = study_of(
        market.head(400),
        data=MARKET_COLUMNS,
        split={"folds": 2},
        models=models,
        train={"winner": "stump"},
    )
    assert [member.name for member in study.model.members] == ["stump"]
    assert study.model.info["best"] == study.evaluation.leaderboard["model"][0] == "stump"
    assert set(study.evaluation.leaderboard["model"]) == {"stump", "ridge", "blend"}
    assert "Chosen by train.winner: stump (" in leaderboard_text(study.evaluation)
    assert "chosen by cross-validation" not in study.page()


@pytest.mark.parametrize(
    ("winner", "cause"),
    [("lien", 'Did you mean "line"'), ("mine", "custom model"), ("blend", "needs two")],
)
def test_a_winner_that_cannot_ship_is_refused(market, winner, cause):
    models = {"line": {"kind": "ridge"}, "mine": {"kind": "custom", "class": "sklearn.svm.SVR"}}
    with pytest.raises(HomeworthError, match=cause):
        homeworth.fit(market, "price", {"train": {"winner": winner}, "models": models})
