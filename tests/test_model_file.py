import io
import json
import pickle
import zipfile
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
import xgboost

import homeworth
from homeworth import HomeworthError, limits
from homeworth.archive import FORMAT_VERSION, MANIFEST
from homeworth.models.registry import KINDS
from tests.studies import ROOT

pytestmark = pytest.mark.xdist_group("market")
RELEASED = ROOT / "tests/data"
FIGURES = ["estimate", "low", "high"]


@pytest.fixture(scope="module")
def stored(market_study, tmp_path_factory):
    """A newly written file, with a member of every kind of predictor."""
    members = [each.member for each in market_study.trained.values()]
    weights = {member.name: 1 / len(members) for member in members}
    blend = market_study.tested.blend.model_copy(update={"weights": weights})
    path = tmp_path_factory.mktemp("stored") / "model.homeworth"
    market_study.tested.model_copy(update={"members": members, "blend": blend}).save(path)
    assert len(homeworth.load(path).members) == 5
    return path


def altered(stored, tmp_path, change):
    """The stored model after `change(manifest, members)`, as a sound zip."""
    with zipfile.ZipFile(stored) as archive:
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


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*.homeworth")), ids=lambda path: path.stem)
def test_a_released_file_gives_the_figures_that_it_gave_and_can_be_saved_again(tmp_path, path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    homeworth.load(path).save(tmp_path / "again")
    for model in map(homeworth.load, (path, tmp_path / "again")):
        priced = model.predict(expected.drop(columns=FIGURES))
        np.testing.assert_allclose(priced[FIGURES], expected[FIGURES], rtol=1e-6)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_the_files_of_each_format_hold_every_kind_of_model(version):
    models = map(homeworth.load, RELEASED.glob(f"format_{version}/*.homeworth"))
    assert {member.kind for model in models for member in model.members} == KINDS.keys() - {
        "custom"
    }


def test_a_new_file_holds_only_plain_data(stored):
    readers = {
        "json": json.load,
        "npy": lambda stream: np.load(stream, allow_pickle=False),
        "parquet": pd.read_parquet,
        "ubj": lambda stream: xgboost.Booster(model_file=bytearray(stream.read())),
    }
    with zipfile.ZipFile(stored) as archive:
        assert {name.rsplit(".")[-1] for name in archive.namelist()} == readers.keys()
        for name in archive.namelist():
            readers[name.rsplit(".")[-1]](io.BytesIO(archive.read(name)))


@pytest.mark.parametrize(
    "place",
    [
        "preparation.features.steps.hedonic.design.knot_weight",
        "preparation.features.steps.hedonic.design.scaler.limit",
        "preparation.features.steps.neighbours.weighting.distance_softening",
        "preparation.features.steps.neighbours.weighting.dissimilarity_softening",
        "preparation.features.steps.neighbours.weighting.kriging.nugget",
        "ranges.stretch_rate",
    ],
)
def test_pricing_takes_its_constants_from_the_file(tmp_path, stored, market, place):
    def doubled(manifest, _):
        *parents, name = place.split(".")
        reduce(getitem, parents, manifest["content"])[name] *= 2

    homes = market.head(5).assign(latitude=[47.5, 47.5, 47.5, 47.5, 49])
    before, after = (
        homeworth.load(path).predict(homes)[FIGURES]
        for path in (stored, altered(stored, tmp_path, doubled))
    )
    assert not np.allclose(before, after, rtol=1e-5)


def test_a_newer_format_asks_for_a_newer_homeworth(tmp_path, stored):
    with pytest.raises(HomeworthError, match="Install a newer homeworth"):
        homeworth.load(
            altered(
                stored, tmp_path, lambda manifest, _: manifest.update(format=FORMAT_VERSION + 1)
            )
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
        lambda manifest, _: manifest["content"]["members"][0].update(kind="custom"),
        lambda manifest, _: manifest["content"]["preparation"]["features"]["steps"].pop("hedonic"),
        lambda manifest, _: manifest["content"]["blend"]["weights"].update(stranger=1),
        lambda manifest, _: manifest.update(content=[]),
    ],
)
def test_parts_that_do_not_fit_are_refused_on_opening(tmp_path, stored, change):
    with pytest.raises(HomeworthError, match="is damaged or is not a homeworth model file"):
        homeworth.load(altered(stored, tmp_path, change))


def test_nothing_in_a_file_runs(tmp_path, stored):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    def plant(manifest, members):
        members[predictor(manifest, "ridge")["coefficients"]] = npy(np.array([Trap()]))

    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap()))
    for path in (tmp_path / "pickle", altered(stored, tmp_path, plant)):
        with pytest.raises(HomeworthError, match="not a homeworth model file"):
            homeworth.load(path)
    assert not (tmp_path / "ran").exists()


def test_a_cut_or_flipped_file_is_refused(tmp_path, stored):
    content = stored.read_bytes()
    with zipfile.ZipFile(stored) as archive:
        inside = archive.getinfo("0.parquet").header_offset + 130
    for damaged in (
        b"",
        content[: len(content) // 2],
        content[:inside] + b"\xff\x01" + content[inside + 2 :],
    ):
        (tmp_path / "model").write_bytes(damaged)
        with pytest.raises(HomeworthError, match="is damaged"):
            homeworth.load(tmp_path / "model")


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch, stored):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000)
    with pytest.raises(HomeworthError, match="past the limit"):
        homeworth.load(stored)
