"""Draws speed against size with matplotlib.

Cubes lie on an axis of their side. Other sizes, and all those of a sweep, each get a column in a
second panel. The CPU model gets a row of panels apart from the GPUs.
"""

from __future__ import annotations

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from .chart import Chart, Line
from .page import Style, add_captions, mark_model, style_of
from .results import Size

_BLAS = {"linestyle": "--", "linewidth": 1, "markersize": 8, "markerfacecolor": "none"}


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
        mark_model(row[0])


def _width_of(columns: int) -> float:
    return 0.4 + 0.75 * columns


def _legend(chart: Chart) -> list[tuple[str, Style]]:
    alone = len(chart.lines) == 1
    keys = style_of(0) if alone else {"color": "black", "marker": "o"}
    entries = [("wavemma", keys)]
    if chart.blas_names:
        entries.append((" or ".join(chart.blas_names), {**_BLAS, **keys}))
    if not alone:
        entries.append(("", {"linestyle": "none"}))
        entries += [(line.label, style_of(index)) for index, line in enumerate(chart.lines)]
    return entries


def draw(chart: Chart) -> Figure:
    styled = [(line, style_of(index)) for index, line in enumerate(chart.lines)]
    rows = [[pair for pair in styled if pair[0].model == model] for model in (False, True)]
    rows = [row for row in rows if row]
    others = {size for line in chart.lines for size in line.ours if not size.is_cube}

    figure = Figure((6 + _width_of(len(others)), 4.5 * len(rows)), layout="constrained")
    grid = figure.add_gridspec(len(rows), 1)
    for index, row in enumerate(rows):
        _draw_row(grid[index], row)
    add_captions(figure, chart, _legend(chart))
    return figure
