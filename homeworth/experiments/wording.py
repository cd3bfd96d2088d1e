"""A comparison in words, and as JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from homeworth.experiments.comparison import Pair, Ranking
from homeworth.params.writing import inline
from homeworth.scoring.differences import Difference
from homeworth.writing.figures import figure_text


def pair_lines(pair: Pair) -> Iterator[str]:
    yield f"A is {pair.first.name}, and B is {pair.second.name}.\n"
    yield "Settings that differ:" if pair.settings else "No setting of the models differs."
    for name, values in pair.settings.items():
        yield f"  {name}: {' → '.join(map(inline, values))}"
    yield from ("", *cautions(pair))
    yield f"Cross-validated {pair.shared.metric.upper()}; lower is better."
    for by, differences in ({"": {"all sales": pair.overall}} | pair.parts).items():
        yield "\n" + _table(differences, f"By {by}" if by else "", ("A", "B"))
    yield "\n" + verdict(pair)


def cautions(pair: Pair) -> Iterator[str]:
    counts, n_shared = [len(run.sales) for run in (pair.first, pair.second)], len(pair.shared.keys)
    if counts != [n_shared] * 2:
        yield (
            f"The two were judged on different sales: A on {counts[0]:,} and B on {counts[1]:,}. "
            f"Only the {n_shared:,} that both judged count here."
        )
    elif not pair.shared.is_same_split:
        yield "The two were judged on the same sales, but in different folds."
    if pair.second.selection.metric != pair.shared.metric:
        yield f"B was tuned for {pair.second.selection.metric}, but is judged by A's metric."


def verdict(pair: Pair) -> str:
    overall, names = pair.overall, (pair.first.name, pair.second.name)
    if not (overall.difference or overall.high):
        return "The two give the same estimates."
    change, low, high = (
        _share(each, overall) for each in (overall.difference, overall.low, overall.high)
    )
    figures = f"The error changes by {change}, with a 95% interval of {low} to {high}."
    if not overall.is_real:
        return f"{figures}\nThat could be luck: {names[1]} cannot be told from {names[0]}."
    word = "better" if overall.difference < 0 else "worse"
    return f"{figures}\nThat is real: {names[1]} is {word} than {names[0]}."


def ranking_lines(ranking: Ranking) -> Iterator[str]:
    shared = ranking.shared
    yield f"Cross-validated {shared.metric.upper()} of {len(ranking.gaps)} runs, against the best."
    if not shared.is_same_split:
        yield f"Their sales or folds differ. Only the {len(shared.keys):,} that all judged count."
    yield "\n" + _table(ranking.gaps, "", ("best", "this")) + "\n"
    if ranking.tied:
        tied = ", ".join(ranking.tied)
        yield f"{ranking.best} is the best, but these cannot be told from it: {tied}."
    else:
        yield f"{ranking.best} is really better than all the others."


def pair_json(pair: Pair) -> dict[str, Any]:
    return {
        "a": pair.first.name,
        "b": pair.second.name,
        "metric": pair.shared.metric,
        **_figures(pair.overall),
        "same_sales": len(pair.first.sales) == len(pair.second.sales) == len(pair.shared.keys),
        "settings": {name: {"a": old, "b": new} for name, (old, new) in pair.settings.items()},
        "by": {
            by: {name: _figures(each) for name, each in differences.items()}
            for by, differences in pair.parts.items()
        },
        "cautions": list(cautions(pair)),
        "verdict": verdict(pair).replace("\n", " "),
    }


def ranking_json(ranking: Ranking) -> dict[str, Any]:
    runs = {name: _figures(gap) for name, gap in ranking.gaps.items()}
    return {"best": ranking.best, "tied": ranking.tied, "runs": runs}


def _figures(difference: Difference) -> dict[str, Any]:
    names = {"first": "error_a", "second": "error_b"}
    figures = {
        names.get(name, name): value if math.isfinite(value) else None
        for name, value in asdict(difference).items()
    }
    return figures | {"real": difference.is_real}


def _table(differences: dict[str, Difference], title: str, sides: tuple[str, str]) -> str:
    lines = {
        name: {
            "sales": f"{each.sales:,}",
            sides[0]: figure_text(each.first),
            sides[1]: figure_text(each.second),
            "change": _share(each.difference, each),
            "interval": f"{_share(each.low, each)} to {_share(each.high, each)}",
            "real": "yes" if each.is_real else "no",
        }
        for name, each in differences.items()
    }
    table = pd.DataFrame.from_dict(lines, orient="index").rename_axis(columns=title)
    return table.to_string(col_space=8)


def _share(amount: float, difference: Difference) -> str:
    return f"{amount / (difference.first or math.nan):+.2%}"
