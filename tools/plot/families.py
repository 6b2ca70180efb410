"""Arranges results by the families of the suite."""

from __future__ import annotations

from dataclasses import dataclass

from cxx import UserError

from .results import Result
from .series import Captions, printable, sort_out

MOST_FAMILIES = 20

Columns = dict[str, list[float]]  # For each family, a value for each of its products.


@dataclass(frozen=True)
class Series:
    label: str
    model: bool
    speeds: Columns
    ratios: Columns


@dataclass(frozen=True)
class FamilyChart(Captions):
    families: list[str]
    series: list[Series]


def _family(result: Result) -> str:
    return printable(result.family or (result.operator if result.variant else "other"))


def _series(label: str, results: list[Result]) -> Series:
    counted = results
    if results[0].tuned:  # Of a product's tilings, the fastest comes last and so stays.
        ranked = sorted(results, key=lambda r: r.ours.tflops or 0)
        counted = list({r.product: r for r in ranked}.values())
    series = Series(label, results[0].model, {}, {})
    for r in counted:
        if not r.ours.tflops:
            continue
        for family in {_family(r), "all"}:
            series.speeds.setdefault(family, []).append(r.ours.tflops)
            if r.blas and r.blas.tflops:
                series.ratios.setdefault(family, []).append(r.ours.tflops / r.blas.tflops)
    return series


def arrange_by_family(results: list[Result]) -> FamilyChart:
    captions, groups = sort_out(results, lambda _: ())
    families = list(dict.fromkeys(map(_family, results)))
    if len(families) > MOST_FAMILIES:
        raise UserError(
            f"the results have {len(families)} families, and a plot takes {MOST_FAMILIES}"
        )
    series = [_series(label, group) for label, group in groups]
    if not any(one.speeds for one in series):
        raise UserError(f"there is no speed of wavemma's to plot; {captions.left_out[0]}")
    # A mean over several operators would mean nothing.
    if len(families) > 1 and len({result.operator for result in results}) == 1:
        families.append("all")
    return FamilyChart(**vars(captions), families=families, series=series)
