"""Run homeworth and its peers on folders of train.csv and test.csv, one after another.

Each result is saved as it arrives, and replaces an earlier one for the same table and tool.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import PROGRAMS, Cost, edit_params, measure
from benchmarks.peers import PEERS
from homeworth.numerics.metrics import error, interval_score
from homeworth.params.sections import Metric, Train

HERE = Path(__file__).parent
# Each part of the design, with the value that switches it off.
SWITCHES = "neighbours id_order address_order own_sales descriptions area_premiums market_index"
PARTS = dict.fromkeys([*SWITCHES.split(), "local_trends", "screen"], False) | {"auto_ratios": 0}
ABLATIONS = {f"without-{part}": part for part in PARTS}


@dataclass(frozen=True)
class Task:
    folder: Path
    target: str
    metric: Metric

    @classmethod
    def parse(cls, text: str) -> "Task":
        folder, target, metric = text.rsplit(":", 2)
        return cls(Path(folder).resolve(), target, Train.parse({"metric": metric}, "task").metric)


def run_homeworth(task: Task, scratch: Path, log: Path, without: str | None) -> Cost:
    study, data = scratch / "study", task.folder / "train.csv"
    settings = ["--target", task.target, "--metric", task.metric, "--test-size", "0"]
    cost = measure([PROGRAMS / "homeworth", "init", study, "--data", data, *settings], scratch, log)
    if without:
        edit_params(study, "features", without, PARTS[without])
    predict = [PROGRAMS / "homeworth", "predict", "../to_price.csv", "-o", "../estimates.csv"]
    cost = cost.then(measure([PROGRAMS / "dvc", "repro", "refit"], study, log))
    return cost.then(measure(predict, study, log))


def range_figures(prices: np.ndarray, priced: pd.DataFrame) -> dict[str, float]:
    """The fixed band is the narrowest that holds 90% of these very prices, which flatters it."""
    estimates, low, high = (priced[name].to_numpy() for name in ("estimate", "low", "high"))
    inside = pd.Series((low <= prices) & (prices <= high))
    fifths = inside.groupby(pd.qcut(estimates, 5, labels=False)).mean()
    band = np.exp(np.quantile(np.abs(np.log(prices / estimates)), 0.9))
    fixed = interval_score(prices, estimates / band, estimates * band, 0.9)
    figures = {
        "coverage": inside.mean(),
        "lowest_fifth": fifths.min(),
        "highest_fifth": fifths.max(),
        "gain_on_fixed_band": 1 - interval_score(prices, low, high, 0.9) / fixed,
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def run_peer(peer: str, task: Task, scratch: Path, log: Path, environments: Path) -> Cost:
    python = peer_python(peer.split("-")[0], environments, log)
    files = [task.folder / "train.csv", "to_price.csv", task.target, task.metric, "estimates.csv"]
    return measure([python, HERE / "peers.py", peer, *files], scratch, log)


def peer_python(group: str, environments: Path, log: Path) -> Path:
    """Each peer gets its own environment, since they need clashing versions of libraries."""
    folder = environments / group
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not folder.exists():
        uv = PROGRAMS / "uv"
        measure([uv, "venv", folder], HERE, log)
        install = [uv, "pip", "install", "--compile-bytecode", "--python", python]
        measure([*install, "--group", f"{HERE / 'pyproject.toml'}:{group}"], HERE, log)
    return python


def run(tool: str, task: Task, logs: Path, environments: Path) -> dict[str, object]:
    homes = pd.read_csv(task.folder / "test.csv", dtype=str, keep_default_na=False)
    prices = homes.pop(task.target).astype(float).to_numpy()
    log = logs / f"{task.folder.name}-{tool}.log"
    log.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        homes.to_csv(scratch / "to_price.csv", index=False)
        if tool in PEERS:
            cost = run_peer(tool, task, scratch, log, environments)
        else:
            cost = run_homeworth(task, scratch, log, ABLATIONS.get(tool))
        priced = pd.read_csv(scratch / "estimates.csv")
    return {
        "table": task.folder.name,
        "tool": tool,
        "metric": task.metric,
        "error": float(f"{error(task.metric, prices, priced['estimate'].to_numpy()):.5g}"),
        "mdape": round(float((priced["estimate"] / prices - 1).abs().median()), 4),
        "seconds": round(cost.seconds, 1),
        "megabytes": round(cost.megabytes),
        **(range_figures(prices, priced) if tool == "homeworth" else {}),
    }


def save(result: dict[str, object], path: Path) -> pd.DataFrame:
    earlier = [pd.read_csv(path)] if path.exists() else []
    results = pd.concat([*earlier, pd.DataFrame([result])])
    results = results.drop_duplicates(["table", "tool"], keep="last").sort_values(["table", "tool"])
    results.to_csv(path, index=False)
    return results


def draw(results: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    tables = results.groupby("table")
    n_rows = -(-len(tables) // 4)
    figure = Figure(figsize=(13, 3.3 * n_rows), layout="constrained")
    tools = sorted(set(results["tool"]))
    for axes, (table, rows) in zip(figure.subplots(n_rows, 4).flat, tables, strict=False):
        for tool, seconds, miss in zip(rows["tool"], rows["seconds"], rows["error"], strict=True):
            marker = "*" if tool == "homeworth" else "o"
            color = f"C{tools.index(tool)}"
            axes.plot(seconds, miss, marker, markersize=11, color=color, label=tool)
        axes.set(title=table, xscale="log", xlabel="seconds", xlim=(0.7, 2_500))
        axes.set_ylabel(f"test {rows['metric'].iloc[0].upper()}")
        axes.grid(alpha=0.3)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(tools)
    )
    figure.savefig(path, dpi=100)


def main() -> None:
    tools = ["homeworth", *PEERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Task.parse, metavar="FOLDER:TARGET:METRIC")
    parser.add_argument("--tools", nargs="+", choices=[*tools, *ABLATIONS], default=tools)
    parser.add_argument("--output", type=Path, default=HERE / "results")
    parser.add_argument("--environments", type=Path, default=HERE / ".environments")
    arguments = parser.parse_args()

    logs = arguments.output.resolve() / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    for tool in arguments.tools:
        for task in arguments.tasks:
            result = run(tool, task, logs, arguments.environments.resolve())
            results = save(result, arguments.output / "accuracy.csv")
            print(result, flush=True)
    if len(compared := results[results["tool"].isin(tools)]):
        draw(compared, arguments.output / "accuracy.png")
    print(results.to_string(index=False))


if __name__ == "__main__":
    main()
