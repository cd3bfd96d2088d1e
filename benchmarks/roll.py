"""Time a reassessment's own stages and commands, on a small made-up county and on a large one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.county import AS_OF, made_up_county
from benchmarks.measure import PROGRAMS, Cost, measure

# Parcels and sales.
COUNTIES = ((5_000, 2_000), (1_000_000, 100_000))


def measure_county(scratch: Path) -> Iterator[tuple[str, Cost]]:
    project = scratch / "county"

    def run(program: str, arguments: str) -> Cost:
        folder = project if project.exists() else scratch
        return measure([PROGRAMS / program, *arguments.split()], folder, scratch / "log")

    files = "--data sales.csv --target Price --parcels parcels.csv --parcels values.csv"
    yield "init", run("homeworth", f"init county {files} --as-of {AS_OF}")
    yield "training", run("dvc", "repro refit evaluate")
    yield "the roll and its page", run("dvc", "repro roll_report")
    parcel = (project / "data/roll.csv").read_text(encoding="utf-8").split("\n", 2)[1].split(",")[0]
    yield "explain --id", run("homeworth", f"explain --id {parcel} -o appeal.html")
    sales = "--sales ../later_sales.csv --target Price --by District"
    yield "ratios", run("homeworth", f"ratios data/roll.csv --value value {sales} -o check.html")


def main() -> None:
    for n_parcels, n_sales in COUNTIES:
        with tempfile.TemporaryDirectory() as scratch:
            made_up_county(n_parcels, n_sales, n_lot_sales=n_sales // 20).write(Path(scratch))
            for work, cost in measure_county(Path(scratch)):
                figures = f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"
                print(f"{n_parcels:,} parcels, {work}: {figures}", flush=True)


if __name__ == "__main__":
    main()
