"""Finds the functions and the other declarations of a program's own files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from .tokens import Source, Token

_SIDE = re.compile(r"__wavemma_(host|device)__")
_OPEN = re.compile(r"\{")
_END = re.compile(";")
_SPECIFIERS = ("const", "noexcept", "override", "final", "&")
_IN_LAMBDA = ("()", "mutable", "constexpr", "noexcept", "__attribute__")
_NOT_A_NAME = re.compile(r"__attribute__|alignas|decltype|static_assert|__wavemma_\w+")
#: Programs give these to one side only, and they change no value.
_QUALIFIER = re.compile(rf"(?:{_SIDE.pattern}|\binline\b|\bstatic\b)\s*")


class Declaration(NamedTuple):
    """`start` and `end` are those of a function's body, and otherwise of the closing `;`."""

    source: Source
    head: list[Token]
    start: int
    end: int

    @property
    def line(self) -> tuple[str, int]:
        return self.source.line_of(self.start)

    @property
    def words(self) -> list[str]:
        return [token.text for token in self.head]

    @property
    def is_on_device(self) -> bool:
        return "__wavemma_device__" in self.words

    @property
    def is_device_only(self) -> bool:
        return self.is_on_device and "__wavemma_host__" not in self.words

    def head_text(self, first: int = 0) -> str:
        return _QUALIFIER.sub("", self.source.one_line(self.head[first].start, self.start))

    def _name_index(self) -> int | None:
        found, depth = None, 0
        for index, token in enumerate(self.head):
            depth += {"<": 1, ">": -1}.get(token.text, 0)
            if token.text == "operator":
                return None
            is_call = token.text in ("()", "[]") and found == index - 1
            if depth == 0 and (is_call or token.text in ("=", "{}")):
                break
            if depth == 0 and token.is_name and not _NOT_A_NAME.fullmatch(token.text):
                found = index
        return found

    @property
    def name(self) -> str:
        index = self._name_index()
        return "" if index is None else self.head[index].text

    @property
    def is_function(self) -> bool:
        index = self._name_index()
        return "operator" in self.words or (
            index is not None and self.words[index + 1 : index + 2] == ["()"]
        )

    @property
    def values(self) -> str:
        """A function's default arguments and a constructor's initialisers, if it has any."""
        text = self.head_text(self.words.index("()")) if "()" in self.words else ""
        return text if re.search(r"=|\) ?(noexcept ?)?:", text) else ""

    @property
    def owner(self) -> str:
        """The class of which this is a member."""
        first = [self.head[0], *self.source.before(self.head[0].start)][-1]
        brace = self.source.code.rfind("{", 0, first.start)
        head = _statement(self.source, brace) if brace >= 0 else []
        head = list(takewhile(lambda token: token.text not in (":", "final"), head))
        is_class = any(token.text in ("struct", "class", "union") for token in head)
        return Declaration(self.source, head, brace, brace).name if is_class else ""


def _statement(source: Source, position: int) -> list[Token]:
    """The tokens that lead up to `position`. Braces that a name follows end another statement."""
    tokens: list[Token] = []
    for token in source.before(position):
        follows = tokens and (tokens[-1].is_name or tokens[-1].text in ("[]", "::", "~"))
        if token.text == ";" or (token.text == "{}" and follows):
            break
        tokens.append(token)
    return tokens[::-1]


def _is_function(head: list[Token]) -> bool:
    words = [token.text for token in head if token.text not in _SPECIFIERS]
    pairs = set(zip(words, words[1:]))
    has_initialisers = words[-1:] == ["{}"] and ("()", ":") in pairs
    return words[-1:] == ["()"] or ("()", "->") in pairs or has_initialisers


def _lambda(head: list[Token]) -> list[Token]:
    """The part of `head` that is a lambda's, if it ends so."""
    for index in (i for i, token in enumerate(head) if token.text == "[]"):
        last = head[index - 1] if index else Token("return", 0, 0)
        if (last.is_name and last.text != "return") or last.text in ("()", "[]", ">", "*"):
            continue  # A subscript, or an array.
        rest = takewhile(lambda word: word != "->", (token.text for token in head[index + 1 :]))
        if all(word in _IN_LAMBDA or _SIDE.fullmatch(word) for word in rest):
            return head[index:]
    return []


def functions(source: Source, within: Declaration | None = None) -> Iterator[Declaration]:
    """The outermost ones, or else those in a body that a kernel may call."""
    braces = (
        _OPEN.finditer(source.code, within.start + 1, within.end)
        if within
        else source.own_matches(_OPEN)
    )
    end = 0
    for start in (brace.start() for brace in braces):
        if start < end:
            continue
        head = _statement(source, start)
        # Inside a body, only a mark tells a member function from an `if`.
        is_eligible = not within or any(_SIDE.fullmatch(token.text) for token in head)
        head = _lambda(head) or (head if is_eligible and _is_function(head) else [])
        if head and (body := next(source.after(start), None)):
            end = body.end
            yield Declaration(source, head, start, end)


def others(source: Source, bodies: list[Declaration]) -> Iterator[Declaration]:
    """What ends in a `;` outside `bodies`, but for classes, whose members stand for them."""
    rest = bodies[::-1]
    for end in (match.start() for match in source.own_matches(_END)):
        while rest and rest[-1].end <= end:
            rest.pop()
        if (rest and rest[-1].start < end) or not (head := _statement(source, end)):
            continue
        words = {token.text for token in head}
        is_class = head[-1].text == "{}" and words & {"struct", "class", "union"}
        if "enum" in words or not is_class:
            yield Declaration(source, head, end, end + 1)
