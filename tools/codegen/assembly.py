"""Reads the kernels in the AMDGPU assembly that `clang -S` writes."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass

from . import ReportError

MATRIX = re.compile(r"v_(mfma|wmma)_")

_KERNEL = re.compile(
    r"^(?P<name>\w+): +; @(?P=name)\n(?P<body>.*?)^\t\.section.*?"
    r"^; (?P<kind>Kernel|Function) info:\n(?P<info>(?:;[^\n]*\n)+)",
    re.MULTILINE | re.DOTALL,
)
_BLOCK = re.compile(r"^(?=\.LBB\d+_\d+:|; %bb\.\d+:)", re.MULTILINE)


def _instructions(text: str) -> list[str]:
    lines = (" ".join(line.partition(";")[0].split()) for line in text.splitlines())
    return [line for line in lines if line and not line.startswith(".")]


@dataclass(frozen=True)
class Kernel:
    body: str
    registers: int
    """Vector registers, accumulation registers included."""
    scratch: int
    """Bytes for each lane."""
    lds: int

    @property
    def instructions(self) -> list[str]:
        return _instructions(self.body)

    def matching(self, pattern: str | re.Pattern[str]) -> list[str]:
        return [line for line in self.instructions if re.match(pattern, line)]

    @property
    def hot_loop(self) -> list[str]:
        """Of the loops that clang marks, the one with the most matrix instructions of its own.

        All its blocks count, those that only a matrix's edge would reach too.
        """
        loops: dict[str, list[str]] = {}
        for block in _BLOCK.split(self.body):
            if header := re.search(r"in Loop: Header=(\w+)", block) or (
                "Loop Header:" in block and re.match(r"\.L(\w+)", block)
            ):
                lines = _instructions(block)
                # A jump that follows the branch back to the top is on the way out.
                if re.search(rf"s_cbranch\w+ \.L{header[1]}\ns_branch \S+$", "\n".join(lines)):
                    lines.pop()
                loops.setdefault(header[1], []).extend(lines)
        work = {name: sum(bool(MATRIX.match(i)) for i in loop) for name, loop in loops.items()}
        return loops[max(work, key=work.__getitem__)] if any(work.values()) else []

    @property
    def fingerprint(self) -> str:
        """Depends on neither comments nor the kernel's place in its file, which labels hold."""
        lines = (line.partition(";")[0].strip() for line in self.body.splitlines())
        code = re.sub(r"\.LBB\d+_", ".L", "\n".join(filter(None, lines)))
        return hashlib.sha256(f"{code} {self.scratch} {self.lds}".encode()).hexdigest()[:16]


def _figure(info: str, key: str) -> int:
    found = re.search(rf"^; (?:{key}): (\d+)\b", info, re.MULTILINE)
    if not found:
        raise ReportError(f"the compiler's kernel information has no number for {key}")
    return int(found[1])


def read_kernels(text: str) -> dict[str, Kernel]:
    kernels = {}
    for found in _KERNEL.finditer(text):
        if found["kind"] != "Kernel":
            raise ReportError(f"{found['name']} was not inlined, so the counts would leave it out")
        info = found["info"]
        kernels[found["name"]] = Kernel(
            found["body"],
            registers=_figure(info, "TotalNumVgprs" if "TotalNumVgprs" in info else "NumVgprs"),
            scratch=_figure(info, "ScratchSize"),
            lds=_figure(info, "LDSByteSize"),
        )
    if not kernels:
        raise ReportError("the compiler's output has no AMDGPU kernel")
    return kernels
