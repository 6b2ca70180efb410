"""Tells the names of real GPUs from mistyped ones."""

from __future__ import annotations

import difflib
import os
import re
import subprocess
from pathlib import Path

from . import UserError
from .arguments import Request
from .compilers import cuda_compiler, hip_compiler

LISTED = re.findall(r'"(.+?)"', Path(__file__).with_name("gpus.inc").read_text())

_AMD_NAME = re.compile(r"(gfx[^:]+?)(:(sramecc|xnack)[+-])*(-w64)?")


def _without_options(name: str) -> str:
    match = _AMD_NAME.fullmatch(name)
    return match[1] if match else name


def compiler_knows(name: str, chosen: str | None = None) -> bool:
    if name.startswith("gfx"):
        find = hip_compiler
        flags = [f"--offload-arch={name.removesuffix('-w64')}", "-nogpulib", "-nogpuinc"]
        flags += ["--offload-device-only", "-fsyntax-only", "-x", "hip"]
    elif name.startswith("sm_"):
        find = cuda_compiler
        flags = [f"-arch={name}", "--dryrun", "-c", "-x", "cu"]
    else:
        return False
    try:
        probe = [*([chosen] if chosen else find()), *flags, os.devnull]
    except UserError:
        return False
    return subprocess.run(probe, capture_output=True).returncode == 0


def _advice(name: str) -> str:
    gpu = _without_options(name)
    swapped = [listed for listed in LISTED if sorted(listed) == sorted(gpu)]
    near = swapped or difflib.get_close_matches(gpu, LISTED, cutoff=0.7)
    return f"did you mean {' or '.join(near)}?" if near else "try gfx942, gfx1100-w64 or sm_90"


def check_names(request: Request) -> None:
    for name in request.targets + request.models:
        if name == "amdgcnspirv":
            raise UserError(
                "amdgcnspirv is not supported, since a fragment's layout depends on the GPU: "
                "name each GPU, such as gfx942 and gfx1201"
            )
        if _without_options(name) in LISTED:
            continue
        if name in request.models or not compiler_knows(name, request.compiler):
            raise UserError(f"unknown target '{name}': {_advice(name)}")
