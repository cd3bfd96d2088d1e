"""Running a stage to see what it touches, and holding that against its declaration."""

import json
import subprocess
import sys
from pathlib import Path

from tests.studies import ROOT

# These only make a stage wait for another.
ORDERING = ("data/checked.txt", "data/saved.txt")


def traced(stage, folder):
    command = [
        sys.executable,
        ROOT / "tests/trace_stage.py",
        "trace.json",
        *stage["cmd"].split()[2:],
    ]
    subprocess.run(command, cwd=folder, check=True)
    trace = json.loads((folder / "trace.json").read_text(encoding="utf-8"))
    return {
        "params": set(trace["params"]),
        "code": relative(trace["modules"], ROOT) - {"stages/reassessment/__init__.py"},
        "read": relative(trace["read"], folder) - {"params.yaml"},
        "written": relative(trace["written"], folder),
    }


def relative(paths, base):
    return {
        (base / path).relative_to(base).as_posix()
        for path in paths
        if (base / path).is_relative_to(base)
    }


def untruths(name, stage, trace):
    def within(path, declared):
        return any(Path(path).is_relative_to(each) for each in declared)

    outputs = [
        each if isinstance(each, str) else next(iter(each))
        for kind in ("outs", "metrics", "plots")
        for each in stage.get(kind, [])
    ]
    params = {each.split(".")[0] for each in stage.get("params", [])}
    script = stage["cmd"].split()[2].replace(".", "/") + ".py"
    # What outlasts a run is read too.
    kept = [next(iter(each)) for each in stage.get("outs", []) if "persist" in str(each)]
    touched = trace["read"] | trace["code"] | {script, "params.yaml", "dvc.yaml", *ORDERING}
    return {
        *(
            f"reads {path}"
            for path in trace["read"] | trace["code"]
            if not within(path, stage["deps"] + kept)
        ),
        *(
            f"does not read {dep}"
            for dep in stage["deps"]
            if not any(within(path, [dep]) for path in touched)
        ),
        *(f"writes {path}" for path in trace["written"] if not within(path, outputs)),
        *(
            f"params {each}"
            for each in (params ^ trace["params"] if "params.yaml" not in stage["deps"] else [])
        ),
    }
