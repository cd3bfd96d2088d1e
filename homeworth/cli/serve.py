"""homeworth serve"""

import os
from argparse import Namespace
from importlib.util import find_spec

from homeworth.cli.options import ROLL, open_roll, report_settings
from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.pricing.model import Model

MIN_TOKEN = 16


def run(options: Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise HomeworthError("serve needs the extra homeworth[serve]. Install homeworth with it.")
    import uvicorn

    from homeworth.serving.app import make_app
    from homeworth.serving.guard import LOCAL_NAMES
    from homeworth.serving.register import Register

    token, is_local = os.environ.get("HOMEWORTH_TOKEN") or None, options.host in LOCAL_NAMES
    if (token or not is_local) and len(token or "") < MIN_TOKEN:
        raise HomeworthError(
            f"The environment variable HOMEWORTH_TOKEN must hold {MIN_TOKEN} characters or more. "
            "The pages show real sales, so they need that token on any address but 127.0.0.1."
        )
    if not 0 < options.port < 65_536:
        raise HomeworthError(f"--port must be from 1 to 65535; got {options.port}.")
    model = Model.open(options.model)
    appeals = open_roll() if ROLL.exists() else None
    appeals = appeals if appeals and appeals.roll.made_by == model.id else None
    app = make_app(Register(model, appeals), report_settings(), token, is_local)
    log.info(f"Serving {model.id} at http://{options.host}:{options.port}/. Ctrl-C stops it.")
    # A line for each request would write users' addresses into a log.
    uvicorn.run(app, host=options.host, port=options.port, log_level="warning", access_log=False)
