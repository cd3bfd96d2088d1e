"""homeworth compare"""

import json
from argparse import Namespace
from functools import cache
from typing import Any

from homeworth.cli.options import spelling_of
from homeworth.console import log
from homeworth.errors import HomeworthError
from homeworth.evaluation import comparison_text as wording
from homeworth.evaluation.comparison import Pair, Ranking
from homeworth.evaluation.history import WORKSPACE, History, NoRun


def run(options: Namespace) -> None:
    if options.sales or any(name.endswith(".homeworth") for name in options.revisions):
        _compare_files(options)
        return
    with History.open() as history:
        pair, ranking, skipped = _compared(history, options.revisions)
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


def _compare_files(options: Namespace) -> None:
    from homeworth.evaluation.challenge import Challenge
    from homeworth.pricing.files import read_homes
    from homeworth.pricing.model import load

    if len(options.revisions) != 2 or not options.sales:
        raise HomeworthError(
            "To compare model files, give two of them, and fresh sales as --sales."
        )
    champion, challenger = map(load, options.revisions)
    sales = read_homes(champion, options.sales, spelling_of(options))
    found = Challenge.of(champion, challenger, sales)
    log.info(json.dumps(found.as_json(), indent=2) if options.json else "\n".join(found.lines()))


def _compared(
    history: History, revisions: list[str]
) -> tuple[Pair | None, Ranking | None, list[str]]:
    """With no names, a run that cannot be read is no error, and its reason is returned."""
    read = cache(history.read)
    if len(revisions) > 2:
        return None, Ranking.of([read(name) for name in dict.fromkeys(revisions)]), []
    experiments = [] if revisions else history.experiments()
    runs, skipped = [], []
    for name in ["HEAD", *experiments] if len(experiments) > 1 else []:
        try:
            runs.append(read(name))
        except NoRun as error:
            skipped.append(str(error))
    ranking = Ranking.of(runs) if len(runs) > 1 else None
    first, second = [*revisions, *["HEAD", WORKSPACE][len(revisions) :]]
    try:
        return Pair.of(read(first), read(second)), ranking, skipped
    except HomeworthError as error:
        if not ranking:
            raise
        return None, ranking, list(dict.fromkeys([*skipped, str(error)]))
