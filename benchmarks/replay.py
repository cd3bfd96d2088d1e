"""Replay a lender's year on a folder of train.csv and test.csv, by the commands of the manual.

Each quarter a challenger is trained, and the first one's prices are shuffled. Late in the year, all
prices jump.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measure import PROGRAMS, edit_params

JUMP, JUMP_MONTH = 1.15, 9


def replay(scratch: Path, folder: Path, target: str, date: str) -> None:
    project = scratch / "lender"

    def run(command: str) -> str:
        program, *arguments = command.split()
        here = project if project.exists() else scratch
        done = subprocess.run([PROGRAMS / program, *arguments], cwd=here, capture_output=True)
        assert not done.returncode, done.stderr.decode()
        return done.stdout.decode()

    shutil.copy(folder / "train.csv", scratch)
    run(f"homeworth init lender --data train.csv --target {target} --test-size 0")
    edit_params(project, "split", "folds", 2)
    run("dvc repro refit")
    shutil.copy(project / "models/model.homeworth", project / "champion.homeworth")
    for name in ("log", "sold"):
        (project / name).mkdir()
    later = pd.read_csv(folder / "test.csv", dtype=str).astype({target: float})
    months = list(later.groupby(later[date].str[:7]))[:12]
    for number, (month, sales) in enumerate(months, start=1):
        sales[target] *= JUMP ** (number >= JUMP_MONTH)
        sales.drop(columns=[target, date]).to_csv(project / "asked.csv", index=False)
        issue = f"--model champion.homeworth --as-of {month}-01 --max-fsd 0.3 -o log/{month}.csv"
        run(f"homeworth predict asked.csv {issue}")
        sales.to_csv(project / f"sold/{month}.csv", index=False)
        said = run(f"homeworth ratios log --value estimate --sales sold --target {target} -o w.csv")
        slips = [line for line in said.splitlines() if line.startswith(f"For month {month}")]
        print(month, len(sales), "sales", "after the jump" * (number >= JUMP_MONTH), *slips)
        if number % 3 == 0:
            train = pd.read_csv(folder / "train.csv", dtype=str)
            if is_spoiled := number == 3:
                recent = train.index[-len(train) // 4 :]
                train.loc[recent, target] = (
                    train[target][recent].sample(frac=1, random_state=0).array
                )
            train.to_csv(project / "data/raw/train.csv", index=False)
            run("dvc repro refit")
            models = "champion.homeworth models/model.homeworth"
            found = json.loads(run(f"homeworth compare {models} --sales sold --json"))
            change = found["difference"] / found["first"]
            print(f"  {'spoiled ' * is_spoiled}challenger: {found['verdict']}, {change:+.1%}")
            if found["verdict"] == "better":
                shutil.copy(project / "models/model.homeworth", project / "champion.homeworth")
        shutil.copy(project / f"sold/{month}.csv", project / "data/raw")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target")
    parser.add_argument("date")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        replay(Path(scratch), arguments.folder.resolve(), arguments.target, arguments.date)


if __name__ == "__main__":
    main()
