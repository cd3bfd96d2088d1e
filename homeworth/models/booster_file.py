"""Checking a stored XGBoost model before XGBoost, which trusts its indices, is given it."""

import io
import struct
from typing import Any

import numpy as np

from homeworth.archive import require
from homeworth.models.trees import check_nodes

_NUMBERS = {b"i": ">b", b"U": ">B", b"I": ">h", b"l": ">i", b"L": ">q", b"d": ">f", b"D": ">d"}
_CONSTANTS = {b"T": True, b"F": False, b"Z": None}


def check_booster(content: bytes, width: int) -> None:
    stream = io.BytesIO(content)
    learner = _value(stream, stream.read(1))["learner"]
    shape, booster = learner["learner_model_param"], learner["gradient_booster"]
    sizes = [int(shape[name]) for name in ("num_feature", "num_target", "num_class")]
    require(booster["name"] == "gbtree" and sizes == [width, 1, 0], "the booster and its columns")
    model = booster["model"]
    trees = model["trees"]
    require(int(model["gbtree_model_param"]["num_trees"]) == len(trees), "the booster's trees")
    require(list(model["tree_info"]) == [0] * len(trees), "the booster's outputs")
    rounds = np.array(model["iteration_indptr"])
    require(
        rounds[0] == 0 and rounds[-1] == len(trees) and (np.diff(rounds) > 0).all(), "the rounds"
    )
    for number, tree in enumerate(trees):
        about, parents = tree["tree_param"], tree["parents"]
        require(
            tree["id"] == number and int(about["size_leaf_vector"]) <= 1, "a tree and its place"
        )
        require(
            0 < int(about["num_nodes"]) == len(parents) == len(tree["left_children"]),
            "a tree's size",
        )
        require(((parents[1:] >= 0) & (parents[1:] < len(parents))).all(), "a tree's parents")
        require(not (tree["split_type"].any() or len(tree["categories_nodes"])), "a tree's splits")
        check_nodes(tree["left_children"], tree["right_children"], tree["split_indices"], width)


def _value(stream: io.BytesIO, marker: bytes) -> Any:
    """The part of UBJSON that XGBoost writes."""
    if marker in _NUMBERS:
        size = struct.calcsize(_NUMBERS[marker])
        return struct.unpack(_NUMBERS[marker], _exactly(stream, size))[0]
    if marker == b"S":
        return _text(stream, stream.read(1))
    if marker == b"{":
        entries = {}
        while (marker := stream.read(1)) != b"}":
            name = _text(stream, marker)
            require(name not in entries, "the booster's keys")
            entries[name] = _value(stream, stream.read(1))
        return entries
    return _array(stream) if marker == b"[" else _CONSTANTS[marker]


def _array(stream: io.BytesIO) -> Any:
    marker, dtype = stream.read(1), None
    if marker == b"$":
        dtype, marker = np.dtype(_NUMBERS[stream.read(1)]), stream.read(1)
    require(marker == b"#", "an array and its length")
    count = _value(stream, stream.read(1))
    if dtype is None:
        return [_value(stream, stream.read(1)) for _ in range(count)]
    return np.frombuffer(_exactly(stream, count * dtype.itemsize), dtype)


def _text(stream: io.BytesIO, marker: bytes) -> str:
    return _exactly(stream, _value(stream, marker)).decode("utf-8")


def _exactly(stream: io.BytesIO, size: int) -> bytes:
    content = stream.read(min(size, 1 << 40))
    require(len(content) == size, "the booster's bytes and their length")
    return content
