"""Builds for the CPU model: preprocess, rewrite, then compile with the host compiler."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from . import UserError
from .arguments import Kind, Request, words
from .compilers import clang_for_model, host_compiler, library_flags, output, run
from .hooks import hook_flags
from .matrix_builtins import MATRIX_BUILTIN
from .passes import join_passes
from .rewrite import rewrite
from .tokens import Source

_DEPENDENCY_FLAGS = ("-MD", "-MMD", "-MF", "-MT", "-MQ", "-MP")

# A name, its Debian package, a header, and the flag that links it. g++ comes with OpenMP.
_DEPENDENCIES = (
    (
        "Boost.Context",
        "libboost-context-dev",
        "boost/context/detail/fcontext.hpp",
        "-lboost_context",
    ),
    ("OpenMP", "this clang's libomp-dev", "omp.h", "-fopenmp"),
)

# These warnings rely on seeing comments or macros, which preprocessing removes.
# g++ also notes that it once passed over-aligned kernel arguments differently.
_GCC_FLAGS = ["-Wno-implicit-fallthrough", "-Wno-psabi"]
_CLANG_FLAGS = [
    "-Qunused-arguments",
    "-Wno-constant-logical-operand",
    "-Wno-gnu-line-marker",
    "-Wno-parentheses-equality",
    "-Wno-self-assign",
    "-Wno-tautological-compare",
    "-Wno-unused-value",
]


_CLANG_VECTOR = re.compile("ext_vector_type")


class _NeedsClangError(UserError):
    """g++ would take one of clang's vectors for a single number."""


def _target_macros(model: str) -> list[str]:
    """The preprocessor cannot read the name, and rocWMMA's macros must work in #if."""
    number = re.match(r"gfx([0-9a-f]{3,})", model)
    return [
        f'-DWAVEMMA_MODEL="{model}"',
        *([f"-DWAVEMMA_MODEL_GFX=0x{number[1]}"] if number else []),
        *(["-DWAVEMMA_MODEL_WAVE64"] if re.search("^gfx[^1]|-w64$", model) else []),
    ]


def model_flags(request: Request) -> list[str]:
    return [
        *library_flags(request, "model", "cuda_on_hip"),
        *_target_macros(request.models[0]),
        *("-include", "hip/hip_runtime.h"),
        *("-fopenmp", "-fno-strict-aliasing"),
        # The model knows an unfilled fragment by its pattern, and an overflow by its guard page.
        *("-ftrivial-auto-var-init=pattern", "-fstack-clash-protection"),
        *request.default("-O2", "-O"),
    ]


def _dependency_flags(request: Request, source: str) -> list[str]:
    """The preprocessor does not see the output's name, from which the defaults would come."""
    if not request.has("-MD", "-MMD"):
        return []
    target = request.value("-o") or Path(source).stem + ".o"
    return [
        *([] if request.has("-MF") else ["-MF", str(Path(target).with_suffix(".d"))]),
        *([] if request.has("-MT", "-MQ") else ["-MQ", target]),
    ]


def _check_dependencies(request: Request, compiler: list[str]) -> None:
    """Names the package that the model lacks, if there is one."""
    searches = ("-I", "-L", "-B", "-isystem", "-idirafter", "-isysroot", "--sysroot", "@")
    paths = words(flag for flag in request.of_kind(Kind.FLAG) if flag.name.startswith(searches))

    def finds(header: str, library: str) -> bool:
        last_step = ["-shared", library] if request.links else ["-E"]
        probe = [*compiler, *paths, "-x", "c++", "-", *last_step, "-o", os.devnull]
        source = f"#if !__has_include(<{header}>)\n#error\n#endif\n".encode()
        return subprocess.run(probe, input=source, capture_output=True).returncode == 0

    for name, package, header, library in _DEPENDENCIES:
        # If even the standard library fails, the fault is in the compiler or the flags.
        if not finds(header, library) and finds("cstddef", "-lm"):
            raise UserError(f"the CPU model needs {name}: install {package} or its equivalent")


def build(request: Request) -> None:
    try:
        _build_with(request, [request.compiler] if request.compiler else host_compiler())
    except _NeedsClangError:
        # An object file must come from the compiler whose OpenMP it will be linked with.
        is_free = request.links and not request.compiler and not os.environ.get("CXX")
        clang = clang_for_model() if is_free else None
        if clang is None:
            raise
        _build_with(request, clang)


def _build_with(request: Request, compiler: list[str]) -> None:
    try:
        _compile(request, compiler)
    except subprocess.CalledProcessError:
        # Only now, so that a build which finds them in some other way is never refused.
        _check_dependencies(request, compiler)
        raise


def _tests_for_device(source: Source) -> bool:
    paths = (Path(os.fsdecode(name.encode("latin-1"))) for name in source.own_files())
    return any(path.is_file() and b"__CUDA_ARCH__" in path.read_bytes() for path in paths)


def _translate(command: list[str], path: str, dependencies: list[str], is_clang: bool) -> bytes:
    """`command` has every flag but those that write dependencies."""

    def preprocess(*more: str) -> bytes:
        return output([*command, *more, "-DWAVEMMA_MODEL_REWRITTEN", "-E", "-x", "c++", path])

    text = preprocess(*dependencies)
    source = Source(text.decode("latin-1"))
    if not is_clang and (found := next(source.own_matches(_CLANG_VECTOR), None)):
        problem = "g++ ignores ext_vector_type. Build with clang++, or use vector_size"
        raise _NeedsClangError(str(source.error(found.start(), problem)))
    if any(source.own_matches(MATRIX_BUILTIN)):
        command = [*command, "-include", "wavemma_model/matrix_builtins.hpp"]
        text = preprocess()
    if not _tests_for_device(source):
        return rewrite(text)

    marked = ("-w", "-DWAVEMMA_MODEL_MARKS_SIDES")
    on_host = [*command, *marked, "-DWAVEMMA_MODEL_HOST_PASS", "-DWAVEMMA_MODEL_REWRITTEN"]
    host = subprocess.run([*on_host, "-E", "-x", "c++", path], capture_output=True)
    trial = [*command, "-w", "-fsyntax-only", "-x", "c++-cpp-output", "-"]

    def compiles(program: bytes) -> bool:
        return subprocess.run(trial, input=program, capture_output=True).returncode == 0

    if host.returncode == 0:
        joined = rewrite(join_passes(preprocess(*marked), host.stdout))
        if compiles(joined):
            return joined
    if compiles(device := rewrite(text)):
        print(
            f"{path}: warning: host code takes the __CUDA_ARCH__ branches on the model, since its "
            "own did not compile with the device's declarations",
            file=sys.stderr,
        )
    return device


def _compile(request: Request, compiler: list[str]) -> None:
    version = output([*compiler, "--version"]).decode(errors="replace")
    is_clang = "clang" in version
    hooks = hook_flags(request, version)
    command = [*compiler, *model_flags(request), *(["-DWAVEMMA_MODEL_HOOKS"] if hooks else [])]
    # These come last, since a later -Wall would turn clang's warnings on again.
    quiet = ["-Wno-unknown-pragmas", *(_CLANG_FLAGS if is_clang else _GCC_FLAGS)]
    flags = request.of_kind(Kind.FLAG)
    sources = words(request.of_kind(Kind.SOURCE))

    def translate(source: str) -> bytes:
        dropped = ("-o", "-c", "-S", "-fsyntax-only", *_DEPENDENCY_FLAGS)
        kept = words(flag for flag in flags if flag.name not in dropped)
        dependencies = words(flag for flag in flags if flag.name in _DEPENDENCY_FLAGS)
        dependencies += _dependency_flags(request, source)
        return _translate([*command, *kept, *quiet], source, dependencies, is_clang)

    if request.has("-M", "-MM"):
        run([*command, *words(flags), *quiet, "-x", "c++", *sources])
    elif request.has("-E"):
        text = b"".join(map(translate, sources))
        if (path := request.value("-o") or "-") == "-":
            sys.stdout.buffer.write(text)
        else:
            Path(path).write_bytes(text)
    else:
        with TemporaryDirectory(prefix="wavemma-") as scratch:
            rest = []
            for index, argument in enumerate(request.arguments):
                if argument.kind is Kind.SOURCE:
                    # The stem names the default output; the folder keeps equal stems apart.
                    translated = Path(scratch, str(index), Path(argument.name).stem + ".ii")
                    translated.parent.mkdir()
                    translated.write_bytes(translate(argument.name))
                    rest.append(str(translated))
                elif argument.name not in _DEPENDENCY_FLAGS:
                    rest += argument.words
            run([*command, *hooks, *rest, *quiet, *(["-lboost_context"] if request.links else [])])
