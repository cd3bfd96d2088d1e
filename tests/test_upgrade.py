"""A project that the first release made opens in this one."""

import shutil

import pytest

from homeworth.params.file import Params
from homeworth.project.upgrading import upgrade
from tests.projects import run_stages
from tests.studies import ROOT


@pytest.fixture
def old_project(tmp_path, market):
    shutil.copy(ROOT / "tests/data/format_1/params_by_init.yaml", tmp_path / "params.yaml")
    record = '{"version": "0.1.0", "fingerprint": "", "files": {}}'
    (tmp_path / "homeworth.lock").write_text(record, encoding="utf-8")
    (tmp_path / "data/raw").mkdir(parents=True)
    (tmp_path / "data/raw.dvc").touch()
    market.head(400).to_csv(tmp_path / "data/raw/sales.csv", index=False)
    return tmp_path


def test_its_params_gain_what_is_new_and_lose_no_line(old_project, market):
    path = old_project / "params.yaml"
    before = path.read_text(encoding="utf-8").splitlines()
    upgrade(old_project)
    after = path.read_text(encoding="utf-8").splitlines()
    assert [line for line in after if line in before] == before
    assert not (old_project / "data/raw.dvc").exists()
    params = Params.read(path)
    assert params.values["data"]["areas"] == ["district"]
    upgrade(old_project)
    assert path.read_text(encoding="utf-8").splitlines() == after

    quick = Params(params.values | {"models": {"line": {"kind": "ridge"}}})
    run_stages(old_project, market.head(400), quick, until="evaluate")
    assert (old_project / "metrics/summary.json").exists()
