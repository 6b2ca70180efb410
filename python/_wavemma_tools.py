"""The commands that pip installs. They are outside the package, whose import loads PyTorch."""

import os
import sys
from pathlib import Path


def _run(tool: str) -> None:
    script = Path(__file__).with_name("wavemma") / "tools" / tool
    os.execv(sys.executable, [sys.executable, str(script), *sys.argv[1:]])


def cxx() -> None:
    _run("wavemma-cxx")


def plot() -> None:
    _run("wavemma-plot")
