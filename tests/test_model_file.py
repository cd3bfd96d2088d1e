import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import homeworth
from homeworth import HomeworthError, limits
from homeworth.archive import FORMAT_VERSION, MANIFEST
from tests.studies import ROOT

STORED = ROOT / "tests/data/format_1/model.homeworth"


def altered(tmp_path, change):
    """The stored model after `change(manifest, members)`, as a sound zip."""
    with zipfile.ZipFile(STORED) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[MANIFEST])
    change(manifest, members)
    with zipfile.ZipFile(tmp_path / "altered", "w") as archive:
        for name, content in {**members, MANIFEST: json.dumps(manifest)}.items():
            archive.writestr(name, content)
    return tmp_path / "altered"


def predictor(manifest, name):
    return next(member for member in manifest["content"]["members"] if member["name"] == name)[
        "predictor"
    ]


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_file_of_each_format_gives_the_estimates_it_gave(version):
    folder = ROOT / f"tests/data/format_{version}"
    model, expected = (
        homeworth.load(folder / "model.homeworth"),
        pd.read_csv(folder / "expected.csv"),
    )
    figures = ["estimate", "low", "high"]
    assert len(model.members) == 5
    np.testing.assert_allclose(
        model.predict(expected.drop(columns=figures))[figures], expected[figures], rtol=1e-4
    )


def test_the_file_holds_only_plain_data():
    with zipfile.ZipFile(STORED) as archive:
        assert {name.rsplit(".")[-1] for name in archive.namelist()} == {
            "json",
            "npy",
            "parquet",
            "ubj",
        }


def test_a_newer_format_asks_for_a_newer_homeworth(tmp_path):
    with pytest.raises(HomeworthError, match="Install a newer homeworth"):
        homeworth.load(
            altered(tmp_path, lambda manifest, _: manifest.update(format=FORMAT_VERSION + 1))
        )


def looping_tree(manifest, members):
    name = predictor(manifest, "forest")["left"]
    members[name] = npy(np.zeros_like(np.load(io.BytesIO(members[name]))))


def booster_that_reads_past_its_columns(manifest, members):
    name = predictor(manifest, "boosted")["trees"]
    at = members[name].index(b"split_indices[$l#L") + len(b"split_indices[$l#L") + 8
    members[name] = members[name][:at] + (10**9).to_bytes(4, "big") + members[name][at + 4 :]


@pytest.mark.parametrize(
    "change",
    [
        looping_tree,
        booster_that_reads_past_its_columns,
        lambda manifest, members: members.update(
            {predictor(manifest, "boosted")["trees"]: b"{L\0\0"}
        ),
        lambda manifest, members: members.update(
            {predictor(manifest, "ridge")["coefficients"]: npy(np.ones(2))}
        ),
        lambda manifest, members: members.pop(predictor(manifest, "kernel")["centres"]),
        lambda manifest, _: manifest["content"]["members"][0].update(kind="os.system"),
        lambda manifest, _: manifest["content"]["blend"]["weights"].update(stranger=1),
        lambda manifest, _: manifest.update(content=[]),
    ],
)
def test_parts_that_do_not_fit_are_refused_on_opening(tmp_path, change):
    with pytest.raises(HomeworthError, match="is damaged or is not a homeworth model file"):
        homeworth.load(altered(tmp_path, change))


def test_nothing_in_a_file_runs(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    def plant(manifest, members):
        members[predictor(manifest, "ridge")["coefficients"]] = npy(np.array([Trap()]))

    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap()))
    for path in (tmp_path / "pickle", altered(tmp_path, plant)):
        with pytest.raises(HomeworthError, match="not a homeworth model file"):
            homeworth.load(path)
    assert not (tmp_path / "ran").exists()


def test_a_cut_or_flipped_file_is_refused(tmp_path):
    content = STORED.read_bytes()
    with zipfile.ZipFile(STORED) as archive:
        inside = content.index(archive.read("3.npy")) + 130
    for damaged in (
        b"",
        content[: len(content) // 2],
        content[:inside] + b"\xff\x01" + content[inside + 2 :],
    ):
        (tmp_path / "model").write_bytes(damaged)
        with pytest.raises(HomeworthError, match="is damaged"):
            homeworth.load(tmp_path / "model")


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000)
    with pytest.raises(HomeworthError, match="past the limit"):
        homeworth.load(STORED)
