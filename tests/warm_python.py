"""A `python`, `dvc` and `homeworth` that fork from a process which has the imports done.

Imports are most of a small command's time. The tests of interruptions and of the wheel, and those
that name `sys.executable`, still start real interpreters.
"""

import gc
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
import json, os, resource, socket, sys

name, *arguments = os.path.basename(sys.argv[0]), *sys.argv[1:]
is_usual = name != "python" or " ".join(arguments).startswith("-m stages.")
is_limited = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
if not is_usual or is_limited or "PYTHONPATH" in os.environ:
    real = os.path.join(os.path.dirname({python!r}), name)
    os.execv(real, [real, *arguments])
server = socket.socket(socket.AF_UNIX)
server.connect({address!r})
socket.send_fds(server, [b"!"], [0, 1, 2])
server.sendall(json.dumps([os.getcwd(), dict(os.environ), [name, *arguments]]).encode() + b"\\n")
sys.exit(int(server.recv(8) or 1))
"""
IMPORTS = (
    "dvc.cli.parser",
    "dvc.repo.experiments.queue.celery",
    "dvc.repo.experiments.run",
    "dvc.repo.index",
    "dvc.repo.reproduce",
    "dvc.utils.hydra",
    "dulwich.porcelain",
    "hydra",
    "pygit2",
    "homeworth.cli.main",
    "homeworth.project.creation",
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
        address = str(Path(folder, "socket"))
        for client in (Path(folder, name) for name in ("python", "dvc", "homeworth")):
            client.write_text(CLIENT.format(python=sys.executable, address=address), "utf-8")
            client.chmod(0o755)
        listener.bind(address)
        listener.listen()
        # Its streams are pipes, as its clients' are, since libraries keep hold of them.
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        server = subprocess.Popen([sys.executable, "-P", "-u", __file__], stdin=listener, **pipes)
        before = os.environ["PATH"]
        os.environ["PATH"] = os.pathsep.join([folder, before])
        try:
            yield
        finally:
            os.environ["PATH"] = before
            server.kill()
            server.wait()
            server.stdout.close()
            server.stderr.close()


def _serve():
    for name in IMPORTS:
        import_module(name)
    # Otherwise each child's first collection would copy every page.
    gc.freeze()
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
    try:
        if sys.argv[0] == "python":
            sys.path.insert(0, folder)
            del sys.argv[:2]
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            sys.argv[0] = str(Path(sys.executable).with_name(sys.argv[0]))
            runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return stop.code if isinstance(stop.code, int) else int(bool(stop.code))
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    _serve()
