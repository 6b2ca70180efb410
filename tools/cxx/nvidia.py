"""Builds for NVIDIA GPUs with nvcc."""

from __future__ import annotations

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from .arguments import NVCC_WARNING_KINDS, Argument, Kind, Request
from .compilers import cuda_compiler, library_flags, run
from .modes import Mode


def _gencode(target: str) -> str:
    virtual = target.replace("sm_", "compute_")
    # PTX lets later GPUs run the program; that of sm_90a and its like runs on no other.
    code = f"[{target},{virtual}]" if target[-1].isdigit() else target
    return f"-gencode=arch={virtual},code={code}"


def _translate(argument: Argument) -> list[str]:
    """Respells the host flags that nvcc would misread. It forwards the unknown ones itself."""
    flag = argument.name
    if argument.words == ("-Werror",):
        return ["-Werror=all-warnings", "-Xcompiler=-Werror"]
    if flag == "-fsyntax-only":
        return ["-c", "-o", os.devnull]
    if re.fullmatch(r"-O([gsz]|fast)?|-g\w+(?<!-gencode)|-Werror=.*", flag):
        is_own = NVCC_WARNING_KINDS.fullmatch(flag.removeprefix("-Werror="))
        return [flag if is_own else f"-Xcompiler={flag}"]
    return list(argument.words)


def build(request: Request) -> None:
    nvcc = [
        *([request.compiler] if request.compiler else cuda_compiler()),
        "-forward-unknown-to-host-compiler",
        *library_flags(request, "hip_on_cuda"),
        *Mode(request.warp32).flags,
        *map(_gencode, request.targets),
    ]

    def call(arguments: list[Argument], *extra: str) -> None:
        run([*nvcc, *(word for argument in arguments for word in _translate(argument)), *extra])

    if not request.of_kind(Kind.INPUT):
        call(request.arguments, "-x", "cu")
        return
    # nvcc applies -x to every file, objects too, so the sources are compiled on their own.
    flags = [flag for flag in request.of_kind(Kind.FLAG) if flag.name != "-o"]
    with TemporaryDirectory(prefix="wavemma-") as scratch:
        arguments = list(request.arguments)
        for index, source in enumerate(arguments):
            if source.kind is Kind.SOURCE:
                compiled = str(Path(scratch, f"{index}.o"))
                call([*flags, source], "-x", "cu", "-c", "-o", compiled)
                arguments[index] = Argument(Kind.INPUT, (compiled,))
        call(arguments)
