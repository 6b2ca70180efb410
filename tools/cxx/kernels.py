"""Turns a kernel's attributes into the first statements of its body, where the model sees them."""

from __future__ import annotations

import re

from .launches import MODEL
from .tokens import Source

_ATTRIBUTE = re.compile(r"__wavemma_(cluster_dims|launch_bounds)__\s*(?=\()")
_WORD = re.compile(r"(?<![\w:.])[A-Za-z_]\w*")
_PARAMETER = re.compile(r"(\w+)\s*(?=[,)=\[])")


def rewrite_kernel_attributes(source: Source) -> None:
    for marker in _ATTRIBUTE.finditer(source.code):
        tokens = source.after(marker.end())
        arguments = next(tokens)
        source.replace(marker.start(), arguments.end)
        values = source.one_line(arguments.start, arguments.end)
        parameters = ""
        for token in tokens:
            if token.text == "()":
                parameters = source.code[token.start : token.end]
            # In the body a parameter would hide the constant of the same name.
            if token.text == "{}" and not {*_WORD.findall(values)} & _names(parameters):
                source.insert(token.start + 1, f" {MODEL}::declare_{marker[1]}{values};")
            if token.text in ("{}", ";"):
                break


def _names(parameters: str) -> set[str]:
    """The names that a parameter list declares. Those in template arguments are only used."""
    count = 1
    while count:
        parameters, count = re.subn(r"<[^<>]*>", " ", parameters)
    return set(_PARAMETER.findall(parameters))
