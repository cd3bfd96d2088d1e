"""homeworth upgrade"""

from argparse import Namespace
from pathlib import Path

from homeworth.project.pipeline import upgrade


def run(options: Namespace) -> None:
    upgrade(Path.cwd())
