"""Writing a params.yaml in which every key has its comment."""

import io
import re
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from homeworth.params.file import REQUIRED, TOP_LEVEL
from homeworth.params.section import Section, comment_of, is_rare
from homeworth.params.sections import SECTIONS, Seed, Spelling

COMMENT_COLUMN = 32
_HEADER = "# Edit a value, then run `dvc repro`; or try one with `dvc exp run -S key=value`.\n"
_HEADER += '# Put dates in quotes, as in "2025-01-01": DVC cannot read them bare.'
_INTRODUCTIONS = {
    "models": "any names; `search: {setting: [values]}` tunes one; their blend competes too",
    "predict": "name: {path: …, as_of: …}, a file to price on every run",
}


@dataclass
class Draft:
    """Values that differ from the defaults, and remarks by dotted key or by `key[item]`."""

    values: dict[str, Any] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    # Lines to offer, commented out, under a key.
    offers: dict[str, list[str]] = field(default_factory=dict)

    def set(self, key: str, value: Any) -> None:
        section, name = key.split(".")
        self.values[section] = (self.values.get(section) or {}) | {name: value}

    def text(self) -> str:
        names = [name for name in TOP_LEVEL if name in REQUIRED or name in self.values]
        return "\n\n".join([_HEADER, *map(self.section_text, names)]) + "\n"

    def section_text(self, section: str) -> str:
        if section == "seed":
            seed = Seed.by_key()["seed"]
            return _line(f"seed: {self.values.get('seed', seed.default)}", seed.description)
        values = self.values.get(section, {})
        if section in _INTRODUCTIONS:
            lines = [_line(f"{section}:{'' if values else ' {}'}", _INTRODUCTIONS[section])]
            for name, entry in values.items():
                lines.append(_line(f"  {name}:", self.remarks.get(f"{section}.{name}")))
                lines += [f"    {setting}: {inline(value)}" for setting, value in entry.items()]
            return "\n".join(lines)
        lines, keys = [f"{section}:"], SECTIONS[section].by_key()
        for name in sorted(keys, key=lambda name: name in Spelling.by_key()):
            if is_rare(keys[name]) and name not in values:
                continue
            key, value = f"{section}.{name}", values.get(name, keys[name].default)
            remarks = (
                [self.remarks.get(f"{key}[{item}]") for item in value]
                if isinstance(value, list)
                else []
            )
            # A tool that rewrites the file may drop the quotes, and `[?ID]` is then no text.
            if any(remarks) or (remarks and '"' in inline(value)):
                lines.append(_line(f"  {name}:", comment_of(keys[name])))
                lines += [
                    _line(f"    - {inline(item)}", remark)
                    for item, remark in zip(value, remarks, strict=True)
                ]
            else:
                lines.append(_line(f"  {name}: {inline(value)}", comment_of(keys[name])))
            lines += [f"  # {_one_line(offer)}" for offer in self.offers.get(key, [])]
        return "\n".join(lines)


def inline(value: Any) -> str:
    """On one line. Text goes in quotes unless it is plain words, so that it stays text."""
    yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width, yaml.Representer = True, 1_000_000, _Quoting
    yaml.representer.sort_base_mapping_type_on_output = False
    # A scalar is written inside a list, since alone it would be followed by an end mark.
    value = value.model_dump() if isinstance(value, Section) else value
    is_mapping = isinstance(value, dict)
    yaml.dump(value if is_mapping else [value], stream)
    text = stream.getvalue().strip()
    return text if is_mapping else text[1:-1]


class _Quoting(SafeRepresenter):
    def represent_text(self, text: str) -> Any:
        is_plain = re.fullmatch(r"[\w(][\w ./()-]*", text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if is_plain else '"')


_Quoting.add_representer(str, _Quoting.represent_text)


def _line(text: str, comment: str | None) -> str:
    return f"{text:<{COMMENT_COLUMN - 2}}  # {_one_line(comment)}" if comment else text


def _one_line(comment: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in comment).split())
