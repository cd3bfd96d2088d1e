"""A comparison in words, and as JSON."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from homeworth.evaluation.comparison import Pair, Ranking, Shared
from homeworth.evaluation.runs import Run
from homeworth.numerics.differences import Difference
from homeworth.params.writing import inline
from homeworth.tables.figures import figure_text

# With fewer independent groups of sales, an interval is too wide to say much.
FEW_GROUPS = 10


def pair_lines(pair: Pair) -> Iterator[str]:
    for letter, run in zip("AB", (pair.first, pair.second), strict=True):
        yield f"{letter} is {run.name}, whose winner is {run.selection.best}."
    yield "\nSettings that differ:" if pair.settings else "\nNo setting of the models differs."
    for name, values in pair.settings.items():
        yield f"  {name}: {' → '.join(inline(_without_nulls(each)) for each in values)}"
    if notes := list(cautions([pair.first, pair.second], pair.shared)):
        yield from ("", *notes)
    if pair.is_fair:
        yield f"\nCross-validated {pair.shared.metric.upper()}; lower is better."
        for by, differences in ({"": {"all sales": pair.overall}} | pair.parts).items():
            if not by or any(each.difference for each in differences.values()):
                yield "\n" + _table(differences, f"By {by}" if by else "", ("A", "B"))
    yield "\n" + verdict(pair)


def cautions(runs: Sequence[Run], shared: Shared) -> Iterator[str]:
    if len({run.inputs for run in runs}) > 1:
        yield "The data files differ."
    if (most := max(len(run.sales) for run in runs)) > len(shared.keys):
        yield (
            f"They were judged on different sales. Only the {len(shared.keys):,} that they have in "
            f"common count here, of up to {most:,}."
        )
    elif not shared.is_same_split:
        yield "They were judged on the same sales, but in different folds."
    if (n_groups := len(set(shared.group))) < FEW_GROUPS:
        yield f"The split has only {n_groups} groups of sales, which makes the intervals wide."
    for run in runs:
        if (metric := run.selection.metric) != shared.metric:
            yield f"{run.name} was tuned for {metric}, but is judged by {shared.metric}."


def verdict(pair: Pair) -> str:
    overall, names = pair.overall, (pair.first.name, pair.second.name)
    if not (overall.difference or overall.high):
        return "The two give the same estimates."
    change, low, high = (
        _share(each, overall) for each in (overall.difference, overall.low, overall.high)
    )
    figures = f"The error changes by {change}, with a 95% interval of {low} to {high}."
    if not pair.is_fair:
        return (
            f"{figures}\nThat does not say which is better: their splits differ, and one split "
            "can be easier than another. Run both with the same."
        )
    if not overall.is_real:
        return f"{figures}\nThat could be luck: {names[1]} cannot be told from {names[0]}."
    word = "better" if overall.difference < 0 else "worse"
    return f"{figures}\nThat is real: {names[1]} is {word} than {names[0]}."


def ranking_lines(ranking: Ranking) -> Iterator[str]:
    yield from _ranking_cautions(ranking)
    if (count := len(ranking.gaps)) > 1:
        yield f"Cross-validated {ranking.shared.metric.upper()} of {count} runs, against the best."
        yield "\n" + _table(ranking.gaps, "", ("best", "this")) + "\n"
    yield _ranking_verdict(ranking)


def _ranking_cautions(ranking: Ranking) -> Iterator[str]:
    if ranking.left_out:
        yield f"Not ranked, for another split or other sales: {', '.join(ranking.left_out)}."
    yield from cautions(ranking.runs, ranking.shared)


def _ranking_verdict(ranking: Ranking) -> str:
    if len(ranking.gaps) == 1:
        return f"No other run can be ranked beside {ranking.best}."
    if ranking.tied:
        return f"{ranking.best} is the best, but {', '.join(ranking.tied)} cannot be told from it."
    return f"{ranking.best} is really better than all the others that are ranked."


def pair_json(pair: Pair) -> dict[str, Any]:
    return {
        "a": pair.first.name,
        "b": pair.second.name,
        "metric": pair.shared.metric,
        **_figures(pair.overall),
        "real": pair.is_fair and pair.overall.is_real,
        "same_sales": len(pair.first.sales) == len(pair.second.sales) == len(pair.shared.keys),
        "settings": {name: {"a": old, "b": new} for name, (old, new) in pair.settings.items()},
        "by": {
            by: {name: _figures(each) for name, each in differences.items()}
            for by, differences in pair.parts.items()
        },
        "cautions": list(cautions([pair.first, pair.second], pair.shared)),
        "verdict": verdict(pair).replace("\n", " "),
    }


def ranking_json(ranking: Ranking) -> dict[str, Any]:
    return {
        "metric": ranking.shared.metric,
        "best": ranking.best,
        "tied": ranking.tied,
        "runs": {name: _figures(gap) for name, gap in ranking.gaps.items()},
        "cautions": list(_ranking_cautions(ranking)),
        "verdict": _ranking_verdict(ranking),
    }


def _without_nulls(value: Any) -> Any:
    """Entries of a list, such as filters, as a user writes them."""
    if isinstance(value, list):
        return [
            {name: cell for name, cell in each.items() if cell is not None}
            if isinstance(each, dict)
            else each
            for each in value
        ]
    return value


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
