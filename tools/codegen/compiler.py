"""Runs the HIP compiler, for device code only."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

from cxx.compilers import hip_compiler

from . import ReportError
from .assembly import Kernel, read_kernels

WAVEMMA_CXX = Path(__file__).resolve().parents[1] / "wavemma-cxx"


def _output(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise ReportError(f"the compiler failed:\n{result.stderr.strip()}")
    return result.stdout


def clang_major() -> int:
    found = re.search(r"clang version (\d+)", _output(*hip_compiler(), "--version"))
    if not found:
        raise ReportError("the HIP compiler is not clang")
    return int(found[1])


def compile_kernels(source: Path, target: str, *flags: str) -> dict[str, Kernel]:
    device_only = ["--offload-device-only", "-Wno-unused-command-line-argument", "-S", "-o", "-"]
    no_library = ["-nogpulib", "-include", str(Path(__file__).with_name("block_index.hpp"))]
    command = ["--target", target, "-O3", *device_only, *no_library, *flags]
    return read_kernels(_output(WAVEMMA_CXX, *command, source))
