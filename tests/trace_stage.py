"""Run a stage, and record the params, files and modules that it touches."""

import json
import runpy
import sys
from pathlib import Path

from homeworth import frames
from homeworth.params.file import Params

params, read, written = set(), set(), set()


class Recorded(dict):
    def get(self, name):
        params.update({name} & self.keys())
        return super().get(name)

    def __getitem__(self, name):
        return self.get(name)

    def __iter__(self):
        params.add("*")
        return super().__iter__()


def watch(event, arguments):
    if event == "open" and isinstance(arguments[0], str) and "r" in (arguments[1] or ""):
        read.add(arguments[0])
    elif event == "os.rename":
        written.add(str(arguments[1]))


if __name__ == "__main__":
    record = Path(sys.argv.pop(1))
    Params.__init__ = lambda self, values: setattr(self, "values", Recorded(values))
    open_parquet = frames.open_parquet
    frames.open_parquet = lambda path: read.add(str(path)) or open_parquet(path)
    sys.addaudithook(watch)
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
    modules = [
        module.__file__
        for name, module in list(sys.modules.items())
        if name.startswith(("homeworth", "stages."))
    ]
    record.write_text(
        json.dumps(
            {"params": [*params], "read": [*read], "written": [*written], "modules": modules}
        ),
        encoding="utf-8",
    )
