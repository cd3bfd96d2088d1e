"""A `python` for DVC to start stages with, which forks from a process that has the imports done.

Imports are most of a small stage's time. The tests of interruptions and of the wheel, and those
that name `sys.executable`, still start real interpreters.
"""

import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import traceback
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

CLIENT = """#!{python} -IS
import json, os, socket, sys

if not " ".join(sys.argv[1:3]).startswith("-m stages.") or "PYTHONPATH" in os.environ:
    os.execv({python!r}, [{python!r}, *sys.argv[1:]])
server = socket.socket(socket.AF_UNIX)
server.connect({address!r})
socket.send_fds(server, [b"!"], [0, 1, 2])
server.sendall(json.dumps([os.getcwd(), dict(os.environ), sys.argv[2:]]).encode() + b"\\n")
sys.exit(int(server.recv(8) or 1))
"""
IMPORTS = (
    "homeworth.fitting",
    "homeworth.reports.study_page",
    "homeworth.reports.exploration",
    "homeworth.sales.storage",
    "matplotlib.backends.backend_agg",
    "pyarrow.parquet",
    "sklearn.ensemble",
    "xgboost",
)


@contextmanager
def on_the_path():
    with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address, client = str(Path(folder, "socket")), Path(folder, "python")
        client.write_text(CLIENT.format(python=sys.executable, address=address), "utf-8")
        client.chmod(0o755)
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen([sys.executable, "-P", __file__], stdin=listener)
        before = os.environ["PATH"]
        os.environ["PATH"] = os.pathsep.join([folder, before])
        try:
            yield
        finally:
            os.environ["PATH"] = before
            server.kill()
            server.wait()


def _serve():
    for name in IMPORTS:
        import_module(name)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=os.dup(0))
    while True:
        with listener.accept()[0] as client:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                with suppress(OSError):
                    client.sendall(b"%d" % _run(client))
                os._exit(0)


def _run(client):
    for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(stream, number)
    folder, environment, sys.argv = json.loads(client.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path.insert(0, folder)
    # The streams were opened on the server's own files, which may have been seekable.
    sys.stdout, sys.stderr = (os.fdopen(each, "w", buffering=1) for each in (1, 2))
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return int(bool(stop.code))
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    _serve()
