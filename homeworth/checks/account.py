"""What became of every row and column of the user's table."""

import re

from homeworth.archive import Stored
from homeworth.checks.brake import Brake
from homeworth.checks.leaks import Finding
from homeworth.frames import Frame


def reason_text(reason: str) -> str:
    """Why rows were left out, in words."""
    rule = re.fullmatch(r"keep\[\d+\] (.*)", reason, re.DOTALL)
    return f"failed the filter on {rule[1]}" if rule else reason.replace("_", " ")


class RowCounts(Stored):
    read: int
    # With a price above zero.
    priced: int
    used: int
    train: int
    test: int
    repeated: int
    left_out: dict[str, int]


class TargetSummary(Stored):
    name: str
    median: float
    median_of_priced: float


class SplitSummary(Stored):
    kind: str
    folds: int
    # The first and last month. A first or last day would be one sale's.
    train_months: list[str] | None
    test_months: list[str] | None


class ColumnSummary(Stored):
    set_aside: dict[str, str]
    excluded: list[str]
    unreadable_cells: dict[str, int]


class Counts(Stored):
    """Users read this as `metrics/data.json`. Git tracks that, so it shows no single sale."""

    rows: RowCounts
    lines_skipped: dict[str, int]
    target: TargetSummary
    split: SplitSummary
    columns: ColumnSummary


class Account(Stored):
    counts: Counts
    # Sentences on what the rules found, such as a second market.
    findings: list[str]
    # Both under each row's position in the table: the rows of review.csv that were left out, and
    # the `file` and `line` of those that were not.
    left_out: Frame
    sources: Frame
    unreadable_examples: dict[str, str]
    # Each stratum's share of the whole table, the training rows and the test rows.
    strata: Frame
    # The columns that the model does not read: a report may still be broken down by one.
    unused_columns: Frame
    # Excluded columns that would have given the price away, and strong ones that are kept.
    leaks: list[Finding] = []
    strong: list[Finding] = []
    trusted: list[str] = []
    # A sentence for each setting that has nothing to act on.
    idle: list[str] = []
    # The rules that took much, and the groups of the priced rows by which that is judged.
    brakes: list[Brake]
    groups: Frame

    @property
    def warnings(self) -> list[str]:
        return [each.text for each in self.brakes]

    def lines(self) -> list[str]:
        rows, columns = self.counts.rows, self.counts.columns
        lists = {
            "Rows left out": {
                reason_text(reason): f"{count:,}" for reason, count in rows.left_out.items()
            },
            "Columns set aside": columns.set_aside,
            "Unreadable cells, taken as missing": {
                name: f'{count:,}, such as "{self.unreadable_examples[name]}"'
                for name, count in columns.unreadable_cells.items()
            },
        }
        lines = [f"{rows.read:,} rows read: {rows.train:,} to train on, {rows.test:,} to test."]
        for title, entries in lists.items():
            if entries:
                shown = "; ".join(f"{name} ({entry})" for name, entry in entries.items())
                lines.append(f"{title}: {shown}.")
        return lines + self.idle + self.findings
