"""What every plot shares: its look, its captions and its file."""

from __future__ import annotations

import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .series import Captions

_SETTINGS = {
    "text.parse_math": False,  # A $ in a name is a dollar sign.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "wavemma",  # Equal results give an equal file.
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
    "legend.frameon": False,
    "lines.markersize": 5,
}
_NO_DATE: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MARKERS = "osD^vPXph*"
_LEGEND_ROWS = 20

Style = dict[str, Any]


def style_of(index: int) -> Style:
    return {"color": f"C{index % 10}", "marker": _MARKERS[index // 10]}


def mark_model(axes: Axes) -> None:
    axes.set_ylabel("CPU TFLOP/s")
    axes.set_title("CPU model: says nothing about any GPU", loc="left", color="firebrick")


def add_captions(figure: Figure, captions: Captions, entries: list[tuple[str, Style]]) -> None:
    figure.suptitle(captions.title)
    legend = figure.legend(
        [Line2D([], [], **style) for _, style in entries],
        [""] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1, 0.94),
        handlelength=3,
        ncols=math.ceil(len(entries) / _LEGEND_ROWS),
    )
    # Given to legend(), a label that starts with "_" would be dropped.
    for text, (label, _) in zip(legend.get_texts(), entries):
        text.set_text(label)
    if captions.left_out:
        note = f"Runs left out, as they failed validation or have no time: {len(captions.left_out)}"
        figure.supxlabel(note, color="firebrick", fontsize="medium")


def render(draw: Callable[[], Figure], kind: str) -> bytes:
    """The figure as a file of this kind: png, svg or pdf."""
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", _SETTINGS]):
        draw().savefig(
            buffer, format=kind, dpi=150, bbox_inches="tight", metadata=_NO_DATE.get(kind)
        )
    return buffer.getvalue()
