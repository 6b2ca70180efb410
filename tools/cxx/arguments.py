"""Splits a command line into wavemma-cxx's own options and the compiler's arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from . import UserError

SOURCE_SUFFIXES = (".cpp", ".hip", ".cu", ".cc", ".cxx")
_SOURCE_LANGUAGES = ("c++", "hip", "cu", "cuda")
_JOINABLE = ("-o", "-x", "-MF", "-MT", "-MQ")
_DEPENDENCY_FLAGS = ("-MD", "-MMD", "-MF", "-MT", "-MQ", "-MP")
_OUTPUT_FLAGS = ("-o", "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", *_DEPENDENCY_FLAGS)
_WARP32_OPTIONS = {
    "--warp32": True,
    "--no-warp32": False,
    # CMake's targets give these.
    "-DWAVEMMA_WARP32": True,
    "-DWAVEMMA_WARP32=1": True,
    "-DWAVEMMA_WARP32=0": False,
}
_ELEMENTWISE_OPTIONS = ("--elementwise", "-DWAVEMMA_ELEMENTWISE", "-DWAVEMMA_ELEMENTWISE=1")
_TAKES_VALUE = re.compile(
    r"""-[oxIDULlBTuz] | -M[FTQJ] | -X(?!.*=).+ | -mllvm | -ccbin | -arch | -code | -gencode | -rdc
      | -i(nclude|macros|system|quote|dirafter|sysroot) | -maxrregcount | -cudart | -odir | -std
      | --(param|sysroot|std|threads|output-file|include-path|pre-include|generate-code)
      | --(compiler|linker|ptxas)-options | --(compiler-bindir|gpu-architecture|default-stream)""",
    re.VERBOSE,
)
NVCC_WARNING_KINDS = re.compile(
    r"(all-warnings|cross-execution-space-call|reorder|deprecated-declarations"
    r"|default-stream-launch|missing-launch-bounds|ext-lambda-captures-this|,)+"
)
#: These take a value with nvcc, and none with other compilers.
_MAY_TAKE_VALUE = {"-Werror": NVCC_WARNING_KINDS, "-t": re.compile(r"\d+")}


class Kind(Enum):
    FLAG = auto()
    SOURCE = auto()  # HIP or CUDA source
    INPUT = auto()  # any other file: an object, a library, C


class Argument(NamedTuple):
    """A file, or a flag with its value."""

    kind: Kind
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.words[0]


def words(arguments: Iterable[Argument]) -> list[str]:
    return [word for argument in arguments for word in argument.words]


@dataclass
class Request:
    targets: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    compiler: str | None = None
    warp32: bool | None = None  # None if each source decides.
    elementwise: bool = False
    arguments: list[Argument] = field(default_factory=list)

    def of_kind(self, kind: Kind) -> list[Argument]:
        return [argument for argument in self.arguments if argument.kind is kind]

    def has(self, *flags: str) -> bool:
        return any(argument.name in flags for argument in self.arguments)

    def value(self, flag: str) -> str | None:
        return next((a.words[1] for a in reversed(self.arguments) if a.name == flag), None)

    def default(self, flag: str, *prefixes: str) -> list[str]:
        """`flag`, unless the user gave one that starts with any of `prefixes`."""
        return [] if any(a.name.startswith(prefixes) for a in self.of_kind(Kind.FLAG)) else [flag]

    @property
    def has_files(self) -> bool:
        return any(a.kind is not Kind.FLAG or a.name[0] == "@" for a in self.arguments)

    @property
    def links(self) -> bool:
        stops = ("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-dc", "-ptx", "-cubin", "-fatbin")
        return not self.has(*stops)

    @property
    def preprocessor_flags(self) -> list[str]:
        """Every flag but those that say what to write."""
        return words(flag for flag in self.of_kind(Kind.FLAG) if flag.name not in _OUTPUT_FLAGS)

    def dependency_flags(self, source: str) -> list[str]:
        """The preprocessor does not see the output's name, from which the defaults would come."""
        if not self.has("-MD", "-MMD"):
            return []
        target = self.value("-o") or Path(source).stem + ".o"
        return [
            *words(flag for flag in self.arguments if flag.name in _DEPENDENCY_FLAGS),
            *([] if self.has("-MF") else ["-MF", str(Path(target).with_suffix(".d"))]),
            *([] if self.has("-MT", "-MQ") else ["-MQ", target]),
        ]

    def with_sources(
        self, translate: Callable[[str], bytes], scratch: Path, suffix: str
    ) -> list[Argument]:
        """The arguments once each source is preprocessed, which also writes its dependencies."""
        arguments = []
        for index, argument in enumerate(self.arguments):
            if argument.kind is Kind.SOURCE:
                # The stem names the default output; the folder keeps equal stems apart.
                translated = scratch / str(index) / (Path(argument.name).stem + suffix)
                translated.parent.mkdir(exist_ok=True)
                translated.write_bytes(translate(argument.name))
                arguments.append(Argument(Kind.SOURCE, (str(translated),)))
            elif argument.name not in _DEPENDENCY_FLAGS:
                arguments.append(argument)
        return arguments


def _target_names(text: str) -> list[str]:
    return [name.strip().lower() for name in re.split("[,;]", text)]


def _arguments(argv: list[str]) -> Iterator[tuple[str, ...]]:
    """Groups each flag with its value, however the two were joined."""
    own = ("--target", "--model", "--compiler")
    rest = argv[::-1]
    while rest:
        word = rest.pop()
        joined = next((flag for flag in _JOINABLE if word.startswith(flag)), None)
        if word in own or _TAKES_VALUE.fullmatch(word):
            if not rest:
                raise UserError(f"{word} needs a value")
            yield word, rest.pop()
        elif word in _MAY_TAKE_VALUE and rest and _MAY_TAKE_VALUE[word].fullmatch(rest[-1]):
            yield word, rest.pop()
        elif word.partition("=")[0] in own:
            yield tuple(word.split("=", 1))
        elif joined:
            yield joined, word[len(joined) :]
        else:
            yield (word,)


def parse(argv: list[str]) -> Request:
    request = Request()
    language = "none"
    for group in _arguments(argv):
        name, value = group[0], group[-1]
        if name in ("--target", "--model"):
            names = request.targets if name == "--target" else request.models
            names[:] = dict.fromkeys(names + _target_names(value))
        elif name == "--compiler":
            request.compiler = value
        elif "".join(group) in _WARP32_OPTIONS:
            request.warp32 = _WARP32_OPTIONS["".join(group)]
        elif "".join(group) in _ELEMENTWISE_OPTIONS:
            request.elementwise = True
        elif name == "-x":
            language = value
            if language not in ("none", *_SOURCE_LANGUAGES):
                raise UserError(f"-x {language}: only HIP, CUDA and C++ sources can be compiled")
        elif name.startswith(("-", "@")) and name != "-":
            request.arguments.append(Argument(Kind.FLAG, group))
        elif language != "none" or Path(name).suffix.lower() in SOURCE_SUFFIXES:
            request.arguments.append(Argument(Kind.SOURCE, group))
        else:
            request.arguments.append(Argument(Kind.INPUT, group))
    return request
