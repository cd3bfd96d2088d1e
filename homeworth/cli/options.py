"""Options that several commands share."""

from argparse import Namespace
from pathlib import Path

from homeworth.params.file import Params
from homeworth.params.sections import Report, Spelling


def spelling_of(options: Namespace) -> Spelling:
    return Spelling.parse({name: getattr(options, name) for name in Spelling.by_key()}, "An option")


def report_settings() -> Report:
    """The currency and the labels of the project that the command is run in, if it is."""
    is_project = Path("params.yaml").exists() and Path("stages/report.py").exists()
    return Params.read(Path("params.yaml")).section(Report) if is_project else Report()
