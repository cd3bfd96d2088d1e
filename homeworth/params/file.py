"""Reading params.yaml one section at a time, so that a stage reads only what it declares."""

import re
from collections.abc import Collection
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML, YAMLError

from homeworth.errors import HomeworthError, did_you_mean
from homeworth.params.section import Section
from homeworth.params.sections import BLEND, SECTIONS, Data, Predict, Seed

S = TypeVar("S", bound=Section)
TOP_LEVEL = ["seed", *SECTIONS, "models", "predict"]
# Only a reassessment has a roll.
REQUIRED = [name for name in TOP_LEVEL if name != "roll"]


class Params:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values

    @classmethod
    def read(cls, path: Path) -> "Params":
        try:
            # ruamel reads YAML 1.2 as DVC does: 1e-8 is a number and `no` is a word.
            values = YAML(typ="safe", pure=True).load(path.read_text(encoding="utf-8"))
        except (YAMLError, UnicodeDecodeError) as error:
            raise HomeworthError(f"{path} is not valid YAML in UTF-8: {error}") from None
        if not isinstance(values, dict):
            raise HomeworthError(f"{path} must be a set of keys and values.")
        return cls(values)

    @classmethod
    def partly_given(cls, values: dict[str, Any]) -> "Params":
        """Sections that are not given get their defaults."""
        return cls({name: {} for name in REQUIRED} | {"seed": Seed().seed} | values)

    def with_defaults(self, without: Collection[str] = ()) -> dict[str, Any]:
        """Every key with its value, in the shape of params.yaml."""

        def values_of(name: str) -> Any:
            if name in SECTIONS:
                return self.section(SECTIONS[name]).model_dump(by_alias=True)
            return deepcopy(self.values[name])

        names = (name for name in TOP_LEVEL if name in REQUIRED or name in self.values)
        return {name: values_of(name) for name in names if name not in without}

    def section(self, kind: type[S]) -> S:
        name = kind.__name__.lower()
        return kind.parse(self.values.get(name), name)

    @property
    def seed(self) -> int:
        return Seed.parse({"seed": self.values.get("seed")}, "params").seed

    def model(self, name: str) -> Any:
        return self._entries("models")[name]

    def model_names(self) -> list[str]:
        names = list(self._entries("models"))
        if not names:
            raise HomeworthError("models is empty. Add one, such as `ridge: {kind: ridge}`.")
        if BLEND in names:
            raise HomeworthError("models.blend: that name is taken by the blend of all models.")
        return names

    def file_to_price(self, name: str) -> Predict:
        return Predict.parse(self._entries("predict")[name], f"predict.{name}")

    def files_to_price(self) -> list[Predict]:
        return list(
            map(self.file_to_price, self._entries("predict") if "predict" in self.values else ())
        )

    def check(self, own_keys: Collection[str] = ()) -> None:
        """Check all but the models' own settings. `own_keys` belong to the user's own stages."""
        for name in self.values:
            if name not in (*TOP_LEVEL, *own_keys):
                raise HomeworthError(
                    f"{name} is not a known key. {did_you_mean(name, TOP_LEVEL)} If it is for a "
                    "stage of your own, name it under that stage's `params`."
                )
        for name in REQUIRED:
            if name not in self.values:
                raise HomeworthError(
                    f"params.yaml has no `{name}`. Write `{name}: {{}}` for the defaults, "
                    "or run `homeworth upgrade`."
                )
        _ = self.seed
        for kind in SECTIONS.values():
            self.section(kind)
        for name in self._entries("predict"):
            if self.file_to_price(name).as_of and not self.section(Data).date:
                raise HomeworthError(f"predict.{name}.as_of needs data.date.")

    def _entries(self, section: str) -> dict[str, Any]:
        entries = self.values.get(section)
        if not isinstance(entries, dict):
            raise HomeworthError(f"{section} must be a set of named entries.")
        for name in entries:
            # The name becomes part of a stage's name, a command and a path.
            if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII):
                raise HomeworthError(
                    f"{section}.{name}: a name starts with a letter, and holds only letters, "
                    "digits, _ and -."
                )
        return entries
