"""Two clones share a project, and lose no sale and no decision."""

import random
import shutil

import pytest

from homeworth.params.writing import Draft
from homeworth.project.creation import create_project
from homeworth.project.journal import Journal
from homeworth.project.merging import merged_decisions
from tests.clones import HEADER, Clone, History
from tests.interruption import posix_only
from tests.projects import Project

pytestmark = pytest.mark.xdist_group("sharing")
FIRST = [f"S{number}" for number in range(200)]
SEEDS = range(6)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    (folder / "a.csv").write_text(HEADER + "".join(f"{each},100000\n" for each in FIRST))
    params = Draft({"models": {"line": {"kind": "ridge"}}}).text()
    create_project(folder / "study", params, {"data/raw": [folder / "a.csv"]})
    Clone.pair(Project(folder / "study"), folder)
    return folder


@pytest.fixture
def fresh(shared, tmp_path):
    """Two clones that have not pulled any data."""
    shutil.copytree(shared, tmp_path, dirs_exist_ok=True)
    clones = [Clone(tmp_path / name) for name in ("first", "second")]
    for clone in clones:
        clone.run("git", "remote", "set-url", "origin", str(tmp_path / "hub"))
        clone.dvc("remote", "modify", "--local", "shared", "url", str(tmp_path / "remote"))
    return clones


@pytest.fixture
def clones(fresh, capfd):
    for clone in fresh:
        clone.pull()
        assert not clone.save(capfd)
    return fresh


def send(sender, receiver, capfd, **how):
    assert not sender.save(capfd)
    sender.push()
    receiver.pull(**how)


@posix_only
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_no_random_history_loses_a_sale_or_a_decision(fresh, capfd, seed):
    History(fresh, FIRST, random.Random(seed), capfd).play(14)


def test_additions_edits_and_removals_arrive_and_old_revisions_undo_none(clones, capfd):
    first, second = clones
    start = second.run("git", "rev-parse", "HEAD").strip()
    first.write("raw/b.csv", ["B"])
    first.write("decisions.csv", ["S1", "S2"])
    second.write("raw/c.csv", ["C"])
    second.write("decisions.csv", ["S3"])
    send(first, second, capfd, with_data=False)
    assert "dvc pull" in second.save(capfd)
    second.pull()
    send(second, first, capfd)
    first.write("raw/a.csv", FIRST[:50])
    (first.folder / "data/raw/b.csv").unlink()
    first.write("decisions.csv", ["S2"])
    send(first, second, capfd)
    assert not second.save(capfd)
    assert second.names() == ["raw/a.csv", "raw/c.csv"] and second.read("raw/a.csv") == FIRST[:50]
    assert sorted(second.read("decisions.csv")) == ["S2", "S3"]

    latest = second.in_use()
    second.run("git", "checkout", "--force", start)
    second.dvc("checkout", "--force", "save")
    assert not second.save(capfd) and second.in_use() == latest
    second.run("git", "checkout", "--force", start)
    shutil.rmtree(second.folder / "data/raw")
    assert not second.save(capfd)
    assert second.names() == ["raw/a.csv"] and second.read("raw/a.csv") == FIRST
    second.run("git", "checkout", "--force", "-")
    assert not second.save(capfd) and second.in_use() == latest


def test_a_file_that_both_changed_stops_the_run_until_it_is_settled(clones, capfd):
    first, second = clones
    first.write("raw/a.csv", [*FIRST, "theirs"])
    second.write("raw/a.csv", [*FIRST, "mine"])
    send(first, second, capfd)
    for _ in range(2):
        assert "data/raw/a.csv was changed both here and by a colleague" in second.save(capfd)
        assert second.read("raw/a.csv") == [*FIRST, "mine"]
    second.resolve_conflicts()
    send(second, first, capfd)
    assert not first.save(capfd) and first.in_use() == {*FIRST, "mine", "theirs"}


@posix_only
def test_a_cut_off_copy_is_no_data_and_a_new_quarter_joins_the_history(fresh, capfd):
    clone = fresh[0]
    clone.pull()
    clone.write("raw/b.csv", ["B"])
    clone.save_until(1_000)
    assert clone.names() == ["raw/b.csv"]
    (clone.folder / "data/raw/~$b.xlsx").touch()
    assert not clone.save(capfd) and clone.in_use() == {*FIRST, "B"}
    assert {path.name for path in clone.folder.glob("data/saved/raw/*")} == {"a.csv", "b.csv"}


def test_a_file_that_cannot_be_had_stops_the_run_until_it_is_given_up(fresh, capfd):
    clone = fresh[0]
    clone.write("raw/b.csv", ["B"])
    assert "data/raw/a.csv" in clone.save(capfd)
    journal = clone.folder / "inputs.log"
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join("#" * ("a.csv" in line) + line for line in lines))
    for _ in range(2):
        assert not clone.save(capfd) and clone.in_use() == {"B"}
        (clone.folder / "data/saved.txt").unlink()


def test_no_name_in_a_journal_leads_out_of_its_folder(tmp_path):
    names = ['"raw/../../x"', r'"raw\\..\\x"', '"raw/x"']
    (tmp_path / "log").write_text("".join(f"ab - removed {name}\n" for name in names))
    assert list(Journal.read(tmp_path / "log").by_name) == ["raw/x"]


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ("id,decision\n1,use\n2,use\n", "id,decision\n3,use\n", "id,decision\n2,use\n3,use\n"),
        (
            "id,decision\r\n1,use\r\n",
            "line,Decision,id\n,use,1\n7,use,\n",
            "id,Decision,line\n1,use,\n,use,7\n",
        ),
        ("id;decision\n1;use\né;use\n", "id;decision\n1;use\n", "id;decision\n1;use\né;use\n"),
        ("id;decision\n2;use\n", "id,decision\n3,use\n", None),
    ],
)
def test_decisions_merge_by_line(ours, theirs, merged):
    versions = [each.encode("cp1252") for each in (ours, theirs)]
    assert merged_decisions(versions, b"id,decision\n1,use\n") == (
        merged and merged.encode("cp1252")
    )


@pytest.mark.slow
def test_a_colleagues_experiment_removes_none_of_the_users_files(clones, capfd):
    first, second = clones
    first.write("raw/b.csv", ["B"])
    (first.folder / "data/raw/a.csv").unlink()
    assert first.dvc("exp", "run", "save", "--name", "other")
    assert first.dvc("exp", "push", "origin", "other")
    second.dvc("exp", "pull", "origin", "other")
    second.dvc("exp", "apply", "other")
    assert not second.save(capfd) and second.in_use() == {*FIRST, "B"}
