"""The command line of wavemma-plot."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from cxx import UserError, version

from .chart import Chart, arrange
from .families import FamilyChart, arrange_by_family
from .results import read


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see --help")


def _render(chart: Chart | FamilyChart, kind: str) -> bytes:
    try:  # These are slow to import, and --help must work without them.
        from .drawing import draw
        from .family_drawing import draw_families
        from .page import render
    except ImportError as error:
        raise UserError(
            "needs matplotlib: install Debian's python3-matplotlib, or run "
            f"python3 -m pip install matplotlib ({error})"
        ) from error
    return render(lambda: draw(chart) if isinstance(chart, Chart) else draw_families(chart), kind)


def _save(name: str, content: bytes) -> None:
    """Writes beside the file, then renames, so that it is whole or as it was."""
    path = Path(os.path.realpath(name))
    draft = path.parent / f".wavemma-draft-{os.getpid()}"
    try:
        try:
            draft.write_bytes(content)
            if path.exists():
                path.open("ab").close()  # Renaming would replace even a read-only file.
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write '{name}': {error.strerror}") from error


def _plot(files: list[str], output: str, by: str | None) -> None:
    kind = Path(output).suffix[1:].lower()
    if kind not in ("png", "svg", "pdf"):
        raise UserError(f"--output '{output}': expected a name that ends in .png, .svg or .pdf")
    results = [result for file in dict.fromkeys(files) for result in read(file)]
    by_family = by == "family" if by else any(result.family or result.attends for result in results)
    chart = arrange_by_family(results) if by_family else arrange(results)
    _save(output, _render(chart, kind))
    for run in chart.left_out:
        print(f"wavemma-plot: left out: {run}", file=sys.stderr)


def main(argv: list[str]) -> int:
    parser = _Parser(
        prog="wavemma-plot",
        description="Plots speed by size or by family, beside the vendor's BLAS.",
    )
    parser.add_argument("files", nargs="+", metavar="JSON", help="from wavemma-bench --json")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=".png, .svg or .pdf")
    parser.add_argument(
        "--by",
        choices=("size", "family"),
        help="by default family for a --suite or attention, and else size",
    )
    parser.add_argument("--version", action="version", version=f"wavemma-plot {version()}")
    try:
        options = parser.parse_intermixed_args(argv)
        _plot(options.files, options.output, options.by)
    except UserError as error:
        print(f"wavemma-plot: {error}", file=sys.stderr)
        return 2
    return 0
