"""Finds the names that host code and device code declare differently.

The model has only the device's declarations, so host code that used one of these would get the
device's value. This goes by spelling, and errs towards finding a use.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from .declarations import Declaration

_NAME = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)
_ENUMERATOR = re.compile(r"[{,]\s*(\w+)", re.ASCII)
_LOCAL = re.compile(
    r"\b(?!(?:return|case|else|new|sizeof|const|constexpr|static|struct)\b)[A-Za-z_]\w*\s+"
    r"(?=(\w+)\s*[=;,:)[{])",
    re.ASCII,
)
# The statement before a call that the compiler evaluates: of a constant, or of an array's size.
_IN_CONSTANT = re.compile(r"\b(?:const|constexpr|static|case|enum)\b|\b(?!return)\w+\s+\w+\[[^]]*$")
_OPENS_TEMPLATE = re.compile(r"\w\s*<(?!<)[^>]*$")
_CLOSES_TEMPLATE = re.compile(r"[^;{]*(?<![->])>")


def _names(declaration: Declaration) -> set[str]:
    """Those through which host code gets at what it declares."""
    words = declaration.words
    if declaration.is_device_only or (declaration.is_function and not declaration.values):
        return set()
    if "enum" in words:
        return set(_ENUMERATOR.findall(declaration.head_text()))
    is_data = not declaration.is_function and not {"static", "using", "typedef"} & set(words)
    return {(is_data and declaration.owner) or declaration.name} - {""}


def _texts(own: list[Declaration], others: list[Declaration]) -> dict[str, list[str]]:
    """By name, the declarations that the other reading lacks."""
    shared = {(other.line, other.head_text()) for other in others}
    texts = defaultdict(list)
    for declaration in own:
        if (declaration.line, declaration.head_text()) not in shared:
            for name in _names(declaration):
                texts[name].append(declaration.head_text())
    return texts


def differing_names(on_device: list[Declaration], on_host: list[Declaration]) -> set[str]:
    device, host = _texts(on_device, on_host), _texts(on_host, on_device)
    return {name for name in device.keys() & host.keys() if device[name] != host[name]}


def _is_constant(code: str, use: re.Match[str]) -> bool:
    before = code[max(code.rfind(end, 0, use.start()) for end in ";{}") + 1 : use.start()]
    is_argument = _OPENS_TEMPLATE.search(before) and _CLOSES_TEMPLATE.match(code, use.end())
    return "static_assert" not in before and bool(is_argument or _IN_CONSTANT.search(before))


class SidedNames:
    """`calls` are constexpr functions, which choose the wrong side only while being compiled."""

    def __init__(self, names: set[str], calls: set[str]) -> None:
        self.names, self.calls = names - {""}, calls - {""}

    def spread(self, declarations: list[Declaration], functions: Iterable[Declaration]) -> None:
        """Adds all that is defined in terms of the names so far."""
        constants = [f for f in functions if "constexpr" in f.words and not f.is_device_only]
        known: set[str] = set()
        while known != self.names | self.calls:
            known = self.names | self.calls
            for each in (*declarations, *constants):
                code = each.source.code[each.head[0].start : each.end]
                if known.isdisjoint(set(_NAME.findall(code)) - {each.name}):
                    continue
                if code.endswith(";"):
                    self.names |= _names(each)
                else:
                    self.calls |= {each.name} - {""}

    def first_in(self, head: str, body: str) -> str | None:
        """The first that a function uses."""
        if not self.names and not self.calls:
            return None
        code = f"{head};{body}"
        local = set(_LOCAL.findall(code))
        for use in _NAME.finditer(code):
            if use[0] in local and not code.endswith("::", 0, use.start()):
                continue
            in_body = use.start() > len(head)
            if use[0] in self.names or (
                use[0] in self.calls and in_body and _is_constant(code, use)
            ):
                return use[0]
        return None
