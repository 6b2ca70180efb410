"""Draws a column for each family, with a dot for each product and a bar at their geometric mean.

There is a panel for the ratios to the BLAS, one for the GPUs' speeds and one for the CPU model's.
"""

from __future__ import annotations

from statistics import geometric_mean

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from .families import Columns, FamilyChart
from .page import Style, add_captions, mark_model, style_of

_DOT: Style = {"linestyle": "none", "markersize": 4, "alpha": 0.4, "markeredgewidth": 0}
_BAR = {"linewidth": 2.5, "marker": "", "solid_capstyle": "butt"}
_MOST_NUMBERED = 4  # With more series than this, the means' numbers would collide.


def _draw_column(axes: Axes, left: float, width: float, values: list[float], style: Style) -> float:
    """The products stand in their order, from left to right. Returns the mean."""
    places = [left + width * (i + 0.5) / len(values) for i in range(len(values))]
    axes.plot(places, values, **style, **_DOT)
    mean = geometric_mean(values)
    axes.plot([left, left + width], [mean, mean], **{**style, **_BAR})
    return mean


def _draw_panel(axes: Axes, families: list[str], series: list[Columns]) -> None:
    slot = 0.9 / len(series)
    for index, columns in enumerate(series):
        style = style_of(index)
        for place, family in enumerate(families):
            if family not in columns:
                continue
            middle = place - 0.45 + (index + 0.5) * slot
            mean = _draw_column(axes, middle - 0.4 * slot, 0.8 * slot, columns[family], style)
            if len(series) <= _MOST_NUMBERED:
                axes.text(
                    middle,
                    1,
                    f"{mean:.0f}" if mean >= 100 else f"{mean:#.3g}",
                    color=style["color"],
                    fontsize="small",
                    horizontalalignment="center",
                    verticalalignment="top",
                    transform=axes.get_xaxis_transform(),
                )
    axes.set_xticks(range(len(families)), [family.replace("_", "\n") for family in families])
    axes.set_xlim(-0.5, len(families) - 0.5)
    axes.grid(False, axis="x")
    low, high = axes.dataLim.intervaly
    margin = max(1.05, (high / low) ** 0.12)  # With room for the numbers.
    axes.set_ylim(low / margin, high * margin)
    axes.set_yscale("log")
    steps = (1, 1.2, 1.5, 2, 3, 4, 5, 6, 7, 8, 9) if high < 10 * low else (1, 2, 5)
    axes.yaxis.set_major_locator(LogLocator(subs=steps if high < 1e4 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())


def draw_families(chart: FamilyChart) -> Figure:
    panels = {
        "ratio": [one.ratios for one in chart.series],
        "gpu": [{} if one.model else one.speeds for one in chart.series],
        "model": [one.speeds if one.model else {} for one in chart.series],
    }
    panels = {kind: series for kind, series in panels.items() if any(series)}
    column_width = 0.5 + 0.4 * min(len(chart.series), _MOST_NUMBERED)
    size = (max(5, 1 + column_width * len(chart.families)), 0.5 + 3.5 * len(panels))
    figure = Figure(size, layout="constrained")
    for axes, (kind, series) in zip(
        figure.subplots(len(panels), squeeze=False).flat, panels.items()
    ):
        if kind == "ratio":
            axes.axhline(1, color="black", linestyle="--", linewidth=1)
            axes.set_ylabel(f"Speed over {' or '.join(chart.blas_names)}'s")
        elif kind == "gpu":
            axes.set_ylabel("TFLOP/s")
        else:
            mark_model(axes)
        _draw_panel(axes, chart.families, series)

    alone = len(chart.series) == 1
    key = style_of(0) if alone else {"color": "black", "marker": "o"}
    entries = [("a product", {**key, **_DOT}), ("geometric mean", {**key, **_BAR})]
    if not alone:
        entries.append(("", {"linestyle": "none"}))
        entries += [(one.label, style_of(index)) for index, one in enumerate(chart.series)]
    add_captions(figure, chart, entries)
    return figure
