"""Stopping a real run in the middle of one stage."""

import os
import signal
import subprocess

import pytest
from ruamel.yaml import YAML

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
# Loaded by every Python that DVC starts. It holds one stage just before its first file is whole.
HOLD = """
import os, sys, threading

def hold(event, arguments):
    if event == "os.rename" and " ".join(sys.orig_argv).endswith(os.environ["HELD_STAGE"]):
        print("held", flush=True)
        threading.Event().wait()

sys.addaudithook(hold)
"""


def hear_interrupts():
    # A job that a shell starts in the background inherits an order to ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def interrupt_at(project, stage, how):
    command = YAML().load(project.folder / "dvc.yaml")["stages"][stage.split("@")[0]]
    held = command.get("do", command)["cmd"].replace("${key}", stage.partition("@")[2])
    hooks = project.folder.parent / "hooks"
    hooks.mkdir(exist_ok=True)
    (hooks / "sitecustomize.py").write_text(HOLD, encoding="utf-8")
    with subprocess.Popen(
        ["dvc", "repro", "--force", "--single-item", stage],
        cwd=project.folder,
        env=os.environ | {"PYTHONPATH": str(hooks), "HELD_STAGE": held.removeprefix("python ")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
        preexec_fn=hear_interrupts,
    ) as process:
        assert "held\n" in process.stdout
        os.killpg(process.pid, how)
        assert "Traceback" not in process.stdout.read()
    assert process.returncode != 0
