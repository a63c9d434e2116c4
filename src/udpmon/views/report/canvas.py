"""The look of every plot, and turning one into bytes."""

from __future__ import annotations

import io
import threading
from typing import Any, Callable

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from udpmon.base.formatting import format_number

FORMATS = {"svg": "image/svg+xml", "png": "image/png"}

BLUE, RED, GREY, INK = "#1f5fa8", "#b3261e", "#6b7686", "#1b2533"
# Okabe and Ito's colours, each with a marker, so that curves differ in grey print too.
_CURVES = tuple(zip((BLUE, "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK), "os^Dv<P"))

_SIZE_INCHES = (5.4, 3.1)
_PNG_DPI = 200
_STYLE: Any = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "svg.fonttype": "none",
    "svg.hashsalt": "udpmon",
    "text.color": INK,
    "text.usetex": False,
    "axes.edgecolor": "#aab3c0",
    "axes.labelcolor": "#465266",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6eaf0",
    "xtick.color": "#465266",
    "ytick.color": "#465266",
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
# matplotlib's settings and font cache are global, and the site draws in several threads.
_ONE_AT_A_TIME = threading.Lock()


def image(draw: Callable[[Axes], None], file_format: str, heading: str = "") -> bytes:
    """What ``draw`` puts on fresh axes, in one of FORMATS."""
    with _ONE_AT_A_TIME, matplotlib.rc_context(_STYLE):
        width, height = _SIZE_INCHES
        figure = Figure((width, height + (0.4 if heading else 0)), constrained_layout=True)
        axes = figure.add_subplot()
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(_tick))
        draw(axes)
        if axes.get_legend_handles_labels()[0]:
            _legend(axes)
        if heading:
            figure.suptitle(literal(heading), fontsize=9, wrap=True)
        output = io.BytesIO()
        undated = {"Date": None} if file_format == "svg" else None
        figure.savefig(output, format=file_format, dpi=_PNG_DPI, metadata=undated)
        return output.getvalue()


def curve(index: int) -> dict[str, Any]:
    """The colour and marker of the nth curve."""
    colour, marker = _CURVES[index % len(_CURVES)]
    return {"color": colour, "marker": marker}


def logarithmic(axes: Axes, side: str) -> None:
    """A log scale on "x" or "y", labelled in plain numbers. Call it after drawing."""
    axis = axes.xaxis if side == "x" else axes.yaxis
    (axes.set_xscale if side == "x" else axes.set_yscale)("log")
    low, high = axis.get_view_interval()
    if high < (1000 if side == "x" else 300) * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        axis.set_major_locator(LogLocator(numticks=7))
    axis.set_major_formatter(FuncFormatter(_tick))
    axis.set_minor_formatter(NullFormatter())


def literal(text: str) -> str:
    """Text that matplotlib will not read as a formula, nor XML refuse."""
    return "".join(c if c.isprintable() else " " for c in text).replace("$", r"\$")


def _legend(axes: Axes) -> None:
    entries = len(axes.get_legend_handles_labels()[0])
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncol=entries if entries <= 4 else 3,
        borderaxespad=0.2,
        columnspacing=1.2,
        handlelength=1.6,
    )


def _tick(value: float, _: object) -> str:
    return format_number(round(value, 12), 6)
