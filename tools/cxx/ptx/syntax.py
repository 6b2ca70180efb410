"""Parses the text of an asm statement as PTX."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple, Union

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
NAME = r"[A-Za-z_$%][\w$]*"
_LABEL = re.compile(rf"({NAME})\s*:(?!:)", re.ASCII)
_INSTRUCTION = re.compile(r"(?:@\s*(!?\s*[%\w$]+)\s+)?([a-z][\w.:%]*)(.*)", re.ASCII | re.DOTALL)
_DECLARATION = re.compile(r"\.reg\s*\.(\w+)\s(.*)", re.ASCII | re.DOTALL)
_DECLARED = re.compile(rf"\s*({NAME})\s*(?:<\s*(\d{{1,3}})\s*>\s*)?", re.ASCII)
_SPACE = re.compile(r"[\s;]*")


class Refusal(Exception):
    """Why a statement cannot be translated."""


class Brace(NamedTuple):
    opens: bool


class Label(NamedTuple):
    name: str


class Registers(NamedTuple):
    type: str
    names: list[str]


class Instruction(NamedTuple):
    guard: str  # Empty, a predicate, or ! and a predicate.
    opcode: str
    operands: list[str]


Item = Union[Brace, Label, Registers, Instruction]


def without_comments(text: str) -> str:
    return _COMMENT.sub(" ", text)


def quoted(text: str) -> str:
    """A short excerpt that is safe in a message and in a string literal."""
    return "'" + re.sub(r'[^ -~]|["\\?]', "_", " ".join(text.split())[:100]) + "'"


def split_list(text: str) -> list[str]:
    """At the commas outside brackets."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"[][(){},]", text):
        depth += (mark[0] in "[({") - (mark[0] in "])}")
        if mark[0] == "," and depth == 0:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*parts, text[start:].strip()] if text.strip() else []


def _registers(text: str) -> Registers:
    declaration = _DECLARATION.fullmatch(text)
    names = []
    for part in declaration[2].split(",") if declaration else [""]:
        if not (declared := _DECLARED.fullmatch(part)):
            raise Refusal(f"the PTX directive {quoted(text)} is not supported")
        name, count = declared.groups()
        names += [f"{name}{i}" for i in range(int(count))] if count else [name]
    assert declaration
    return Registers(declaration[1], names)


def parse(template: str) -> Iterator[Item]:
    text = without_comments(template).replace("%%", "%").replace("%=", "0")
    position = 0
    while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
        if text[position] in "{}":
            yield Brace(text[position] == "{")
            position += 1
        elif label := _LABEL.match(text, position):
            yield Label(label[1])
            position = label.end()
        else:
            end = text.find(";", position)
            line = text[position:end] if end >= 0 else text[position:]
            if end < 0 or not (line[0] == "." or (found := _INSTRUCTION.fullmatch(line))):
                raise Refusal(f"the PTX {quoted(line)} is not an instruction with its semicolon")
            if line[0] != "." and found:
                yield Instruction(found[1] or "", found[2], split_list(found[3]))
            elif not line.startswith(".pragma"):
                yield _registers(line)
            position = end
