"""The look that all pictures share, and saving them."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from homeworth.files import written_whole

BLUE, ORANGE, GREY, GREEN = "#2b6cb0", "#d9730d", "#8a94a0", "#2f855a"
# More dots than this are one smear, and slow to draw.
MAX_DOTS = 5_000
_OTHER_SCRIPTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans",
    "Malgun Gothic",
    "Arial Unicode MS",
)


@contextmanager
def style() -> Iterator[None]:
    """Draw in our look, whatever the caller's own settings are, and then put those back."""
    installed = set(font_manager.get_font_names())
    settings = {
        "font.family": ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)],
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, GREY]})",
        "legend.frameon": False,
        # A $ in a column's name is a dollar sign, not the start of a formula.
        "text.parse_math": False,
        # Browsers draw the text themselves, in any script.
        "svg.fonttype": "none",
        "svg.hashsalt": "homeworth",
    }
    with matplotlib.style.context(settings, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(count: int, size: tuple[float, float], across: int = 3) -> tuple[Figure, list[Any]]:
    """A grid with fixed margins, which draws several times faster than a fitted layout."""
    columns, rows = min(count, across), -(-count // across)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows))
    width, height = figure.get_size_inches()
    boxes = [
        (
            (at % across * size[0] + 0.75) / width,
            1 - ((at // across + 1) * size[1] - 0.55) / height,
            (size[0] - 0.95) / width,
            (size[1] - 0.9) / height,
        )
        for at in range(count)
    ]
    return figure, [figure.add_axes(box) for box in boxes]


def labelled_rows(names: list[str], title: str, width: float = 5.0) -> tuple[Figure, Any]:
    """Axes with a named row for each bar, the first on top."""
    labels = [shortened(name) for name in names]
    left = 0.3 + 0.078 * max(
        sum(1 + (ord(letter) > 0x2E80) for letter in label) for label in labels
    )
    height = 0.24 * len(names) + 1.1
    figure = Figure(figsize=(left + width, height))
    axes = figure.add_axes(
        (left / (left + width), 0.55 / height, (width - 0.25) / (left + width), 1 - 0.95 / height)
    )
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    figure.text(0.1 / (left + width), 1 - 0.25 / height, title, fontsize=10)
    return figure, axes


def usual_range(values: np.ndarray) -> np.ndarray:
    """Without the outer hundredth of the values, or the outer two, so that none sets an axis."""
    share = min(max(0.005, 2 / values.size), 0.05)
    return np.quantile(values, [share, 1 - share], method="nearest")


def shortened(name: str, most: int = 38) -> str:
    return name if len(name) <= most else f"{name[: most - 13]}…{name[-12:]}"


def compact(value: float, _: object = None) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if letter == 'k' else size):.4g}{letter}"
    return f"{value:.6g}" if abs(value) > 1e-12 else "0"


def compact_ticks(*each: Any, most: int = 5) -> None:
    for axis in each:
        if axis.get_scale() == "log":
            decades = np.ptp(np.log10(axis.get_view_interval()))
            axis.set_major_locator(
                MaxNLocator(4)
                if decades < 0.6
                else LogLocator(subs=(1, 2, 5) if decades < 1.8 else (1,), numticks=8)
            )
            axis.set_minor_locator(NullLocator())
        else:
            axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(FuncFormatter(compact))


def save_png(figure: Figure, path: Path) -> None:
    with written_whole(path) as stream:
        figure.savefig(
            stream,
            format="png",
            dpi=100,
            metadata={"Software": None},
            pil_kwargs={"compress_level": 3},
        )


def as_data_uri(figure: Figure) -> str:
    """For an <img>, inside which nothing can run or be fetched."""
    stream = io.BytesIO()
    figure.savefig(stream, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(stream.getvalue()).decode("ascii")
