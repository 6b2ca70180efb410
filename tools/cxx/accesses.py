"""Rewrites the accesses that the compiler's hooks miss, in the program's own files."""

from __future__ import annotations

import re

from .launches import MODEL
from .tokens import Source, Token

_ELEMENT = re.compile(r"(?:\.|->)\s*x\s*(?=\[)")
_BLOCK_CALL = re.compile(r"mem(cpy|move|set)\s*(?=\()")
_KEYWORDS = ("return", "else", "do")
_ASSIGNS = re.compile(r"\s*=(?!=)")
_UPDATES = re.compile(r"\s*[-+*/]=")
_COMPUTES = re.compile(r"\s*(?:[+*/]|-(?!>))")


def _object(source: Source, end: int) -> Token | None:
    """The first name of a chain such as `tiles[i].sums`. Any other expression is left alone."""
    tokens = source.before(end)
    for token in tokens:
        if token.text == "[]":
            continue
        link = next(tokens, None)
        if not token.is_name or token.text in _KEYWORDS or (link and link.text == "::"):
            return None
        if not link or link.text not in (".", "->"):
            return token
    return None


def _intent(source: Source, before: str, end: int) -> str:
    if _ASSIGNS.match(source.code, end):
        return "assigns"
    if _UPDATES.match(source.code, end):
        return "updates"
    is_operand = before in ("+", "-", "*", "/") or _COMPUTES.match(source.code, end)
    return "computes" if is_operand else "unknown"


def rewrite_elements(source: Source) -> None:
    for member in source.own_matches(_ELEMENT):
        first = _object(source, member.start())
        index = next(source.after(member.end()), None)
        # An address may lie just past the end.
        if not first or not index or (before := source.previous(first.start).text) == "&":
            continue
        source.insert(first.start, f" {MODEL}::elements(")
        source.insert(member.end(), f", {MODEL}::intent::{_intent(source, before, index.end)})")


def rewrite_block_calls(source: Source) -> None:
    for call in source.own_matches(_BLOCK_CALL):
        tokens = source.before(call.start() + len(f"mem{call[1]}"))
        first = next(tokens)
        if first.text not in (f"mem{call[1]}", f"__builtin_mem{call[1]}"):
            continue
        for expected in ("::", "std", "::"):
            if (previous := source.previous(first.start)).text != expected:
                break
            first = previous
        previous = source.previous(first.start)
        declares = previous.text == "*" or (previous.is_name and previous.text not in _KEYWORDS)
        if not declares and previous.text not in (".", "->", ">"):
            source.replace(first.start, call.end(), f" {MODEL}::checked_mem{call[1]}")
