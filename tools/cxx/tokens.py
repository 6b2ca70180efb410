"""Reads C++ tokens outwards from a position, so that only the text near a rewrite is tokenised."""

from __future__ import annotations

import os
import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from . import LIBRARY, UserError

# Every alternative starts with a literal character, which lets the regex engine skip ahead.
_OPAQUE = re.compile(
    r"""
      \#[ \t]*define[ \t]+\w+(?:\([^)]*\))?            # a macro's head: its body is code
    | \#(?<![^\n]\#)(?:[^\n\\]|\\.)*                   # any other directive, or a line marker
    | //[^\n]* | /\*.*?\*/ | \\\r?\n
    | "(?:(?<=\WR")|(?<=\W[uUL]R")|(?<=\Wu8R"))([^\s()\\]{0,16})\(.*?\)\1"
    | "(?:[^"\\\n]|\\.)*"
    | '(?:(?<!\w')|(?<=\W[uUL]')|(?<=\Wu8'))(?:[^'\\\n]|\\.)+'   # not a digit separator
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_WORD = r"[\w$\\\x80-\xff]+"
_FORWARDS = re.compile(rf'{_WORD}|"+|::|<<|<=|>=|->|\S', re.ASCII)
_BACKWARDS = re.compile(rf'{_WORD}|"+|::|<<|=<|=>|>-|\S', re.ASCII)
_NAME = re.compile(rf"(?!\d){_WORD}", re.ASCII)
_BRACKET = re.compile(r"[][(){}]")
_LINE_MARKER = re.compile(r'^# (\d+) "(.*)"(.*)\n', re.MULTILINE)
_ESCAPE = re.compile(r"\\([0-7]{3})|\\(.)")
#: Splits what clang has preprocessed for the host and for each GPU.
NEXT_PASS = re.compile(r"(\n// __CLANG_OFFLOAD_BUNDLE____START__)")
_GROUPS = {bracket: pair for pair in ("()", "[]", "{}") for bracket in pair}


class Token(NamedTuple):
    """One token, or a whole bracketed group, whose text is then "()", "[]" or "{}"."""

    text: str
    start: int
    end: int

    @property
    def is_name(self) -> bool:
        return _NAME.fullmatch(self.text) is not None


class Part(NamedTuple):
    """A stretch of text from one file."""

    file: str
    is_system: bool
    start: int
    end: int


def _mask(match: re.Match[str]) -> str:
    text = match[0]
    if text[0] in "\"'":
        return '"' * len(text)
    if text[0] == "#" and text[1:].lstrip().startswith("define"):
        return ";".ljust(len(text))
    return " " * len(text)


@cache
def _path(name: str) -> str:
    """The file that a line marker names. Compilers escape some of its bytes."""
    plain = _ESCAPE.sub(lambda e: chr(int(e[1], 8) % 256) if e[1] else e[2], name)
    return os.fsdecode(plain.encode("latin-1"))


def _scan(code: str, position: int, pattern: re.Pattern[str], openers: str) -> Iterator[Token]:
    while match := pattern.search(code, position):
        text, position = match[0], match.end()
        if text in _GROUPS:
            if text not in openers:
                return
            depth = 1
            for bracket in _BRACKET.finditer(code, position):
                depth += 1 if bracket[0] in openers else -1
                if depth == 0:
                    text, position = _GROUPS[text], bracket.end()
                    break
            else:
                return
        yield Token(text, match.start(), position)


class Source:
    """A text and the edits to make to it. No edit adds or removes a line."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._edits: list[tuple[int, int, str]] = []

    @cached_property
    def code(self) -> str:
        """The text with comments and directives blanked, and each literal a run of quotes."""
        return _OPAQUE.sub(_mask, self.text)

    @cached_property
    def _reversed(self) -> str:
        return self.code[::-1]

    def after(self, position: int) -> Iterator[Token]:
        """The tokens from `position` to the end of the enclosing brackets."""
        return _scan(self.code, position, _FORWARDS, "([{")

    def before(self, position: int) -> Iterator[Token]:
        """The tokens from `position` back to the start of the enclosing brackets, nearest first."""
        size = len(self.code)
        for text, start, end in _scan(self._reversed, size - position, _BACKWARDS, ")]}"):
            yield Token(text if text in _GROUPS.values() else text[::-1], size - end, size - start)

    def previous(self, position: int) -> Token:
        """The token before `position`, or an empty one."""
        return next(self.before(position), Token("", position, position))

    def one_line(self, start: int, end: int) -> str:
        """A copy of a range that is safe to put on another line."""
        words = re.compile(r"\S+", re.ASCII).finditer(self.code, start, end)
        return " ".join(self.text[word.start() : word.end()] for word in words)

    def insert(self, position: int, text: str) -> None:
        self._edits.append((position, position, text))

    def replace(self, start: int, end: int, text: str = "") -> None:
        """Replaces the code in a range. Its line breaks and line markers stay."""
        pairs = zip(self.text[start:end], self.code[start:end])
        kept = "".join(old if code in " \t\r" or old == "\n" else " " for old, code in pairs)
        self._edits.append((start, end, text + kept))

    def edited(self) -> str:
        pieces, position = [], 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self.text[position:start], text]
            position = end
        return "".join([*pieces, self.text[position:]])

    @cached_property
    def _markers(self) -> list[re.Match[str]]:
        return list(_LINE_MARKER.finditer(self.text))

    @cached_property
    def _marker_ends(self) -> list[int]:
        return [marker.end() for marker in self._markers]

    @cached_property
    def _own_ranges(self) -> list[tuple[str, int, int]]:
        """The parts that come from neither the system's headers nor the library's."""
        ends = [*(marker.start() for marker in self._markers[1:]), len(self.text)]
        return [
            (marker[2], marker.end(), end)
            for marker, end in zip(self._markers, ends)
            if "3" not in marker[3] and not _path(marker[2]).startswith((f"{LIBRARY}/", "<"))
        ]

    def parts(self) -> Iterator[Part]:
        ends = [*(marker.start() for marker in self._markers[1:]), len(self.text)]
        for marker, end in zip(self._markers, ends):
            yield Part(_path(marker[2]), "3" in marker[3], marker.end(), end)

    def own_files(self) -> set[str]:
        return {file for file, _, _ in self._own_ranges}

    def is_own(self, position: int) -> bool:
        return any(start <= position < end for _, start, end in self._own_ranges)

    def library_words(self) -> set[str]:
        """Every name that the library's own files use."""
        ends = (marker.start() for marker in self._markers[1:])
        return {
            word
            for marker, end in zip(self._markers, ends)
            if _path(marker[2]).startswith(f"{LIBRARY}/")
            for word in _NAME.findall(self.text, marker.end(), end)
        }

    def own_parts(self) -> Iterator[tuple[str, str]]:
        """Each stretch of the program's own text, after the name of its file."""
        return ((file, self.text[start:end]) for file, start, end in self._own_ranges)

    def files(self) -> set[str]:
        return set(map(_path, {marker[2] for marker in self._markers}))

    def includes(self, prefix: str) -> bool:
        """Whether a file was read whose path starts so."""
        return any(file.startswith(prefix) for file in self.files())

    def own_matches(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """The matches in the code of the program's own files."""
        for _, start, end in self._own_ranges:
            yield from pattern.finditer(self.code, start, end)

    def line_of(self, position: int) -> tuple[str, int]:
        file, line, start = "<source>", 1, 0
        if count := bisect(self._marker_ends, position):
            marker = self._markers[count - 1]
            file, line, start = marker[2], int(marker[1]), marker.end()
        return file, line + self.text.count("\n", start, position)

    def error(self, position: int, message: str) -> UserError:
        """An error that names the user's file and line."""
        file, line = self.line_of(position)
        return UserError(f"{file.encode('latin-1').decode(errors='replace')}:{line}: {message}")
