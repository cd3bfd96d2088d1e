"""What every stage does around its own work."""

import sys
from collections.abc import Callable

from homeworth.console import set_up_process
from homeworth.errors import HomeworthError, one_line_errors
from homeworth.fingerprint import fingerprint, read_record
from homeworth.params.file import Params
from stages.common import paths


def run_stage(main: Callable[..., None]) -> None:
    """Call `main` with the params and the command's arguments."""
    set_up_process()
    with one_line_errors():
        # A checkout has no such record: there, each stage depends on the library itself.
        if paths.LIBRARY_RECORD.exists():
            record = read_record(paths.LIBRARY_RECORD)
            if record["fingerprint"] != fingerprint():
                raise HomeworthError(
                    f"This project was made with another build of homeworth ({record['version']}). "
                    "Run `homeworth upgrade` to use the one installed, or install the one in "
                    f"{paths.LIBRARY_RECORD}."
                )
        main(Params.read(paths.PARAMS), *sys.argv[1:])
