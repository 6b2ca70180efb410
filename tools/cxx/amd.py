"""Builds for AMD GPUs with the HIP compiler."""

from __future__ import annotations

import re

from . import LIBRARY, UserError
from .arguments import Kind, Request
from .compilers import hip_compiler, library_flags, run

# What --warp32 adds to WAVEMMA_WARP32 on AMD targets.
_WARP32_FLAGS = [f"-I{LIBRARY / 'runtime/warp32'}", "-include", "wavemma_warp32.hpp"]

# Unoptimised, the GEMM's kernels need more stack than a GPU has. A later -O flag still wins.
# -O means -O1, a spelling that clang 19 refuses here.
_AFTER_O0 = ["-Xarch_device", "-O"]


def _target_flags(targets: list[str]) -> list[str]:
    flags = [f"--offload-arch={target.removesuffix('-w64')}" for target in targets]
    wave64 = [target for target in targets if target.endswith("-w64")]
    wave32 = [target for target in targets if re.match("gfx1", target) and target not in wave64]
    if wave64 and wave32:
        raise UserError(f"{wave64[0]} and {wave32[0]} differ in wave size: build them separately")
    return [*flags, "-mwavefrontsize64"] if wave64 else flags


def build(request: Request) -> None:
    flags = library_flags(request, "cuda_on_hip") + _target_flags(request.targets)
    flags += request.default("-O3", "-O")  # As hipcc does, and plain clang does not.
    if request.warp32:
        if "-mwavefrontsize64" in flags:
            raise UserError("--warp32 needs no mirroring on RDNA: name the target without -w64")
        flags += _WARP32_FLAGS
    languages = {Kind.SOURCE: ["-x", "hip"], Kind.INPUT: ["-x", "none"], Kind.FLAG: []}
    for argument in request.arguments:
        flags += [*languages[argument.kind], *argument.words]
        if argument.name == "-O0":
            flags += _AFTER_O0
    if request.links and not request.of_kind(Kind.SOURCE):
        flags.append("--hip-link")
    run([*([request.compiler] if request.compiler else hip_compiler()), *flags])
