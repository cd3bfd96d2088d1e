"""Options that several commands share."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from homeworth.params.file import Params
from homeworth.params.sections import Report, Spelling

if TYPE_CHECKING:
    from homeworth.reports.appeals import Appeals

# Where the stages keep them.
ROLL, ACCOUNT = Path("data/roll.zip"), Path("data/account.zip")


def open_roll() -> "Appeals":
    from homeworth.checks.account import Account
    from homeworth.reassessment.roll import Roll
    from homeworth.reports.appeals import Appeals

    return Appeals(Roll.open(ROLL), Account.open(ACCOUNT).left_out)


def spelling_of(options: Namespace) -> Spelling:
    return Spelling.parse({name: getattr(options, name) for name in Spelling.by_key()}, "An option")


def report_settings() -> Report:
    """The currency and the labels of the project that the command is run in, if it is."""
    is_project = Path("params.yaml").exists() and Path("stages/report.py").exists()
    return Params.read(Path("params.yaml")).section(Report) if is_project else Report()
