"""The command line of codegen-report."""

from __future__ import annotations

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cxx import UserError

from . import ReportError, baseline
from .assembly import Kernel
from .compiler import clang_major, compile_kernels

KERNELS = Path(__file__).with_name("kernels.cpp")
BASELINE = Path(__file__).with_name("baseline.csv")
TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]

DESCRIPTION = """\
Compiles the kernels of tools/codegen/kernels.cpp for AMD GPUs, and prints for each the
instructions in its hot loop and in all, its vector registers, and its scratch bytes a lane.
These are static counts, not times. No GPU is needed."""


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="codegen-report", description=DESCRIPTION)
    parser.add_argument(
        "--target",
        action="append",
        type=str.lower,
        choices=TARGETS,
        help="only this GPU; may repeat",
    )
    parser.add_argument("--baseline", type=Path, default=BASELINE, metavar="FILE")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check",
        action="store_true",
        help="fail if scratch has grown from the baseline, or a count by more than both "
        f"{baseline.TOLERANCE:.0%}% and {baseline.SLACK}; skipped under another major clang",
    )
    mode.add_argument("--update", action="store_true", help="rewrite the baseline")
    mode.add_argument(
        "--fingerprint",
        action="store_true",
        help="print a hash of each kernel's assembly, to compare before and after a refactor",
    )
    return parser.parse_args(argv)


def _compile(targets: list[str]) -> dict[tuple[str, str], Kernel]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda target: compile_kernels(KERNELS, target), targets)
        return {(t, name): k for t, found in zip(targets, results) for name, k in found.items()}


def _report(targets: list[str]) -> baseline.Table:
    table = {key: baseline.count(kernel) for key, kernel in _compile(targets).items()}
    for key, cells in [(("target", "kernel"), baseline.Counts._fields), *table.items()]:
        print("{:8} {:20}".format(*key), *(f"{cell:>9}" for cell in cells))
    return table


def _check(path: Path, targets: list[str]) -> None:
    clang, old = baseline.read(path)
    if clang != (current := clang_major()):
        print(f"skipped: the baseline is from clang {clang}, and this is clang {current}")
    elif lines := baseline.regressions(old, _report(targets)):
        raise ReportError("\n  ".join(["worse than the baseline; if meant, use --update", *lines]))


def _update(path: Path, targets: list[str]) -> None:
    clang = clang_major()
    table: baseline.Table = {}
    if targets != TARGETS and path.exists():
        old_clang, old = baseline.read(path)
        if old_clang != clang:
            raise ReportError(f"the baseline is from clang {old_clang}: update every target")
        table = {key: counts for key, counts in old.items() if key[0] not in targets}
    table.update(_report(targets))
    baseline.write(path, clang, dict(sorted(table.items(), key=lambda r: TARGETS.index(r[0][0]))))


def main(argv: list[str]) -> int:
    options = _parse(argv)
    targets = [target for target in TARGETS if target in (options.target or TARGETS)]
    try:
        if options.check:
            _check(options.baseline, targets)
        elif options.update:
            _update(options.baseline, targets)
        elif options.fingerprint:
            for (target, name), kernel in _compile(targets).items():
                print(f"{target:8} {name:20} {kernel.fingerprint}")
        else:
            _report(targets)
    except (ReportError, UserError, OSError) as error:
        print(f"codegen-report: error: {error}", file=sys.stderr)
        return 1
    return 0
