"""The committed counts, and what counts as a regression from them."""

from __future__ import annotations

import csv
import io
import tempfile
from pathlib import Path
from typing import NamedTuple

from . import ReportError
from .assembly import Kernel

TOLERANCE = 0.03
SLACK = 2  # Small loops gain or lose a wait when the scheduler changes its mind.


class Counts(NamedTuple):
    loop: int
    total: int
    registers: int
    scratch: int


Table = dict[tuple[str, str], Counts]
"""By target and kernel."""

_COLUMNS = ["clang", "target", "kernel", *Counts._fields]


def count(kernel: Kernel) -> Counts:
    return Counts(len(kernel.hot_loop), len(kernel.instructions), kernel.registers, kernel.scratch)


def read(path: Path) -> tuple[int, Table]:
    """The major version of the clang that made the counts, and the counts."""
    try:
        header, *rows = filter(None, csv.reader(path.read_text("utf-8-sig").splitlines()))
        (clang,) = {int(row[0]) for row in rows}
        table = {(row[1], row[2]): Counts(*map(int, row[3:])) for row in rows}
        if header == _COLUMNS:
            return clang, table
    except (ValueError, TypeError, IndexError):
        pass
    raise ReportError(f"{path} is not a baseline: make one with --update")


def write(path: Path, clang: int, table: Table) -> None:
    text = io.StringIO()
    rows = ([clang, *key, *counts] for key, counts in table.items())
    csv.writer(text, lineterminator="\n").writerows([_COLUMNS, *rows])
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_text(text.getvalue())
        draft.replace(path)


def regressions(baseline: Table, table: Table) -> list[str]:
    """A line for each. Only the targets in `table` are compared."""
    targets = {target for target, _ in table}
    lines = [f"{t} {k}: is gone" for t, k in baseline if t in targets and (t, k) not in table]
    for (target, kernel), counts in table.items():
        if (target, kernel) not in baseline:
            lines.append(f"{target} {kernel}: is not in the baseline")
            continue
        for name, old, new in zip(Counts._fields, baseline[target, kernel], counts):
            allowed = old if name == "scratch" else old + max(SLACK, old * TOLERANCE)
            if new > allowed or (name == "loop" and old and not new):
                lines.append(f"{target} {kernel}: {name} was {old} and is {new}")
    return lines
