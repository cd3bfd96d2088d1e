"""homeworth upgrade"""

from argparse import Namespace
from pathlib import Path

from homeworth.project.upgrading import upgrade


def run(options: Namespace) -> None:
    upgrade(Path.cwd())
