"""Finds and runs the real compilers."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from . import LIBRARY, ROOT, UserError
from .arguments import Request

#: These warnings rely on seeing macros, which preprocessing removes.
PREPROCESSED_CLANG_FLAGS = [
    "-Qunused-arguments",
    "-Wno-constant-logical-operand",
    "-Wno-gnu-line-marker",
    "-Wno-parentheses-equality",
    "-Wno-self-assign",
    "-Wno-tautological-compare",
    "-Wno-unused-value",
]

# A linker's report of a function that takes a fragment, or whose result has a mode's tag.
_MISSING_FRAGMENT = re.compile(
    rb"undefined .*(fragment<wavemma::|\[abi:(nvidia_layouts|elementwise|warp32)\])"
)


def _find(variable: str, candidates: list[str], advice: str) -> list[str]:
    if chosen := os.environ.get(variable, "").strip():
        command = [chosen] if shutil.which(chosen) else shlex.split(chosen)
        if not shutil.which(command[0]):
            raise UserError(f"${variable} is '{chosen}', which is not a program")
        return command
    for candidate in candidates:
        if path := shutil.which(candidate):
            return [path]
    raise UserError(f"{advice}, or set ${variable}")


def _cached(path: str) -> str:
    """A file that scripts/hip-toolchain or scripts/cuda-toolchain makes."""
    return str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wavemma", path))


def hip_compiler() -> list[str]:
    rocm = os.environ.get("ROCM_PATH") or "/opt/rocm"
    candidates = [f"{rocm}/bin/hipcc", "hipcc", _cached("hip/clang-22/bin/hipcc")]
    advice = f"no HIP compiler: install ROCm, run {ROOT}/scripts/hip-toolchain"
    return _find("HIPCXX", candidates, advice)


def cuda_compiler() -> list[str]:
    candidates = ["nvcc", "/usr/local/cuda/bin/nvcc", _cached("cuda/bin/nvcc")]
    return _find("CUDACXX", candidates, f"no nvcc: install CUDA, run {ROOT}/scripts/cuda-toolchain")


def host_compiler() -> list[str]:
    return _find("CXX", ["g++"], "no C++ compiler: install g++")


def clang_for_model() -> list[str] | None:
    """For a source that g++ would misread. scripts/clang-toolchain's has OpenMP."""
    path = shutil.which(_cached("clang-22/bin/clang++")) or shutil.which("clang++")
    return [path] if path else None


def library_flags(request: Request, *runtimes: str) -> list[str]:
    """What every back end needs. These come first, so that a vendor's mma.h cannot hide ours."""
    folders = ["include", "compat", *(f"runtime/{runtime}" for runtime in runtimes)]
    return [
        *request.default("-std=c++17", "-std", "--std"),
        *(f"-I{LIBRARY / folder}" for folder in folders),
        *(["-DWAVEMMA_ELEMENTWISE=1"] if request.elementwise else []),
        *(["-include", str(ROOT / "tools/cxx/one_model.hpp")] if request.models else []),
    ]


def run(command: list[str]) -> None:
    subprocess.run(command, check=True)


def link(command: list[str]) -> None:
    """Explains the failure that the tags in wavemma/fragment/tags.hpp cause."""
    result = subprocess.run(command, stderr=subprocess.PIPE)
    sys.stderr.buffer.write(result.stderr)
    if result.returncode != 0 and _MISSING_FRAGMENT.search(result.stderr):
        raise UserError(
            "a fragment cannot pass between sources of different modes. If another source defines "
            "this function, include <mma.h> in both, and give both the same options"
        )
    result.check_returncode()


def attempt(command: list[str]) -> subprocess.CompletedProcess[bytes]:
    """Runs a command whose failure a later one will report."""
    return subprocess.run(command, capture_output=True)


def survey(command: list[str]) -> bytes:
    """Preprocesses as far as that goes. Errors are left to the real run, unless nothing came."""
    result = attempt([*command, "-w"])
    if result.returncode != 0 and not result.stdout:
        sys.stderr.buffer.write(result.stderr)
        result.check_returncode()
    return result.stdout


def output(command: list[str]) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def write_preprocessed(request: Request, text: bytes) -> None:
    """Answers -E."""
    if (path := request.value("-o") or "-") == "-":
        sys.stdout.buffer.write(text)
    else:
        Path(path).write_bytes(text)
