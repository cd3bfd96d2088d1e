"""homeworth compare"""

import json
from argparse import Namespace
from contextlib import suppress
from typing import Any

from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.experiments import wording
from homeworth.experiments.comparison import Pair, Ranking
from homeworth.experiments.runs import WORKSPACE, History, NoRun, Run


def run(options: Namespace) -> None:
    with History.open() as history:
        pair, ranking = _compared(history, options.revisions)
    content: dict[str, Any] = {}
    parts = []
    if pair:
        content |= wording.pair_json(pair)
        parts.append("\n".join(wording.pair_lines(pair)))
    if ranking:
        content |= wording.ranking_json(ranking)
        parts.append("\n".join(wording.ranking_lines(ranking)))
    log.info(
        json.dumps(content, indent=2, ensure_ascii=False) if options.json else "\n\n".join(parts)
    )


def _compared(history: History, revisions: list[str]) -> tuple[Pair | None, Ranking | None]:
    if len(revisions) > 2:
        return None, Ranking.of([history.read(name) for name in dict.fromkeys(revisions)])
    first, second = [*revisions, *["HEAD", WORKSPACE][len(revisions) :]]
    ranking = None if revisions else _ranked_experiments(history)
    try:
        return Pair.of(history.read(first), history.read(second, with_areas=True)), ranking
    except NoRun:
        if not ranking:
            raise
        return None, ranking


def _ranked_experiments(history: History) -> Ranking | None:
    """Nobody asked for this by name, so experiments that cannot be compared are no error."""
    names, runs = history.experiments(), list[Run]()
    for name in ["HEAD", *names] if len(names) > 1 else []:
        with suppress(NoRun):
            runs.append(history.read(name))
    with suppress(HomeworthError):
        return Ranking.of(runs) if len(runs) > 1 else None
    return None
