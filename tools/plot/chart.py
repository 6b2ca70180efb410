"""Sorts results into the lines of a plot, and names them."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from cxx import UserError

from .results import Result, Size

MOST_LINES = 100
MOST_OTHER_SIZES = 100
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Line:
    label: str
    model: bool
    # A size that was run and has no speed is NaN, so that the line has a gap there.
    ours: dict[Size, float]
    blas: dict[Size, float]


@dataclass(frozen=True)
class Chart:
    title: str
    lines: list[Line]
    blas_names: list[str]
    # A sentence for each run that has no speed.
    left_out: list[str]


def _printable(name: str) -> str:
    """Fit for one line of a plot, and for XML. A long path keeps its end."""
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= _LONGEST_NAME else "…" + text[1 - _LONGEST_NAME :]


def _traits(result: Result) -> tuple[str, ...]:
    """What sets one line apart from another."""
    unmarked_model = result.model and not result.device.startswith("CPU model")
    return (
        result.device + (" (CPU model)" if unmarked_model else ""),
        result.type,
        result.layout,
        "beta ≠ 0" if result.reads_c else "",
        "best tiling" if result.tuned else "",
    )


def _groups(results: list[Result]) -> dict[tuple[str, ...], list[Result]]:
    """Files continue one another's lines, unless they repeat a size: then they are compared."""
    runs = Counter(run for run, _ in {((_traits(r), r.size), r.file) for r in results})
    compared = {traits for (traits, _), files in runs.items() if files > 1}
    groups = defaultdict(list)
    for result in results:
        traits = _traits(result)
        groups[(*traits, result.file if traits in compared else "")].append(result)
    return groups


def _line(label: str, results: list[Result]) -> Line:
    # Of several results for one size, the fastest comes last and so stays.
    results = sorted(results, key=lambda r: r.ours.tflops or 0)
    return Line(
        label,
        results[0].model,
        {r.size: r.ours.tflops or math.nan for r in results},
        {r.size: (r.blas and r.blas.tflops) or math.nan for r in results},
    )


def _left_out(results: list[Result]) -> Iterator[str]:
    for r in results:
        for run in (r.ours, r.blas):
            if run and run.tflops is None:
                problem = f"{r.type} {r.layout} {r.size.m}x{r.size.n}x{r.size.k}"
                why = "has no time" if run.passed else "failed validation"
                yield f"{_printable(r.file)}: {_printable(f'{run.library} {why} for {problem}')}"


def arrange(results: list[Result]) -> Chart:
    left_out = list(_left_out(results))
    if not any(run and run.tflops for r in results for run in (r.ours, r.blas)):
        raise UserError(f"there is no speed to plot; {left_out[0]}")
    groups = _groups(results)
    others = {r.size for r in results if not r.size.is_cube}
    for count, most, what in (
        (len(groups), MOST_LINES, "lines"),
        (len(others), MOST_OTHER_SIZES, "sizes that are not cubes"),
    ):
        if count > most:
            raise UserError(f"the results have {count} {what}, and a plot takes {most}")

    # The title has what all lines share, and their labels the rest.
    varies = [len(set(values)) > 1 for values in zip(*groups)]

    def name(traits: tuple[str, ...], varying: bool) -> str:
        return ", ".join(_printable(t) for t, v in zip(traits, varies) if t and v == varying)

    shared = name(next(iter(groups)), False)
    return Chart(
        "wavemma::gemm" + (f": {shared}" if shared else ""),
        [_line(name(key, True) or shared, group) for key, group in groups.items()],
        sorted({_printable(r.blas.library) for r in results if r.blas and r.blas.tflops}),
        left_out,
    )
