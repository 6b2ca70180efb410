"""Builds for NVIDIA GPUs with nvcc."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from . import UserError
from .arguments import NVCC_WARNING_KINDS, Argument, Kind, Request
from .compilers import cuda_compiler, library_flags
from .modes import Mode

_SPILLS_AROUND_WGMMA = re.compile(rb"^ptxas [^:\n]*: \(C7512\)", re.MULTILINE)
_SUFFIXES = {"-c": ".o", "-dc": ".o", "-cubin": ".cubin", "-fatbin": ".fatbin"}


def _outputs(request: Request) -> list[Path]:
    suffix = next((suffix for flag, suffix in _SUFFIXES.items() if request.has(flag)), None)
    sources = request.of_kind(Kind.SOURCE)
    defaults = [Path(source.name).stem + suffix for source in sources] if suffix else ["a.out"]
    named = request.value("-o") or request.value("--output-file")
    return [Path(request.value("-odir") or "", name) for name in ([named] if named else defaults)]


def _run(command: list[str], outputs: list[Path]) -> None:
    """ptxas 13.0 has overwritten a spilled operand of wgmma in a kernel of which it said C7512."""
    result = subprocess.run(command, stderr=subprocess.PIPE)
    sys.stderr.buffer.write(result.stderr)
    result.check_returncode()
    if _SPILLS_AROUND_WGMMA.search(result.stderr):
        for path in filter(Path.is_file, outputs):
            path.unlink()
        raise UserError(
            "ptxas has too few registers for the kernel that it names above (C7512), and its code "
            "for wgmma can then give wrong results. Use smaller tiles, or fewer threads in a block"
        )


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

    outputs = [] if request.has("-fsyntax-only") else _outputs(request)

    def call(arguments: list[Argument], *extra: str) -> None:
        spelled = (word for argument in arguments for word in _translate(argument))
        _run([*nvcc, *spelled, *extra], outputs)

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


def launch(command: list[str]) -> None:
    """Runs a build system's whole command as it is. That names its output."""
    if not command:
        raise UserError("--launch-nvcc needs a compiler and its arguments")
    _run(command, [Path(name) for flag, name in zip(command, command[1:]) if flag == "-o"])
