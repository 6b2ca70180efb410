"""Sorts results into series, which a plot gives a colour each, and names them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cxx import UserError

from .results import Result

MOST_LINES = 100
_LONGEST_NAME = 100

Traits = tuple[str, ...]


@dataclass(frozen=True)
class Captions:
    title: str
    blas_names: list[str]
    # A sentence for each run that has no speed.
    left_out: list[str]


def printable(name: str) -> str:
    """Fit for one line of a plot, and for XML. A long path keeps its end."""
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= _LONGEST_NAME else "…" + text[1 - _LONGEST_NAME :]


def _traits(result: Result, own: Traits) -> Traits:
    """What sets one series apart from another."""
    unmarked_model = result.model and not result.device.startswith("CPU model")
    is_rounded = result.output_type in ("f16", "bf16")
    return (
        result.device + (" (CPU model)" if unmarked_model else ""),
        result.type + (f" to {result.output_type}" if is_rounded else ""),
        "three xf32 products" if result.three_xf32 else "",
        *own,
        "beta ≠ 0" if result.reads_c else "",
        "default call and wait" if result.waits else "",
        "best tiling" if result.tuned else "",
    )


def _groups(results: list[Result], own: Callable[[Result], Traits]) -> dict[Traits, list[Result]]:
    """Files continue one another's series, unless they repeat a product: then they are compared."""
    runs = {((_traits(r, own(r)), r.product), r.file) for r in results}
    compared = {traits for (traits, _), files in Counter(r for r, _ in runs).items() if files > 1}
    groups = defaultdict(list)
    for result in results:
        traits = _traits(result, own(result))
        groups[(*traits, result.file if traits in compared else "")].append(result)
    return groups


def _left_out(results: list[Result]) -> Iterator[str]:
    for r in results:
        for run in (r.ours, r.blas):
            if run and run.tflops is None:
                size = "x".join(map(str, (r.batch, *r.size) if r.attends else r.size))
                problem = f"{r.type} {r.variant or r.layout} {size}"
                why = "has no time" if run.passed else "failed validation"
                yield f"{printable(r.file)}: {printable(f'{run.library} {why} for {problem}')}"


def sort_out(
    results: list[Result], own_traits: Callable[[Result], Traits]
) -> tuple[Captions, list[tuple[str, list[Result]]]]:
    """Each series with its label. `own_traits` parts those results that other plots may join."""
    left_out = list(_left_out(results))
    if not any(run and run.tflops for r in results for run in (r.ours, r.blas)):
        raise UserError("; ".join(["there is no speed to plot", *left_out[:1]]))
    groups = _groups(results, own_traits)
    if len(groups) > MOST_LINES:
        raise UserError(f"the results have {len(groups)} lines, and a plot takes {MOST_LINES}")

    # The title has what all series share, and their labels the rest.
    varies = [len(set(values)) > 1 for values in zip(*groups)]

    def name(traits: Traits, varying: bool) -> str:
        return ", ".join(printable(t) for t, v in zip(traits, varies) if t and v == varying)

    shared = name(next(iter(groups)), False)
    subject = "wavemma" if any(r.variant for r in results) else "wavemma::gemm"
    captions = Captions(
        subject + (f": {shared}" if shared else ""),
        sorted({printable(r.blas.library) for r in results if r.blas and r.blas.tflops}),
        left_out,
    )
    return captions, [(name(key, True) or shared, group) for key, group in groups.items()]
