"""The command line of wavemma-cxx."""

from __future__ import annotations

import signal
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

from . import UserError, amd, model, nvidia, version
from .arguments import Kind, Request, parse, words
from .compilers import cuda_compiler, hip_compiler
from .gpus import check_names

HELP = """\
usage: wavemma-cxx (--target NAME ... | --model NAME) [OPTIONS] COMPILER-ARGUMENTS...

Compiles HIP or CUDA sources (.cpp, .hip, .cu) with wavemma's include paths.

  --target NAME    Build for a GPU. May repeat, within one vendor.
                     gfx942, gfx1201, ...  the HIP compiler: $HIPCXX, else ROCm's, else hipcc on
                                           PATH, else the one from scripts/hip-toolchain
                     gfx1100-w64, ...      the same, with 64-lane waves
                     sm_80, sm_90a, ...    nvcc: $CUDACXX, else the installed one
  --model NAME     Build for the CPU model of one such GPU, with $CXX or g++.
  --warp32         A warp has 32 lanes on every GPU. This is the default for CUDA sources.
  --no-warp32      A warp is the GPU's own wave. This is the default for HIP sources.
  --elementwise    The source uses a fragment's x only element by element, so <mma.h> may
                   keep AMD's faster layouts.
  --compiler PATH  Use this compiler.
  --find hip|cuda  Alone: print the path of that compiler.
  --launch ...     First: run the HIP compiler's command that follows, as a compiler launcher.
  --launch-nvcc ...
                   First: the same for nvcc, whose result is only checked.
  --check-names    Compile nothing: only check the names of the GPUs.
  --version        Print wavemma's version.
  --help           Print this text.

Options may come in any position. All other arguments go to the compiler.

  wavemma-cxx --model gfx942 -g gemm.cpp -o gemm
  wavemma-cxx --target gfx942 --target gfx1201 -O3 gemm.cpp -o gemm
"""

# CUDA's libraries whose calls our headers define. NVIDIA's own, if installed, would be of no use.
_IN_HEADERS = ("-lcublas", "-lcuda", "-lcudart", "-lcudart_static")


def _build(request: Request) -> None:
    if bool(request.targets) == bool(request.models):
        raise UserError("give either --target NAME (a GPU) or --model NAME (the CPU); see --help")
    if len(request.models) > 1:
        raise UserError(f"a program has one model, but got {' and '.join(request.models)}")
    for source in words(request.of_kind(Kind.SOURCE)):
        if source != "-" and not Path(source).exists():
            raise UserError(f"{source}: no such file")
        # The compiler's own check would see only the rewritten copy.
        if Path(source).resolve() == Path(request.value("-o") or "").resolve():
            raise UserError(f"-o would overwrite the source {source}")
    if not request.has_files:
        raise UserError("no input files")

    if not any(target.startswith("sm_") for target in request.targets):
        request.arguments = [a for a in request.arguments if "".join(a.words) not in _IN_HEADERS]
    if request.models:
        model.build(request)
    elif all(target.startswith("gfx") for target in request.targets):
        amd.build(request)
    elif all(target.startswith("sm_") for target in request.targets):
        nvidia.build(request)
    else:
        raise UserError("AMD and NVIDIA targets need different compilers: build them separately")


def _launch(command: list[str]) -> None:
    """The command may start with another launcher, such as ccache."""
    compiler = list(takewhile(lambda word: not word.startswith(("-", "@")), command))
    if not compiler:
        raise UserError("--launch needs a compiler and its arguments")
    amd.launch(parse(command[len(compiler) :]), compiler)


def main(argv: list[str]) -> int:
    try:
        if argv[:1] == ["--launch"]:
            _launch(argv[1:])
        elif argv[:1] == ["--launch-nvcc"]:
            nvidia.launch(argv[1:])
        elif late := [word for word in argv if word in ("--launch", "--launch-nvcc")]:
            raise UserError(f"{late[0]} must be the first argument")
        elif "--help" in argv or "-h" in argv:
            print(HELP, end="")
        elif argv in (["--find", "hip"], ["--find", "cuda"]):
            print((hip_compiler() if argv[1] == "hip" else cuda_compiler())[0])
        elif (request := parse(argv)).has("--version") and not request.has_files:
            print("wavemma-cxx", version())
        else:
            check_names(request)
            if not request.has("--check-names"):
                _build(request)
    except (UserError, OSError) as error:
        text = str(error)
        if isinstance(error, OSError) and error.filename:
            text = f"{error.filename}: {error.strerror}"
        print(f"wavemma-cxx: error: {text}", file=sys.stderr)
        return 1
    except subprocess.CalledProcessError as error:
        return max(error.returncode, 1)  # The compiler has said why.
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
