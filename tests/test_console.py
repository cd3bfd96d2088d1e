import itertools
import logging
import sys
from functools import partial

import tqdm

from homeworth import console


def test_a_long_job_logs_a_few_plain_lines_and_a_short_one_none(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "homeworth")
    assert list(console.progress(range(100), 100, "fits")) == list(range(100))
    assert caplog.messages == []
    monkeypatch.setattr(console, "monotonic", partial(next, itertools.count(step=60)))
    list(console.progress(range(100), 100, "fits"))
    assert caplog.messages == [f"fits: {done} of 100" for done in (20, 40, 60, 80, 100)]


def test_a_terminal_gets_a_bar(monkeypatch, caplog, capsys):
    caplog.set_level(logging.INFO, "homeworth")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    bar = tqdm.tqdm
    monkeypatch.setattr(tqdm, "tqdm", lambda items, **options: bar(items, **options | {"delay": 0}))
    list(console.progress(range(3), 3, "fits"))
    assert "0/3" in capsys.readouterr().err
