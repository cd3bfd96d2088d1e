"""What an experiment on Ames costs beyond its fits, when it changes one model's settings."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.measure import PROGRAMS, measure
from homeworth.training.train import TrainingResult

DEPTHS, RATES = (2, 3, 4, 5), (0.04, 0.08, 0.16)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        study, log, dvc = scratch / "study", scratch / "log", PROGRAMS / "dvc"
        measure([PROGRAMS / "homeworth", "init", study, "--example", "ames"], scratch, log)
        measure([dvc, "repro"], study, log)
        for run, target in enumerate((["evaluate"], [])):
            log.unlink()
            points = [
                (depth, round(rate + run / 100, 2))
                for depth in DEPTHS
                for rate in (RATES if target else RATES[1:2])
            ]
            seconds = fits = 0.0
            for depth, rate in points:
                settings = [
                    "-S",
                    f"models.xgboost.max_depth={depth}",
                    "-S",
                    f"models.xgboost.learning_rate={rate}",
                ]
                seconds += measure([dvc, "exp", "run", *target, *settings], study, log).seconds
                fits += TrainingResult.open(study / "models/trained/xgboost/result.zip").seconds
            stages = Counter(re.findall(r"Running stage '(.+)'", log.read_text(encoding="utf-8")))
            print(" ".join(["dvc exp run", *target]), dict(stages))
            print(
                f"  {seconds / len(points):.1f} s each, of which {fits / len(points):.1f} s fits",
                flush=True,
            )


if __name__ == "__main__":
    main()
