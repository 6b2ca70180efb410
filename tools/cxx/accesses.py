"""Rewrites the accesses that the compiler's hooks miss, in the program's own files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, islice, takewhile

from .launches import MODEL
from .tokens import Source, Token

_ELEMENT = re.compile(r"(?:\.|->)\s*x\s*(?=\[)")
_BLOCK_CALL = re.compile(r"(mem(?:cpy|move|set)|printf)\s*(?=\()")
_PRINTF = re.compile(r"printf\s*(?=\()")
_COORDINATES_CALL = re.compile(r"(coord_of)\s*(?=\()")
_KEYWORDS = ("return", "else", "do")
_ASSIGNS = re.compile(r"\s*=(?!=)")
_UPDATES = re.compile(r"\s*[-+*/]=")
_COMPUTES = re.compile(r"\s*(?:[+*/]|-(?!>))")

#: The model declares this only with --elementwise; see wavemma_model/elementwise.hpp.
_PROMISED = "promised_elements"
_SLOT = r"(?:\.|->)\s*x\s*\[[^\]]*\]"
_LOOKS_UP = re.compile(rf"\[[^\]]*{_SLOT}")
_WRITE = re.compile(rf"{_SLOT}\s*[-+*/]?=(?!=)")
_IF = re.compile(r"\bif\b")
_NAMES_VALUE = re.compile(r"\w\s*=(?!=)")
_LOOP_OR_END = re.compile(r"\b(?:for|while)\b|\Z")
_STEPS = re.compile(r"\s*(?:\+\+|--)")
_ARGUMENT_ENDS = re.compile(r"\s*[,)]")
_LENDS = re.compile(r"(?:&\s*\w+\s*=|\+\+|--)\s*$")
_CALL_STATEMENT = re.compile(
    r"(?:^|\)|\belse\b)\s*(?!atomic|printf|(?:if|while|switch|return)\b)[\w:.<>]+\s*"
    r"\((?:[^()=]*,)?\s*$"
)
_NEARBY = 1000  # Characters.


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


def _context_of_write(source: Source, index: Token) -> str:
    rest = list(takewhile(lambda t: t.text not in (";", ","), source.after(index.end)))
    value = source.code[index.end : rest[-1].end]
    name = re.escape(source.code[index.start + 1 : index.end - 1].strip())
    if _LOOKS_UP.search(value):
        return "looks_up"
    uses = name.isidentifier() and re.search(rf"(?<![\w.]){name}\b", re.sub(_SLOT, "", value))
    return "uses_index" if uses else "plain"


def _depths(code: str, pair: str) -> Iterator[int]:
    """How many of these brackets are open after each character."""
    return accumulate((letter == pair[0]) - (letter == pair[1]) for letter in code)


def _context_of_read(source: Source, start: int, end: int) -> str:
    head = re.split("[;{}]", source.code[max(0, start - _NEARBY) : start])[-1]
    is_argument = _ARGUMENT_ENDS.match(source.code, end) and _CALL_STATEMENT.search(head)
    if is_argument or _LENDS.search(head) or _STEPS.match(source.code, end):
        return "may_stay"
    # The rest of the loop's body, as far as one can tell without parsing it.
    tail = source.code[end : end + _NEARBY]
    tail = tail[: len(list(takewhile(lambda depth: depth >= 0, _depths(tail, "{}"))))]
    tail = _LOOP_OR_END.split(tail)[0]
    # Either it is in a condition, or a variable takes it to one.
    since_if = _IF.split(head)[-1]
    if since_if != head and all(_depths(since_if.strip(), "()")):
        return "may_stay" if _WRITE.search(tail) else "plain"
    later = _IF.split(tail, maxsplit=1)[1:]
    is_named = _NAMES_VALUE.search(head) and not _WRITE.search(head)
    return "may_stay" if is_named and later and _WRITE.search(later[0]) else "plain"


def rewrite_elements(source: Source) -> None:
    promised_from = source.code.find(_PROMISED)
    for member in source.own_matches(_ELEMENT):
        first = _object(source, member.start())
        index = next(source.after(member.end()), None)
        # An address may lie just past the end.
        if not first or not index or (before := source.previous(first.start).text) == "&":
            continue
        intent = _intent(source, before, index.end)
        function, arguments = "elements", f"{MODEL}::intent::{intent}"
        if 0 <= promised_from < member.start():
            owner = "*" * member[0].startswith("->") + source.one_line(first.start, member.start())
            function = f"{_PROMISED}<decltype(({owner}))>"
            context = (
                _context_of_write(source, index)
                if intent in ("assigns", "updates")
                else _context_of_read(source, first.start, index.end)
            )
            arguments += f", {MODEL}::context::{context}"
        source.insert(first.start, f" {MODEL}::{function}(")
        source.insert(member.end(), f", {arguments})")


def _callee(source: Source, end: int, names: tuple[str, ...]) -> Token | None:
    """The first token of a call of the free function whose name ends here."""
    first = source.previous(end)
    if first.text not in names:
        return None
    while (previous := source.previous(first.start)).text == "::":
        first = previous
        space = source.previous(first.start)
        if space.text not in ("std", "wavemma", "wm"):
            break
        first = space
    previous = source.previous(first.start)
    declares = previous.text == "*" or (previous.is_name and previous.text not in _KEYWORDS)
    return None if declares or previous.text in (".", "->", ">") else first


def rewrite_noted_calls(source: Source) -> None:
    """Puts a call of the model ahead of those that it must know of."""
    if _PROMISED not in source.code:
        return
    for call in source.own_matches(_COORDINATES_CALL):
        first = _callee(source, call.end(1), (call[1],))
        if first and (arguments := next(source.after(call.end()), None)):
            source.insert(first.start, f" ({MODEL}::note_coordinates(), ")
            source.insert(arguments.end, ")")


def _has_own_printf(source: Source) -> bool:
    """Whether the program declares a printf that is not C's, such as a member of a logger."""
    for found in source.own_matches(_PRINTF):
        name, *head = islice(source.before(found.start() + len("printf")), 4)
        words = [token.text for token in head]
        if name.text == "printf" and words[:1] in (["void"], ["int"]) and "extern" not in words:
            return True
    return False


def rewrite_block_calls(source: Source) -> None:
    has_own_printf = _has_own_printf(source)
    for call in source.own_matches(_BLOCK_CALL):
        name = call[1]
        if name == "printf" and has_own_printf and source.previous(call.start()).text != "::":
            continue
        if first := _callee(source, call.start() + len(name), (name, f"__builtin_{name}")):
            source.replace(first.start, call.end(), f" {MODEL}::checked_{name}")
