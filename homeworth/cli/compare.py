"""homeworth compare"""

import json
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.experiments import wording
from homeworth.experiments.comparison import Pair, Ranking
from homeworth.experiments.history import WORKSPACE, History, NoRun
from homeworth.experiments.runs import Run


def run(options: Namespace) -> None:
    skipped: list[str] = []
    with History.open() as history:
        pair, ranking = _compared(history, options.revisions, skipped)
    content: dict[str, Any] = {}
    parts = ["\n".join(skipped)] if skipped else []
    if pair:
        content |= wording.pair_json(pair)
        parts.append("\n".join(wording.pair_lines(pair)))
    if ranking:
        # Beside a pair, the metric, the cautions and the verdict are the pair's.
        content = wording.ranking_json(ranking) | content
        parts.append("\n".join(wording.ranking_lines(ranking)))
    content["cautions"] += skipped
    log.info(
        json.dumps(content, indent=2, ensure_ascii=False) if options.json else "\n\n".join(parts)
    )


def _compared(
    history: History, revisions: list[str], skipped: list[str]
) -> tuple[Pair | None, Ranking | None]:
    """With no names, a run that cannot be read is no error, and its reason goes to `skipped`."""

    def readable(names: list[str]) -> Iterator[Run]:
        for name in names:
            try:
                yield history.read(name)
            except NoRun as error:
                skipped.append(str(error))

    if len(revisions) > 2:
        return None, Ranking.of([history.read(name) for name in dict.fromkeys(revisions)])
    experiments = [] if revisions else history.experiments()
    runs = list(readable(["HEAD", *experiments])) if len(experiments) > 1 else []
    ranking = Ranking.of(runs) if len(runs) > 1 else None
    first, second = [*revisions, *["HEAD", WORKSPACE][len(revisions) :]]
    try:
        return Pair.of(history.read(first), history.read(second)), ranking
    except HomeworthError as error:
        if not ranking:
            raise
        skipped += [] if str(error) in skipped else [str(error)]
        return None, ranking
