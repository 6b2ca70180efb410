"""Has the compiler call the model before each access to memory; see wavemma_model/hooks.hpp."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice, takewhile
from pathlib import Path

from .arguments import Kind, Request
from .tokens import Source
from .variables import SPACE

#: Builds without the hooks, and turns the checks off unless the environment turns them on.
UNCHECKED = "WAVEMMA_MODEL_UNCHECKED"

_OTHER_SANITIZER = re.compile(r"-fsanitize=.*(address|thread|memory|leak)")
_OLDEST_CLANG = 16  # An older one copies structs without a hook.

_PROCEDURE = re.compile(r"void(?=\s+\w+\s*\()")
_LOOP = re.compile(r"\bfor\b")
_USES_DEVICE = re.compile(r"<<\s*<|\b(?:hip|cuda)[A-Z]|\b(?:thread|block)Idx\b")
_VECTOR = re.compile(
    r"""\b(?: (?:u?(?:int|long|longlong)|float|double)[24] | u?short4 | vector_size
            | (?:struct|union|class) \s+ (?:alignas|__attribute__) )\b""",
    re.VERBOSE,
)

# Both go to the compiler proper. Its driver would also link ThreadSanitizer.
_GCC_FLAGS = [f"-specs={Path(__file__).with_name('hooks.specs')}"]
_CLANG_FLAGS = [
    *("-Xclang", "-fsanitize=thread"),
    *("-mllvm", "-tsan-distinguish-volatile"),
    *("-mllvm", "-tsan-instrument-read-before-write"),
    *("-mllvm", "-tsan-instrument-func-entry-exit=0"),
    "-Wno-pass-failed",  # The checks keep some loops from being unrolled as a pragma asks.
]


def hook_flags(request: Request, version: str) -> list[str]:
    """`version` is what the compiler prints for --version. Empty if there are to be no hooks."""
    for flag in request.of_kind(Kind.FLAG):
        if "".join(flag.words).startswith(f"-D{UNCHECKED}") or _OTHER_SANITIZER.match(flag.name):
            return []
    clang = re.search(r"clang version (\d+)", version)
    if clang and int(clang[1]) < _OLDEST_CLANG:
        return []
    # Reports name lines, which takes the least level of debug information.
    # In g++'s DWARF 5, addr2line 2.40 gives a header's kernel the name of the main source.
    return ["-gdwarf-4", "-g1", *(_CLANG_FLAGS if clang else _GCC_FLAGS)]


def _has_sanitizer(request: Request) -> bool:
    return any(flag.name.startswith("-fsanitize=") for flag in request.of_kind(Kind.FLAG))


def cast_flags(request: Request, version: str) -> list[str]:
    """For a build with hooks; see wavemma_model/casts.hpp."""
    if _has_sanitizer(request):
        return []
    if "clang" not in version:
        return [f"-specs={Path(__file__).with_name('casts.specs')}"]
    check = "float-cast-overflow"
    return ["-Xclang", f"-fsanitize={check}", "-Xclang", f"-fsanitize-recover={check}"]


def checks_alignment(request: Request, version: str) -> bool:
    """Whether a build with hooks can check vectors. clang copies a struct with no such check."""
    is_nvidia = request.models[0].startswith("sm_")
    return is_nvidia and "clang" not in version and not _has_sanitizer(request)


def alignment_flags(sources: Iterable[Source], scratch: Path) -> list[str]:
    """The check takes half as long again to compile, so it is only for sources with vectors."""
    if not any(any(source.own_matches(_VECTOR)) for source in sources):
        return []
    specs = scratch / "alignment.specs"
    specs.write_text("*cc1plus:\n+ -fsanitize=alignment\n\n")
    return [f"-specs={specs}"]


def spare_host_loops(source: Source) -> None:
    """Leaves the hooks out of what looks like a reference: a host procedure with three loops."""
    for result in source.own_matches(_PROCEDURE):
        tokens = list(islice(source.after(result.end()), 3))
        if source.previous(result.end()).text != "void" or [t.text for t in tokens[1:]] != [
            "()",
            "{}",
        ]:
            continue
        body = source.code[tokens[2].start : tokens[2].end]
        if len(_LOOP.findall(body)) < 3 or _USES_DEVICE.search(body):
            continue
        head = takewhile(lambda t: t.text not in (";", "{}"), source.before(result.start()))
        if not any(t.text == "constexpr" or SPACE.fullmatch(t.text) for t in head):
            source.insert(result.end(), ' __attribute__((no_sanitize("thread")))')
