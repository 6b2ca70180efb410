"""What the tests of generated code share."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from codegen.compiler import WAVEMMA_CXX, compile_kernels
from cxx.compilers import cuda_compiler, hip_compiler

HERE = Path(__file__).parent
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


def output(*command):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout
    return result.stdout


def rows_of(target):
    """Names by index, from the library's instruction table."""
    return dict(map(str.split, output(os.environ["LIST_ROWS"], target).splitlines()))


def amd_names():
    """The GPUs that the HIP compiler knows."""
    listing = output(
        *hip_compiler(), "--offload-device-only", "-nogpulib", "-nogpuinc", "-fsyntax-only",
        "--offload-arch=gfx900", "-Xclang", "--print-supported-cpus", "-xhip", os.devnull,
    )  # fmt: skip
    return re.findall(r"^\s+(gfx\S+)$", listing, re.MULTILINE)


def amd_kernels(source, target):
    return compile_kernels(HERE / source, target, *WARNINGS)


def nvidia_kernels(source, target):
    """PTX by kernel, and the stack frame of each after ptxas."""
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "kernels.ptx")
        output(WAVEMMA_CXX, "--target", target, "-Werror", "-ptx", HERE / source, "-o", ptx)
        flags = ["-cubin", f"-arch={target}", "-Xptxas=-v", "-o", ptx.with_suffix(".cubin")]
        report = output(*cuda_compiler(), *flags, ptx)
        _, *parts = re.split(r"\.entry (\w+)", ptx.read_text())
    frames = re.findall(r"properties for (\w+)\s+(\d+) bytes stack frame", report)
    return dict(zip(parts[::2], parts[1::2])), {name: int(size) for name, size in frames}


def same_instruction(builtin, opcode):
    """Builtins add the wave size and family, and gfx9's names differ in their underscores."""

    def bare(name):
        return re.sub(r"^v_|_w32|_w64|_gfx12|_1k|_scale|_e64|_", "", name)

    return bare(builtin) == bare(opcode)
