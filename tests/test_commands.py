import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from homeworth.cli.main import main
from homeworth.params.sections import Spelling
from homeworth.tables.table import Table
from homeworth.tables.writing import WRITERS
from tests.projects import Project
from tests.studies import ROOT
from tests.test_reading import numbers

STORED = ROOT / "tests/data/format_1"
RISKY = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "<script>", "007"]


@pytest.fixture
def homes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    shutil.copy(STORED / "model.homeworth", "models")
    homes = pd.read_csv(STORED / "model.csv").head(len(RISKY))
    homes.to_csv("homes.csv", index=False)
    return homes


def failure(*arguments):
    with pytest.raises(SystemExit) as raised:
        main(list(arguments))
    return raised.value.code


@pytest.mark.parametrize("ending", WRITERS)
def test_the_output_follows_its_ending(tmp_path, homes, ending):
    main(["predict", "homes.csv", "-o", f"priced{ending}"])
    table = Table.read(tmp_path / f"priced{ending}", Spelling(), [])
    assert table.names == [
        "parcel_id",
        "estimate",
        "low",
        "high",
        "notes",
        "fsd",
        "confidence",
        "as_of",
        "model",
    ]
    assert list(table.cells("parcel_id")) == list(homes["parcel_id"])
    np.testing.assert_allclose(numbers(table, "estimate"), homes["estimate"], rtol=1e-4)


def test_plain_output_has_the_ids_and_the_targets_name(homes):
    main(["predict", "homes.csv", "-o", "priced.csv", "--plain"])
    assert list(pd.read_csv("priced.csv").columns) == ["parcel_id", "price"]


def test_a_spreadsheets_file_gets_the_estimates_of_a_comma_file(homes):
    homes.rename(columns=str.upper).iloc[:, ::-1].to_csv(
        "sheet.csv", sep=";", decimal=",", index=False
    )
    main(["predict", "sheet.csv", "-o", "priced.csv"])
    np.testing.assert_allclose(pd.read_csv("priced.csv")["estimate"], homes["estimate"], rtol=1e-4)


def test_ids_stay_text_in_every_output(homes):
    homes.assign(parcel_id=RISKY).to_csv("homes.csv", index=False)
    main(["predict", "homes.csv", "-o", "priced.csv"])
    assert list(pd.read_csv("priced.csv")["parcel_id"]) == [
        "'=1+1",
        "'+SUM(A1)",
        "'-2+3",
        "'@cmd",
        "<script>",
        "007",
    ]
    main(["predict", "homes.csv", "-o", "priced.xlsx"])
    lines = (
        CalamineWorkbook.from_path("priced.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert [line[0] for line in lines[1:]] == RISKY


def test_csv_has_a_byte_order_mark_for_excel_but_not_for_kaggle(tmp_path, homes):
    homes.assign(parcel_id="Żoliborz 1").to_csv("homes.csv", index=False)
    for options, start in (([], b"\xef\xbb\xbf"), (["--plain"], b"parcel_id")):
        main(["predict", "homes.csv", "-o", "priced.csv", *options])
        assert (tmp_path / "priced.csv").read_bytes().startswith(start)


def test_a_merge_conflict_in_the_record_gets_its_remedy(tmp_path, homes):
    (tmp_path / "homeworth.lock").write_text("<<<<<<< HEAD\n{}\n", encoding="utf-8")
    assert "git checkout --ours homeworth.lock" in failure("upgrade")


def test_an_input_is_never_overwritten(tmp_path, homes):
    before = (tmp_path / "homes.csv").read_bytes()
    assert "is an input" in failure("predict", "homes.csv", "-o", "models/../homes.csv")
    shutil.copy("homes.csv", "homes.html")
    assert "is an input" in failure("explain", "homes.html", "--row", "1", "-o", "homes.html")
    assert (tmp_path / "homes.csv").read_bytes() == (tmp_path / "homes.html").read_bytes() == before


def test_an_output_is_written_whole_or_not_at_all(tmp_path, homes, monkeypatch):
    def write_until_full(stream, table):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "priced.csv").write_bytes(b"earlier")
    monkeypatch.setitem(WRITERS, ".csv", write_until_full)
    assert (
        failure("predict", "homes.csv", "-o", "priced.csv")
        == "error: priced.csv: No space left on device."
    )
    assert (tmp_path / "priced.csv").read_bytes() == b"earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"homes.csv", "models", "priced.csv"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict absent.csv -o out.csv", "absent.csv does not exist"),
        ("predict homes.csv -o out.pdf", "must end in .csv or .xlsx or .parquet"),
        ("predict homes.csv -o out.csv --model homes.csv", "not a homeworth model file"),
        (
            "predict homes.csv -o out.csv --level 90",
            "level must be a number of at least 0.5 up to 0.99",
        ),
        ("predict homes.csv -o out.csv --encoding klingon", "klingon"),
        ("explain homes.csv --row 0 -o out.html", "the rows of homes.csv are 1 to 6"),
        ("init models --example ames", "already exists"),
        ("init new --data homes.csv", "needs --target"),
        ("init new --data homes.csv --target aera", 'Did you mean "area"?'),
        ("upgrade", "no homeworth.lock"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tmp_path, homes, arguments, message):
    line = failure(*arguments.split())
    assert line.startswith("error: ") and message in line and "\n" not in line
    assert {path.name for path in tmp_path.iterdir()} == {"homes.csv", "models"}


def test_missing_git_gets_a_remedy(homes, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "git is not installed" in failure("init", "new", "--example", "ames")


def test_missing_openmp_gets_a_remedy(tmp_path, homes, monkeypatch):
    (tmp_path / "xgboost.py").write_text(
        "raise ValueError('libomp.dylib not found')", encoding="utf-8"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "xgboost", raising=False)
    assert "brew install libomp" in failure("predict", "homes.csv", "-o", "out.csv")


def test_homes_that_lack_the_descriptions_are_refused_by_name(homes):
    town = ROOT / "tests/data/format_2/town"
    pd.read_csv(f"{town}.csv").drop(columns="remarks").to_csv("homes.csv", index=False)
    line = failure("predict", "homes.csv", "-o", "out.csv", "--model", f"{town}.homeworth")
    assert 'has no column "remarks"' in line


def test_init_makes_a_repository_that_dvc_can_read_whatever_gits_default(homes, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    main(["init", "new", "--example", "ames"])
    assert len(Project(Path("new")).run("git", "rev-parse", "HEAD").strip()) == 40
