"""Checks the cpp blocks of Markdown pages: examples.py [PAGE]..., by default the whole manual.

A block holds whole declarations, and sees the earlier blocks of its page. All are compiled together
for the CPU model. One that opens with `// From PATH` is a quotation, and must match that file.
A page with a `main` is a whole program: above the smoke level it is also built alone, and run.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^ *```(?:cpp|c\+\+|cuda|hip)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^ *#include.*$", re.MULTILINE)
QUOTATION = re.compile(r" *// From (\S+)\n(.*)", re.DOTALL)
PREAMBLE = ["#include <wavemma/gemm.hpp>", "namespace wm = wavemma;"]
COMPILE = [str(ROOT / "tools/wavemma-cxx"), "--model", "gfx942", "-Wall", "-Werror", "-Wno-unused"]


def blocks(page: Path) -> Iterator[tuple[int, str]]:
    """Each block, with the number of its first line."""
    text = page.read_text(encoding="utf-8-sig")
    for match in BLOCK.finditer(text):
        yield text.count("\n", 0, match.start(1)) + 1, match[1]


def quotes(quotation: str, file: Path) -> bool:
    """Whether the lines stand in the file in that order. Any may be left out."""
    lines = (line.split() for line in file.read_text(encoding="utf-8").splitlines())
    return all(line.split() in lines for line in quotation.splitlines() if line.strip())


def misquotes(page: Path) -> Iterator[str]:
    for line, code in blocks(page):
        if quotation := QUOTATION.fullmatch(code):
            file = ROOT / quotation[1]
            if not (file.is_file() and quotes(quotation[2], file)):
                yield f"{page}:{line}: error: this is not in {quotation[1]}"


def source_of(page: Path) -> str:
    own = ((line, code) for line, code in blocks(page) if not QUOTATION.fullmatch(code))
    return "".join(f'#line {line} "{page}"\n{code}' for line, code in own)


def compiles(source: str, scratch: Path, *flags: str) -> bool:
    file = scratch / "examples.cpp"
    file.write_text(source, encoding="utf-8")
    return subprocess.run([*COMPILE, *flags, file], check=False).returncode == 0


def runs(source: str, scratch: Path) -> bool:
    program = str(scratch / "example")
    built = compiles(source, scratch, "-O0", "-o", program)
    return built and subprocess.run([program], check=False).returncode == 0


def check(pages: list[Path], scratch: Path) -> list[str]:
    """The faults in these pages."""
    faults = [fault for page in pages for fault in misquotes(page)]
    sources = {page: source_of(page) for page in pages}
    lines = [*INCLUDE.findall("".join(sources.values())), *PREAMBLE]
    for number, source in enumerate(sources.values()):
        lines += [f"namespace page_{number} {{", INCLUDE.sub("", source), "}"]
    if not compiles("\n".join([*lines, ""]), scratch, "-fsyntax-only"):
        return [*faults, "error: the examples do not compile"]

    if os.environ.get("WAVEMMA_TEST_LEVEL") != "smoke":
        for page, source in sources.items():
            if "int main(" in source and not runs(source, scratch):
                faults.append(f"{page}: error: this page's program failed")
    return faults


if __name__ == "__main__":
    manual = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with TemporaryDirectory(prefix="wavemma-") as folder:
        found = check([Path(name) for name in sys.argv[1:]] or manual, Path(folder))
    sys.exit("\n".join(found) or None)
