"""Builds for the CPU model: preprocess, rewrite, then compile with the host compiler."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from . import UserError
from .arguments import Argument, Kind, Request, words
from .compilers import (
    PREPROCESSED_CLANG_FLAGS,
    attempt,
    clang_for_model,
    host_compiler,
    library_flags,
    output,
    run,
    survey,
    write_preprocessed,
)
from .dialect import rewrite_dialect
from .hooks import alignment_flags, cast_flags, checks_alignment, hook_flags
from .launchers import needs_own_copies, separate_launchers
from .matrix_builtins import MATRIX_BUILTIN
from .modes import (
    Mode,
    check_mode,
    choose_mode,
    copies_suffix,
    is_cu,
    is_plain,
    mode_suffix,
    plain_mode,
)
from .passes import join_passes
from .ptx import compile_translated, rewrite_ptx
from .rewrite import rewrite
from .symbols import add_suffix
from .tokens import Source

_PREPROCESS = ("-DWAVEMMA_MODEL_REWRITTEN", "-E", "-x", "c++")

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

# The first warning relies on seeing comments, which preprocessing removes.
# g++ also notes that it once passed over-aligned kernel arguments differently.
_GCC_FLAGS = ["-Wno-implicit-fallthrough", "-Wno-psabi"]

_CLANG_VECTOR = re.compile("ext_vector_type")
_ERROR = re.compile(r"^(.+?):(\d+):\d+: error", re.MULTILINE)
_DEVICE_MACRO = re.compile(rb"__(CUDA_ARCH|HIP_DEVICE_COMPILE|gfx\w+|GFX\d+)__")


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
    return any(path.is_file() and _DEVICE_MACRO.search(path.read_bytes()) for path in paths)


def mode_on_model(request: Request, command: list[str], path: str) -> Mode:
    return choose_mode(request, path, lambda flags: survey([*command, *flags, *_PREPROCESS, path]))


def _preprocess(request: Request, command: list[str], path: str) -> tuple[Mode, Source]:
    """Most sources have nothing of CUDA in them, and those are read only once."""
    last = [*request.dependency_flags(path), *_PREPROCESS, path]
    if Path(path).is_file() and not is_cu(path):
        mode = plain_mode(request)
        trial = attempt([*command, *mode.flags, *last])
        if trial.returncode == 0 and is_plain(source := Source(trial.stdout.decode("latin-1"))):
            check_mode(request, path, mode)
            sys.stderr.buffer.write(trial.stderr)
            return mode._replace(launchers=needs_own_copies(source)), source
    mode = mode_on_model(request, command, path)
    return mode, Source(output([*command, *mode.flags, *last]).decode("latin-1"))


def _translate(command: list[str], path: str, mode: Mode, source: Source, is_clang: bool) -> bytes:
    """`command` has every flag but those that say what to write."""

    def preprocess(*more: str) -> bytes:
        return output([*command, *more, *_PREPROCESS, path])

    def rewritten(text: bytes) -> bytes:
        text = rewrite_dialect(text) if mode.dialect else text
        return rewrite(rewrite_ptx(text, bool(mode.warp32)) if mode.ptx else text)

    command = [*command, *mode.flags]
    text = source.text.encode("latin-1")
    if not is_clang and (found := next(source.own_matches(_CLANG_VECTOR), None)):
        problem = "g++ ignores ext_vector_type. Build with clang++, or use vector_size"
        raise _NeedsClangError(str(source.error(found.start(), problem)))
    if any(source.own_matches(MATRIX_BUILTIN)):
        command = [*command, "-include", "wavemma_model/matrix_builtins.hpp"]
        text = preprocess()
    if not _tests_for_device(source):
        return rewritten(text)

    marked = ("-w", "-DWAVEMMA_MODEL_MARKS_SIDES")
    readings = preprocess(*marked), preprocess(*marked, "-DWAVEMMA_MODEL_HOST_PASS")
    trial = [*command, "-w", "-fsyntax-only", "-x", "c++-cpp-output", "-"]
    errors: set[tuple[str, int]] = set()

    def has_errors(file: str, lines: range) -> bool:
        return any(name == file and line in lines for name, line in errors)

    # A host's body may need a declaration that only the host's reading has.
    for is_broken in (has_errors, has_errors, lambda _file, _lines: True):
        joined = rewritten(join_passes(*readings, is_broken))
        result = subprocess.run(trial, input=joined, capture_output=True)
        if result.returncode == 0:
            return joined
        places = _ERROR.findall(result.stderr.decode("latin-1"))
        errors |= {(name, int(line)) for name, line in places}
    return joined


class _Unit(NamedTuple):
    text: bytes
    suffix: str  # For its symbols; see symbols.py.
    launchers: bool
    copies_suffix: str
    source: Source


def _compile_units(
    request: Request, command: list[str], last: list[str], units: list[_Unit]
) -> None:
    """The sources of `request` are the files that hold `units`."""
    files = request.of_kind(Kind.SOURCE)
    marked = {file: unit for file, unit in zip(files, units) if unit.suffix or unit.launchers}
    # Code that is left for the linker to generate has no symbols yet.
    last = [*last, "-fno-lto"] if marked and not request.links else last
    if not request.links:
        compile_translated([*command, *words(request.arguments), *last], (u.text for u in units))
    objects = {}
    for file, unit in marked.items():
        path = Path(file.name).with_suffix(".o")
        if request.links:
            alone = [*request.preprocessor_flags, "-c", file.name, "-o", str(path), "-fno-lto"]
            compile_translated([*command, *alone, *last], [unit.text])
            objects[file] = Argument(Kind.INPUT, (str(path),))
        else:
            path = Path(request.value("-o") or path.name)
        if request.has("-S", "-fsyntax-only") or not path.is_file():
            continue
        if unit.suffix:
            add_suffix(path, unit.suffix, unit.source.library_words())
        if unit.launchers:
            separate_launchers(path, unit.copies_suffix)
    if request.links:
        rest = words(objects.get(argument, argument) for argument in request.arguments)
        plain = (unit.text for file, unit in zip(files, units) if file not in marked)
        has_objects = bool(objects or request.of_kind(Kind.INPUT))
        compile_translated([*command, *rest, *last, "-lboost_context"], plain, has_objects)


def _compile(request: Request, compiler: list[str]) -> None:
    version = output([*compiler, "--version"]).decode(errors="replace")
    is_clang = "clang" in version
    hooks = hook_flags(request, version)
    command = [*compiler, *model_flags(request), *(["-DWAVEMMA_MODEL_HOOKS"] if hooks else [])]
    if hooks and (casts := cast_flags(request, version)):
        hooks += casts
        command.append("-DWAVEMMA_MODEL_CAST_HOOK")
    aligns = bool(hooks) and checks_alignment(request, version)
    command += ["-DWAVEMMA_MODEL_ALIGNMENT_HOOK"] if aligns else []
    # These come last, since a later -Wall would turn clang's warnings on again.
    quiet = ["-Wno-unknown-pragmas", *(PREPROCESSED_CLANG_FLAGS if is_clang else _GCC_FLAGS)]
    if re.search(r"clang version 1[0-4]\.", version):
        quiet.remove("-Wno-gnu-line-marker")  # clang 15 added it.
    flags = request.of_kind(Kind.FLAG)
    sources = words(request.of_kind(Kind.SOURCE))
    reading = [*command, *request.preprocessor_flags, *quiet]

    units = []

    def translate(path: str) -> bytes:
        mode, source = _preprocess(request, reading, path)
        text = _translate(reading, path, mode, source, is_clang)
        suffix, copies = mode_suffix(request, mode), copies_suffix(request, mode)
        units.append(_Unit(text, suffix, mode.launchers, copies, source))
        return text

    if request.has("-M", "-MM"):
        modes = {tuple(mode_on_model(request, reading, source).flags) for source in sources}
        shared = modes.pop() if len(modes) == 1 else []
        run([*command, *shared, *words(flags), *quiet, "-x", "c++", *sources])
    elif request.has("-E"):
        write_preprocessed(request, b"".join(map(translate, sources)))
    else:
        with TemporaryDirectory(prefix="wavemma-") as scratch:
            arguments = request.with_sources(translate, Path(scratch), ".ii")
            if aligns:
                hooks += alignment_flags((unit.source for unit in units), Path(scratch))
            _compile_units(replace(request, arguments=arguments), [*command, *hooks], quiet, units)
