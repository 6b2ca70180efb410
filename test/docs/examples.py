"""Checks the cpp blocks of Markdown pages: examples.py [PAGE]..., by default the whole manual.

A block holds whole declarations, and sees the earlier blocks of its page. All are compiled together
for the CPU model. One that opens with `// From PATH` is a quotation, and must match that file.
"""

from __future__ import annotations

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


def blocks(page: Path) -> Iterator[tuple[int, str]]:
    """Each block, with the number of its first line."""
    text = page.read_text(encoding="utf-8-sig")
    for match in BLOCK.finditer(text):
        yield text.count("\n", 0, match.start(1)) + 1, match[1]


def quotes(quotation: str, file: Path) -> bool:
    """Whether the lines stand in the file in that order. Any may be left out."""
    lines = (line.split() for line in file.read_text(encoding="utf-8").splitlines())
    return all(line.split() in lines for line in quotation.splitlines() if line.strip())


def check(pages: list[Path]) -> bool:
    includes, body, faults = [], [], []
    for number, page in enumerate(pages):
        body.append(f"namespace page_{number} {{")
        for line, code in blocks(page):
            if quotation := QUOTATION.fullmatch(code):
                file = ROOT / quotation[1]
                if not (file.is_file() and quotes(quotation[2], file)):
                    faults.append(f"{page}:{line}: error: this is not in {quotation[1]}")
            else:
                includes += INCLUDE.findall(code)
                body += [f'#line {line} "{page}"', INCLUDE.sub("", code)]
        body.append("}")
    for fault in faults:
        print(fault, file=sys.stderr)

    with TemporaryDirectory(prefix="wavemma-") as scratch:
        source = Path(scratch, "examples.cpp")
        source.write_text("\n".join([*includes, *PREAMBLE, *body, ""]), encoding="utf-8")
        flags = ["--model", "gfx942", "-fsyntax-only", "-Wall", "-Werror", "-Wno-unused"]
        compiler = subprocess.run([ROOT / "tools/wavemma-cxx", *flags, source], check=False)
    return compiler.returncode == 0 and not faults


if __name__ == "__main__":
    manual = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    sys.exit(0 if check([Path(name) for name in sys.argv[1:]] or manual) else 1)
