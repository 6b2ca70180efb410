"""Tells the model of each `__device__`, `__constant__` and `__managed__` variable."""

from __future__ import annotations

import re
from itertools import takewhile

from .launches import MODEL
from .tokens import Source, Token

SPACE = re.compile(r"__wavemma_(device|constant|managed)__")

_ATTRIBUTES = ("alignas", "__attribute__", "__attribute", "decltype")
#: With these it is no variable, or not one definition.
_OTHERS = {"extern", "template", "operator", "typedef", "using", "return", "__wavemma_shared__"}
_CLASS_KEYS = {"struct", "union", "class", "enum"}
#: Two gaps go on each side of an array. In either order, these leave no padding next to it.
_GAP_ALIGNMENTS = (64, 1, 1, 64)
#: Without this, clang lays variables out in the order of their first use.
_IN_ORDER = " __attribute__((used)) "
_HEAP_OR_STATIC = r"\b(?:new|malloc)\b|[;{}]\s*static\s(?![^;=]*(?:const|shared__))"
_WAVE_SIZE = re.compile(r"\b(?:warpSize|wave_size|wave_id|(?:__)?lane_id|AMDGCN_WAVE_SIZE)\b")


def _declaration(source: Source, marker: int) -> list[Token]:
    """The tokens up to and with the semicolon, or none if they may declare anything else."""
    head = list(takewhile(lambda t: t.text not in (";", "{}"), source.before(marker)))
    tokens: list[Token] = []
    for token in source.after(head[-1].start if head else marker):
        words = [each.text for each in tokens]
        if "=" not in words:
            is_call = token.text == "()" and not (words and words[-1] in _ATTRIBUTES)
            is_type = token.text == "{}" and _CLASS_KEYS.intersection(words)
            if token.text in _OTHERS or is_call or is_type:
                return []
        elif token.start == marker:  # A lambda.
            return []
        tokens.append(token)
        if token.text == ";":
            return tokens
    return []


def _declarators(tokens: list[Token]) -> list[tuple[str, bool]]:
    """Each name, up to the first with an initialiser, and whether it is an array's."""
    found: list[tuple[str, bool]] = []
    current = None
    for previous, token, following in zip([tokens[0], *tokens], tokens, [*tokens[1:], tokens[-1]]):
        if token.text == ">":
            found, current = [], None
        elif token.text in (",", ";", "=", "{}"):
            found += [current] if current else []
            if token.text != ",":
                break
        elif token.is_name and token.text not in _ATTRIBUTES and not SPACE.fullmatch(token.text):
            current = None if previous.text == "::" else (token.text, following.text == "[]")
    return found


def _after_bounds(tokens: list[Token], array: str) -> int:
    texts = [token.text for token in tokens]
    first = list(zip(texts, texts[1:])).index((array, "[]")) + 1
    return [*takewhile(lambda token: token.text == "[]", tokens[first:])][-1].end


def rewrite_variables(source: Source) -> None:
    end = 0
    for marker in source.own_matches(SPACE):
        if marker.start() < end or not (tokens := _declaration(source, marker.start())):
            continue
        end = tokens[-1].end
        words = {token.text for token in tokens}
        space = SPACE.findall(source.code, tokens[0].start, end)[-1]
        # Compilers keep the order of variables of one kind, or reverse it.
        is_const = bool(words & {"const", "constexpr"})
        kind = "".join(f"{word} " for word in ("static", "inline") if word in words)
        kind += "const " * is_const
        value = " = {1}" if is_const or words & {"=", "{}"} else ""
        for name, is_array in _declarators(tokens):
            gaps = [f"wavemma_gap{i}_{name}" for i in range(len(_GAP_ALIGNMENTS) * is_array)]
            start = tokens[0].start
            for gap, position, alignment in zip(gaps, (start, start, end, end), _GAP_ALIGNMENTS):
                declaration = f"{kind}{MODEL}::device_variable::gap {gap}{_IN_ORDER}{value}"
                source.insert(position, f" alignas({alignment}) {declaration}; ")
            if is_array:
                source.insert(_after_bounds(tokens, name), _IN_ORDER)
            arguments = ", ".join([f'"the __{space}__ variable {name}"', name, *gaps])
            listed = f"{MODEL}::device_variable wavemma_variable_{name}"
            source.insert(end, f" [[maybe_unused]] static const {listed}({arguments});")


def _definition(source: Source, marker: int) -> list[Token]:
    """The tokens of the statement around a marker, up to its semicolon or a function's body."""
    head = list(takewhile(lambda t: t.text not in (";", "{}"), source.before(marker)))
    tokens = head[::-1]
    for token in source.after(marker):
        if token.text == ";":
            break
        tokens.append(token)
        if _is_function(tokens):
            break
    return tokens


def _is_function(tokens: list[Token]) -> bool:
    if len(tokens) < 3 or tokens[-1].text != "{}":
        return False
    return tokens[-2].text in ("()", "{}", "const", "noexcept") or any(
        (first.text, second.text) == ("()", "->") for first, second in zip(tokens, tokens[1:])
    )


def note_unchecked_memory(source: Source) -> None:
    """Has a function tell the model if it may change memory whose stores cannot be undone: the
    heap, a static variable of its own, or a variable that is a template."""
    uses = _HEAP_OR_STATIC
    for marker in source.own_matches(SPACE):
        tokens = _definition(source, marker.start())
        words = [token.text for token in tokens]
        if "constexpr" in words:
            continue
        if _is_function(tokens):
            if re.search(uses, source.code[tokens[-1].start : tokens[-1].end]):
                source.insert(tokens[-1].start + 1, f" {MODEL}::note_unchecked_memory(); ")
        elif "template" in words:
            own = [token for token in tokens if token.start >= marker.start()]
            if "()" in takewhile(lambda word: word != "=", (token.text for token in own)):
                continue
            names = _declarators([*own, Token(";", 0, 0)])
            uses += "".join(rf"|\b{re.escape(name)}\b" for name, _ in names)


def note_wave_sizes(source: Source) -> None:
    """A kernel that only reads the wave's size would not notice a launch with another."""
    for marker in source.own_matches(SPACE):
        tokens = _definition(source, marker.start())
        if _is_function(tokens) and all(token.text != "constexpr" for token in tokens):
            body = tokens[-1]
            if _WAVE_SIZE.search(source.code, body.start, body.end):
                source.insert(body.start + 1, f" {MODEL}::note_wave_size(); ")
