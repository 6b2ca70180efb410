"""Arranges results as lines of speed against size."""

from __future__ import annotations

import math
from dataclasses import dataclass

from cxx import UserError

from .results import Result, Size
from .series import Captions, sort_out

MOST_OTHER_SIZES = 100


@dataclass(frozen=True)
class Line:
    label: str
    model: bool
    # A size that was run and has no speed is NaN, so that the line has a gap there.
    ours: dict[Size, float]
    blas: dict[Size, float]


@dataclass(frozen=True)
class Chart(Captions):
    lines: list[Line]


def _line(label: str, results: list[Result]) -> Line:
    # Of several results for one size, the fastest comes last and so stays.
    results = sorted(results, key=lambda r: r.ours.tflops or 0)
    return Line(
        label,
        results[0].model,
        {r.size: r.ours.tflops or math.nan for r in results},
        {r.size: (r.blas and r.blas.tflops) or math.nan for r in results},
    )


def arrange(results: list[Result]) -> Chart:
    for result in results:
        if result.attends:
            raise UserError(f"{result.file} has attention, which has no M x N x K: use --by family")
    captions, series = sort_out(
        results, lambda r: (r.variant or r.layout, f"batch {r.batch}" if r.batch > 1 else "")
    )
    others = len({r.size for r in results if not r.size.is_cube})
    if others > MOST_OTHER_SIZES:
        raise UserError(
            f"the results have {others} sizes that are not cubes, "
            f"and a plot by size takes {MOST_OTHER_SIZES}"
        )
    return Chart(**vars(captions), lines=[_line(label, group) for label, group in series])
