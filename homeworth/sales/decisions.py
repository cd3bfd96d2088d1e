"""The user's own word on single sales, in the file that `data.decisions` names."""

from pathlib import Path

import numpy as np
import pandas as pd

from homeworth.errors import HomeworthError, did_you_mean
from homeworth.params.sections import DECISIONS, Spelling
from homeworth.sales.ids import NO_MATCH, IdKeys
from homeworth.sales.inference import number_column
from homeworth.sales.schema import id_texts
from homeworth.tables.table import Table
from homeworth.tables.text import category_key, match_name, name_key

USE, LEAVE_OUT = "use", "leave out"


def read_decisions(path: str) -> Table | None:
    if path == DECISIONS and not Path(path).exists():
        return None
    decisions = Table.read(Path(path), Spelling(), ["decision"])
    return decisions if len(decisions) else None


def decide(decisions: Table, sales: pd.DataFrame, labels: list[str]) -> np.ndarray:
    """USE, LEAVE_OUT or "" for each row of `sales`, which has the columns of review.csv.

    A line of `decisions` is about the sales that agree with all that it gives of the ids, the date
    and the price. Its file and line settle it only where those do not, since an edit moves lines.
    """
    found = {name: own for name in sales if (own := match_name(name, decisions.names))}
    words = id_texts(decisions, decisions.find("decision", "The column of decisions"))
    keys = {
        name: _keys(name, own, decisions, sales, labels)
        for name, own in found.items()
        if name not in ("reason", "estimate")
    }
    decided, lines = np.full(len(sales), "", dtype=object), np.zeros(len(sales), dtype=int)
    for at, word in enumerate(words):
        place = f"{decisions.title}, line {decisions.sources['line'][at]}"
        if not (word := name_key(word)):
            continue
        if word not in (USE, name_key(LEAVE_OUT)):
            choices = did_you_mean(word, [USE, LEAVE_OUT])
            raise HomeworthError(
                f'{place}: the decision must be "{USE}" or "{LEAVE_OUT}". {choices}'
            )
        given = {
            name: theirs == ours[at] for name, (ours, theirs) in keys.items() if pd.notna(ours[at])
        }
        if given.keys().isdisjoint([*labels, "line"]):
            raise HomeworthError(f"{place}: give the sale's id, or its file and line.")
        by_line = np.logical_and.reduce(list(given.values()))
        by_id = np.logical_and.reduce(
            [each for name, each in given.items() if name not in ("file", "line")]
        )
        rows = by_line if by_line.any() or given.keys().isdisjoint(labels) else by_id
        if not rows.any():
            raise HomeworthError(f"{place}: no sale has this {', '.join(given)}.")
        word = USE if word == USE else LEAVE_OUT
        for other in lines[rows & (decided != "") & (decided != word)][:1]:
            raise HomeworthError(
                f"{place}: line {other} decides this sale the other way. Keep one."
            )
        decided[rows], lines[rows] = word, decisions.sources["line"][at]
    return decided


def _keys(
    name: str, own: str, decisions: Table, sales: pd.DataFrame, labels: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """A column of the decisions and of the sales, in forms that compare. Blanks are NaN."""
    if name in labels:
        known, given = IdKeys.of(sales[name]), IdKeys.of(id_texts(decisions, own))
        ours = np.where(given.joined.isna(), np.nan, known.find(given))
        return ours, np.where(known.joined.isna(), NO_MATCH - 1, known.find(known))
    if name == "file":
        ours = np.array(
            [category_key(each) or np.nan for each in id_texts(decisions, own)], dtype=object
        )
        return ours, np.asarray(sales[name].map(category_key), dtype=object)
    if name == "date":
        return decisions.dates([own], None).floats, (
            sales[name] - pd.Timestamp(0)
        ).dt.days.to_numpy(float)
    return number_column(decisions, own).read(decisions)[0], sales[name].to_numpy(float)
