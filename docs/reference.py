"""Write docs/params.md from the code. A test fails when the two differ."""

from collections.abc import Collection, Iterator
from pathlib import Path

from pydantic.fields import FieldInfo

from homeworth.files import write_text
from homeworth.models.registry import KINDS, estimator_type
from homeworth.params.section import Section, allowed, entry_type, holds_one
from homeworth.params.sections import SECTIONS, Predict, Seed, Spelling
from homeworth.params.writing import inline

PAGE = Path(__file__).with_name("params.md")
INTRODUCTION = """\
# Reference of params.yaml

Made from the code by `python -m docs.reference`.

Every section but `roll` must be present, since DVC looks for it; `{}` gives its defaults. Column
names are always values, never keys, and match whatever their letter case, padding or underscores.
Put dates in quotes, as DVC cannot read them bare.
"""
MODELS = """\
## models

Each entry has a name of letters, digits, `_` and `-`, a `kind`, and that kind's settings.
`search: {setting: [values], …}` tries every combination over the folds. A setting may have a range
in place of a list, such as `{min: 0.02, max: 0.2, log: true}`. `trials` then says how many points
are drawn, and is 20 unless you set it; see [Experiments](experiments.md#ranges-and-trials).

`max_features: 1` is one column and `max_features: 1.0` is all of them. DVC sees no change between
the two, so after that edit run `dvc repro --force --single-item train@NAME`, then `dvc repro`.
"""
PREDICT = """\
## predict

Each entry is a file to price into `data/predictions/NAME.csv`. It also takes `sheet`, `encoding`,
`decimal`, `day_first` and `year_first`, as [data](#data) does.
"""


def _takes(field: FieldInfo) -> str:
    if entry_type(field):
        return "the keys below" if holds_one(field) else "a list, with the keys below"
    words = allowed(field).replace("(each text)", "of names").removesuffix(", or null")
    return "a list of values" if words.startswith("a list (each true") else words


def table(section: type[Section], without: Collection[str] = ()) -> str:
    lines, entries = ["| Key | Default | Takes | Meaning |", "| --- | --- | --- | --- |"], []
    for name, field in section.by_key().items():
        if name in without:
            continue
        default = "required" if field.is_required() else f"`{inline(field.default)}`"
        entry = entry_type(field)
        cells = [f"`{name}`", default, _takes(field), field.description]
        lines.append("| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |")
        entries += [f"\nThe keys in `{name}`:\n\n{table(entry)}"] if entry else []
    return "\n".join(lines) + "\n" + "".join(entries)


def kinds() -> Iterator[str]:
    """Each key is described once, under the first kind that has it."""
    first_kind: dict[tuple[str, str, str | None], str] = {}
    for name in KINDS:
        kind, earlier = estimator_type(name), dict[str, list[str]]()
        for key, field in kind.by_key().items():
            first = first_kind.setdefault((key, repr(field.default), field.description), name)
            earlier.setdefault(first, []).append(key)
        earlier.pop(name, None)
        shared = "".join(
            f"It takes {', '.join(f'`{key}`' for key in keys)} as [{first}](#{first}) does.\n"
            for first, keys in earlier.items()
        )
        own = table(kind, [key for keys in earlier.values() for key in keys])
        yield f"### {name}\n\n{kind.__doc__}\n{shared}\n{own}"


def reference() -> str:
    return "\n".join(
        [
            INTRODUCTION,
            table(Seed),
            *(f"## {name}\n\n{table(section)}" for name, section in SECTIONS.items()),
            MODELS,
            *kinds(),
            PREDICT,
            table(Predict, Spelling.by_key()),
        ]
    )


if __name__ == "__main__":
    write_text(PAGE, reference())
