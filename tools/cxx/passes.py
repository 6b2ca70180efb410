"""Gives host code its own side of `#ifdef __CUDA_ARCH__`.

A GPU's compiler reads a source twice. The model's program is the device's reading, into which go
the host's bodies of the functions that differ. Each chooses its side when it is called.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .launches import MODEL
from .tokens import Source

_SIDE = re.compile(r"__wavemma_(host|device)__")
_OPEN = re.compile(r"\{")
_SPECIFIERS = ("const", "noexcept", "override", "final", "&")


class _Function(NamedTuple):
    start: int
    end: int
    sides: set[str]
    head: str


def _head(source: Source, brace: int) -> int | None:
    """Where the declaration starts, if this brace opens a function's body."""
    head = []
    for token in source.before(brace):
        if token.text in (";", "{}"):
            break
        head.append(token)
    words = [token.text for token in head if token.text not in _SPECIFIERS]
    has_result = ("->", "()") in zip(words, words[1:])
    return head[-1].start if words[:1] == ["()"] or has_result else None


def _functions(source: Source) -> Iterator[tuple[tuple[str, int], _Function]]:
    """The outermost functions of the program's own files, by the line of their brace."""
    end = 0
    for brace in source.own_matches(_OPEN):
        if brace.start() < end or (head := _head(source, brace.start())) is None:
            continue
        end = next(source.after(brace.start())).end
        sides = set(_SIDE.findall(source.code, head, brace.start()))
        function = _Function(brace.start(), end, sides, source.one_line(head, brace.start()))
        yield source.line_of(brace.start()), function


def _on_lines(source: Source, start: int, text: str) -> str:
    file, line = source.line_of(start)
    return f'\n# {line} "{file}"\n{text}'


def _pairs(device: Source, host: Source) -> Iterator[tuple[_Function, _Function]]:
    """A function is on one line in both readings, or else each has its own under one head."""
    on_device = list(_functions(device))
    # Reversed, so that the first function of a line is the one kept.
    on_host = dict(reversed(list(_functions(host))))
    shared = {line for line, _ in on_device}
    alone = [function for line, function in on_host.items() if line not in shared]
    for line, own in on_device:
        namesakes = [function for function in alone if function.head == own.head]
        if other := on_host.pop(line, namesakes[0] if len(namesakes) == 1 else None):
            yield own, other


def join_passes(
    device_text: bytes, host_text: bytes, is_broken: Callable[[str, range], bool]
) -> bytes:
    """Both were preprocessed with marks for `__host__` and `__device__`.

    A host's body on lines of a file that `is_broken` stops the program if it is called.
    """
    device, host = Source(device_text.decode("latin-1")), Source(host_text.decode("latin-1"))
    pieces, position = [], 0
    for own, other in _pairs(device, host):
        is_same = device.one_line(own.start, own.end) == host.one_line(other.start, other.end)
        if is_same or own.sides == {"device"}:
            continue
        file, line = host.line_of(other.start)
        body = host.text[other.start : other.end]
        if is_broken(file, range(line, host.line_of(other.end)[1] + 1)):
            body = f"{MODEL}::refuse_host_side();"
        body = _on_lines(host, other.start, body)
        body = f"{{ if ({MODEL}::on_device()) {device.text[own.start : own.end]} else {body} }}"
        pieces += [device.text[position : own.start], body, _on_lines(device, own.end, "")]
        position = own.end
    joined = "".join([*pieces, device.text[position:]])
    return joined.replace("__wavemma_host__", "").encode("latin-1")
