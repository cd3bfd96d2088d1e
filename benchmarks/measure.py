"""Running a project's commands, for wall time and peak memory with child processes included."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from ruamel.yaml import YAML

SAMPLE_SECONDS = 0.1
PROGRAMS = Path(sys.executable).parent


@dataclass(frozen=True)
class Cost:
    seconds: float = 0.0
    megabytes: float = 0.0

    def then(self, later: "Cost") -> "Cost":
        return Cost(self.seconds + later.seconds, max(self.megabytes, later.megabytes))


def measure(command: Sequence[object], folder: Path, log: Path) -> Cost:
    """Run a command in `folder`, adding what it prints to `log`."""
    # DVC starts each stage with a plain `python`, which must be this environment's.
    path = os.pathsep.join([str(PROGRAMS), os.environ["PATH"]])
    peak, start = 0, time.perf_counter()
    with log.open("a", encoding="utf-8") as output:
        process = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            stdout=output,
            stderr=output,
            env={**os.environ, "PATH": path},
        )
        while process.poll() is None:
            peak = max(peak, _resident_bytes(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, f"{command} (see {log})")
    return Cost(time.perf_counter() - start, peak / 1e6)


def edit_params(project: Path, section: str, key: str, value: object) -> None:
    yaml = YAML()
    params = yaml.load(project / "params.yaml")
    params[section][key] = value
    yaml.dump(params, project / "params.yaml")


def _resident_bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    return 0
