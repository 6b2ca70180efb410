"""Builds for AMD GPUs with the HIP compiler."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from . import UserError
from .arguments import Argument, Kind, Request, parse
from .compilers import (
    PREPROCESSED_CLANG_FLAGS,
    hip_compiler,
    library_flags,
    link,
    output,
    run,
    survey,
    write_preprocessed,
)
from .dialect import rewrite_dialect
from .launchers import separate_launchers
from .meetings import MEETINGS_FLAGS, watch_meetings
from .meetings.attempts import compile_watched
from .modes import Mode, choose_mode, copies_suffix
from .ptx import compile_translated, rewrite_ptx

# What --warp32 adds to WAVEMMA_WARP32 on AMD targets.
_WARP32_FLAGS = ["-include", "wavemma_cuda/warp32.hpp"]

# Unoptimised, the GEMM's kernels need more stack than a GPU has. A later -O flag still wins.
# -O means -O1, a spelling that clang 19 refuses here.
_AFTER_O0 = ["-Xarch_device", "-O"]

# One step of a split command has no use for the flags of another.
_QUIET = "-Qunused-arguments"

_ONE_SIDE = re.compile("--(offload|cuda)-(device|host)-only|--genco|--no-gpu-bundle-output")


def _target_flags(targets: list[str]) -> list[str]:
    flags = [f"--offload-arch={target.removesuffix('-w64')}" for target in targets]
    wave64 = [target for target in targets if target.endswith("-w64")]
    wave32 = [target for target in targets if re.match("gfx1", target) and target not in wave64]
    if wave64 and wave32:
        raise UserError(f"{wave64[0]} and {wave32[0]} differ in wave size: build them separately")
    return [*flags, "-mwavefrontsize64"] if wave64 else flags


def _mode_flags(mode: Mode) -> list[str]:
    return [
        # A program may define names such as __shfl_sync before it includes anything.
        *([*_WARP32_FLAGS, "-Wno-macro-redefined"] if mode.warp32 else []),
        # Before one of wavemma's headers can read HIP's own vectors.
        *(
            ["-include", "wavemma_cuda/hip_headers.hpp"]
            if mode.cuda and not mode.cuda_runtime
            else []
        ),
        *mode.flags,
        *(MEETINGS_FLAGS if mode.meetings else []),
        *_aliasing_flags(mode),
    ]


def _aliasing_flags(mode: Mode) -> list[str]:
    """Kernels read their arrays through pointers of any type, which works with nvcc."""
    return ["-fno-strict-aliasing"] if mode.cuda or mode.ptx else []


def _is_rewritten(mode: Mode) -> bool:
    return mode.ptx or mode.dialect or mode.meetings


def _choose_mode(request: Request, command: list[str], path: str) -> Mode:
    # The device's pass for one GPU is enough to see what a source includes.
    others = [word for word in command if word.startswith("--offload-arch=")][1:]
    command = [*(word for word in command if word not in others), "--offload-device-only", _QUIET]
    return choose_mode(request, path, lambda flags: survey([*command, *flags, "-E", "-xhip", path]))


def _spelled(arguments: list[Argument], language: str = "hip") -> list[str]:
    languages = {Kind.SOURCE: ["-x", language], Kind.INPUT: ["-x", "none"], Kind.FLAG: []}
    return [word for argument in arguments for word in (*languages[argument.kind], *argument.words)]


def _compile_rewritten(request: Request, compiler: list[str], mode: Mode) -> None:
    """Of one source. clang preprocesses all its passes into a bundle, and takes that back."""

    def translate(path: str) -> bytes:
        flags = [flag for flag in request.preprocessor_flags if not _ONE_SIDE.fullmatch(flag)]
        flags += [*request.dependency_flags(path), _QUIET]
        text = output([*compiler, *_mode_flags(mode), *flags, "-E", "-xhip", path])
        return rewrite_ptx(rewrite_dialect(text) if mode.dialect else text, bool(mode.warp32))

    path = request.of_kind(Kind.SOURCE)[0].name
    text = translate(path)
    is_linked = request.has("-fgpu-rdc")
    if request.has("-E"):
        write_preprocessed(request, watch_meetings(text, is_linked).text)
        return
    # clang gives a bundle no identifier, and two objects without one do not link.
    identity = sha256(os.fsencode(Path(path).resolve()) + text).hexdigest()[:16]
    with TemporaryDirectory(prefix="wavemma-") as scratch:

        def command(text: bytes) -> list[str]:
            arguments = request.with_sources(lambda _: text, Path(scratch), ".hipi")
            flags = [*_aliasing_flags(mode), "-Xclang", f"-cuid={identity}"]
            flags += _spelled(arguments, "hip-cpp-output")
            return [*compiler, *flags, *PREPROCESSED_CLANG_FLAGS]

        if mode.meetings:
            compile_watched(path, text, is_linked, command)
        else:
            compile_translated(command(text), [text])


def _compile_alone(request: Request, compiler: list[str], mode: Mode) -> None:
    """Of one source, which is not linked."""
    only_lists = request.has("-M", "-MM")
    separates = mode.launchers and not only_lists and not request.has("-E", "-S", "-fsyntax-only")
    if separates:
        # Code that is left for the linker to generate has no symbols yet.
        last = Argument(Kind.FLAG, ("-fno-lto",))
        request = replace(request, arguments=[*request.arguments, last])
    if _is_rewritten(mode) and not only_lists:
        _compile_rewritten(request, compiler, mode)
    else:
        run([*compiler, *_mode_flags(mode), *_spelled(request.arguments)])
    if separates:
        default = Path(request.of_kind(Kind.SOURCE)[0].name).stem + ".o"
        separate_launchers(Path(request.value("-o") or default), copies_suffix(request, mode))


def _compile(request: Request, compiler: list[str]) -> None:
    """`compiler` has the flags that go before the user's."""
    sources = request.of_kind(Kind.SOURCE)
    reading = [*compiler, *request.preprocessor_flags]
    modes = {source: _choose_mode(request, reading, source.name) for source in sources}
    translates = not request.has("-M", "-MM") and any(map(_is_rewritten, modes.values()))
    meets_others = request.has("-c", "-shared") or bool(request.of_kind(Kind.INPUT))
    separates = meets_others and any(mode.launchers for mode in modes.values())
    kinds = {mode._replace(launchers=False) for mode in modes.values()}
    if len(kinds) <= 1 and not translates and not separates:
        shared = _mode_flags(modes[sources[0]]) if sources else []
        has_objects = request.links and bool(request.of_kind(Kind.INPUT))
        (link if has_objects else run)([*compiler, *shared, *_spelled(request.arguments)])
        return

    def compile_alone(source: Argument, flags: list[Argument]) -> None:
        _compile_alone(replace(request, arguments=[*flags, source]), compiler, modes[source])

    if not request.links:
        if len(sources) > 1 and request.has("-o"):
            raise UserError("-o names one file, but each source would make its own")
        for source in sources:
            compile_alone(source, request.of_kind(Kind.FLAG))
        return
    with TemporaryDirectory(prefix="wavemma-") as scratch:
        arguments = list(request.arguments)
        for index, source in enumerate(arguments):
            if source.kind is Kind.SOURCE:
                path = str(Path(scratch, f"{index}.o"))
                flags = [*request.preprocessor_flags, *request.dependency_flags(source.name)]
                compile_alone(source, parse([*flags, _QUIET, "-c", "-o", path]).arguments)
                arguments[index] = Argument(Kind.INPUT, (path,))
        link([*compiler, "--hip-link", _QUIET, *_spelled(arguments)])


def build(request: Request) -> None:
    flags = library_flags(request, "cuda_on_hip") + _target_flags(request.targets)
    flags += request.default("-O3", "-O")  # As hipcc does, and plain clang does not.
    request.arguments = [
        Argument(a.kind, (*a.words, *_AFTER_O0)) if a.name == "-O0" else a
        for a in request.arguments
    ]
    if request.links and not request.of_kind(Kind.SOURCE):
        flags.append("--hip-link")
    _compile(request, [*([request.compiler] if request.compiler else hip_compiler()), *flags])


def launch(request: Request, compiler: list[str]) -> None:
    """Runs a build system's whole command, and adds only what depends on the source."""
    # Nothing is linked, so what looks like another file is the value of a flag.
    request.arguments = [
        a._replace(kind=Kind.FLAG) if a.kind is Kind.INPUT else a for a in request.arguments
    ]
    suffix = "-w64" if request.has("-mwavefrontsize64") else ""
    names = (argument.name.partition("--offload-arch=")[2] for argument in request.arguments)
    request.targets = [name + suffix for name in names if name]
    _compile(request, [*compiler, *library_flags(request, "cuda_on_hip")])
