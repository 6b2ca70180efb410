"""Draws a chart with matplotlib.

Cubes lie on an axis of their side. Other sizes, and all those of a sweep, each get a column in a
second panel. The CPU model gets a row of panels apart from the GPUs.
"""

from __future__ import annotations

import io
import math
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from .chart import Chart, Line
from .results import Size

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
_BLAS = {"linestyle": "--", "linewidth": 1, "markersize": 8, "markerfacecolor": "none"}
_MARKERS = "osD^vPXph*"
_LEGEND_ROWS = 20

Style = dict[str, Any]


def _style(index: int) -> Style:
    return {"color": f"C{index % 10}", "marker": _MARKERS[index // 10]}


def _plot(axes: Axes, line: Line, style: Style, places: dict[Size, float]) -> None:
    sizes = [size for size in places if size in line.ours]
    x = [places[size] for size in sizes]
    axes.plot(x, [line.blas[size] for size in sizes], **{**_BLAS, **style})
    axes.plot(x, [line.ours[size] for size in sizes], **style)


def _ticks(sides: list[int]) -> list[int]:
    """Those sides whose labels do not collide, the roundest first."""
    gap = math.log(sides[-1] / sides[0]) / 11
    kept: list[int] = []
    for side in sorted(sides, key=lambda side: side // (side & -side)):
        if all(abs(math.log(side / other)) >= gap for other in kept):
            kept.append(side)
    return sorted(kept)


def _draw_cubes(axes: Axes, lines: list[tuple[Line, Style]], sizes: list[Size]) -> None:
    for line, style in lines:
        _plot(axes, line, style, {size: math.log2(size.m) for size in sizes})
    ticks = _ticks([size.m for size in sizes])
    axes.set_xticks([math.log2(side) for side in ticks], [str(side) for side in ticks])
    axes.set_xlabel("M = N = K")


def _is_sweep(sizes: list[Size]) -> bool:
    """Whether an extent stays fixed as the work grows, so that a line through them has meaning."""
    return len(sizes) > 2 and any(len(set(extents)) == 1 for extents in zip(*sizes))


def _draw_others(axes: Axes, lines: list[tuple[Line, Style]], sizes: list[Size]) -> None:
    is_sweep = _is_sweep(sizes)
    for index, (line, style) in enumerate(lines):
        shift = 0 if is_sweep else 0.6 * ((index + 0.5) / len(lines) - 0.5)
        places = {size: column + shift for column, size in enumerate(sizes)}
        _plot(axes, line, style if is_sweep else {**style, "linestyle": "none"}, places)
    axes.set_xticks(range(len(sizes)), ["\nx ".join(map(str, size)) for size in sizes])
    axes.set_xlim(-0.5, len(sizes) - 0.5)
    axes.set_xlabel("M x N x K")


def _draw_row(cell: SubplotSpec, lines: list[tuple[Line, Style]]) -> None:
    sizes = sorted(
        {size for line, _ in lines for size in line.ours}, key=lambda s: (math.prod(s), s)
    )
    is_sweep = _is_sweep(sizes)
    cubes = [size for size in sizes if size.is_cube and not is_sweep]
    others = [size for size in sizes if is_sweep or not size.is_cube]
    panels = [(_draw_cubes, cubes, 6.0), (_draw_others, others, _width_of(len(others)))]
    panels = [panel for panel in panels if panel[1]]

    grid = cell.subgridspec(1, len(panels), width_ratios=[width for _, _, width in panels])
    row = grid.subplots(sharey=True, squeeze=False)[0]
    for axes, (draw, own_sizes, _) in zip(row, panels):
        draw(axes, lines, own_sizes)
    speeds = [v for line, _ in lines for v in (*line.ours.values(), *line.blas.values()) if v > 0]
    row[0].set_ylim(0, 1.05 * max(speeds, default=1))
    row[0].yaxis.set_major_formatter("{x:g}")
    row[0].set_ylabel("TFLOP/s")
    if lines[0][0].model:
        row[0].set_ylabel("CPU TFLOP/s")
        row[0].set_title("CPU model: says nothing about any GPU", loc="left", color="firebrick")


def _width_of(columns: int) -> float:
    return 0.4 + 0.75 * columns


def _add_legend(figure: Figure, chart: Chart) -> None:
    alone = len(chart.lines) == 1
    keys = _style(0) if alone else {"color": "black", "marker": "o"}
    entries = [("wavemma", keys)]
    if chart.blas_names:
        entries.append((" or ".join(chart.blas_names), {**_BLAS, **keys}))
    if not alone:
        entries.append(("", {"linestyle": "none"}))
        entries += [(line.label, _style(index)) for index, line in enumerate(chart.lines)]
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


def draw(chart: Chart) -> Figure:
    styled = [(line, _style(index)) for index, line in enumerate(chart.lines)]
    rows = [[pair for pair in styled if pair[0].model == model] for model in (False, True)]
    rows = [row for row in rows if row]
    others = {size for line in chart.lines for size in line.ours if not size.is_cube}

    figure = Figure((6 + _width_of(len(others)), 4.5 * len(rows)), layout="constrained")
    figure.suptitle(chart.title)
    grid = figure.add_gridspec(len(rows), 1)
    for index, row in enumerate(rows):
        _draw_row(grid[index], row)
    _add_legend(figure, chart)
    if chart.left_out:
        note = f"Runs left out, as they failed validation or have no time: {len(chart.left_out)}"
        figure.supxlabel(note, color="firebrick", fontsize="medium")
    return figure


def render(chart: Chart, kind: str) -> bytes:
    """The chart as a file of this kind: png, svg or pdf."""
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", _SETTINGS]):
        draw(chart).savefig(
            buffer, format=kind, dpi=150, bbox_inches="tight", metadata=_NO_DATE.get(kind)
        )
    return buffer.getvalue()
