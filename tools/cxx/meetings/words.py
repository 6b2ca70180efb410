"""The tokens of a program's own files as one list, with the brackets paired."""

from __future__ import annotations

import re

from .. import LIBRARY
from ..tokens import Source

_TOKEN = re.compile(r'[\w$\\\x80-\xff]+|"+|::|<<|<=|>=|->|&&|\|\||[=!]=|\.\.\.|\S', re.ASCII)
_NAME = re.compile(r"[A-Za-z_$\\\x80-\xff]")
_TOOLCHAIN = re.compile(r"/include/(hip|c\+\+)/|/lib/clang/|^<")
_OPENERS = {")": "(", "]": "[", "}": "{"}
#: An expression may follow these.
_KEYWORDS = {
    *("return", "else", "do", "case", "throw", "template", "sizeof", "not", "and", "or"),
    *("if", "while", "for", "switch", "constexpr", "__extension__"),
}
#: No search goes further than so many tokens, so that the time is linear.
REACH = 300
_DEEPEST = 256  # Of brackets, as the standard asks of a compiler.


def device_parts(source: Source) -> list[tuple[int, int]]:
    """A library that -isystem finds is the program's too, if it has device code."""
    parts = [
        part
        for part in source.parts()
        if not part.file.startswith(f"{LIBRARY}/") and not _TOOLCHAIN.search(part.file)
    ]
    marks = ("__attribute__((device", "__attribute__((global")
    wanted = {
        part.file
        for part in parts
        if not part.is_system or any(mark in source.text[part.start : part.end] for mark in marks)
    }
    return [(part.start, part.end) for part in parts if part.file in wanted]


class Words:
    """Indexing gives a token's text, or "" beyond either end."""

    def __init__(self, source: Source) -> None:
        self.tokens = [
            token for part in device_parts(source) for token in _TOKEN.finditer(source.code, *part)
        ]
        self.texts = [token[0] for token in self.tokens]
        self.partner: dict[int, int] = {}
        self.is_balanced = self._pair_brackets()

    def _pair_brackets(self) -> bool:
        opened = []
        for index, text in enumerate(self.texts):
            if text in ("(", "[", "{"):
                opened.append(index)
                if len(opened) > _DEEPEST:
                    return False
            elif text in _OPENERS:
                if not opened or self.texts[opener := opened.pop()] != _OPENERS[text]:
                    return False
                self.partner[opener], self.partner[index] = index, opener
        return not opened

    def __getitem__(self, index: int) -> str:
        return self.texts[index] if 0 <= index < len(self.texts) else ""

    def is_name(self, index: int) -> bool:
        return _NAME.match(self[index]) is not None and self[index] not in _KEYWORDS

    def next(self, index: int) -> int:
        """The token after this one, or after the brackets that it opens."""
        return max(index, self.partner.get(index, index)) + 1

    def previous(self, index: int) -> int:
        return min(index, self.partner.get(index, index)) - 1

    def lead(self, index: int) -> list[int]:
        """The tokens of the statement before this one. Brackets count as their opener."""
        found: list[int] = []
        index -= 1
        while self[index] not in ("", ";", "{", "}", "(", "[") and len(found) < REACH:
            index = self.previous(index)
            found.append(index + 1)
        return found[::-1]

    def other_angle(self, index: int) -> int | None:
        """The partner of a `<` or a `>`, if they can enclose template arguments."""
        step = self.next if self[index] == "<" else self.previous
        ends = (")", "]", "}") if self[index] == "<" else ("(", "[", "{")
        depth = 0
        for _ in range(REACH // 4):
            depth += {"<": 1, ">": -1}.get(self[index], 0)
            if depth == 0:
                return index
            if self[index] in ("", ";", *ends):
                break
            index = step(index)
        return None

    def after_name(self, index: int) -> int:
        """The token after a name and its template arguments."""
        end = self.other_angle(index + 1) if self[index + 1] == "<" else None
        return (end or index) + 1

    def before_name(self, index: int) -> int:
        """The token before a name and the scopes that qualify it."""
        for _ in range(REACH // 20):
            if self[index - 1] != "::":
                break
            scope = index - 2
            if self[scope] == ">":
                scope = (self.other_angle(scope) or 0) - 1
            index = scope if self.is_name(scope) else index - 1
        return index - 1
