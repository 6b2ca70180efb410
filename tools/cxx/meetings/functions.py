"""Finds the bodies of functions and lambdas, in one pass over the tokens."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from .words import REACH, Words

_CLASSES = {"struct", "class", "union"}
_NOT_A_NAME = {"__attribute__", "__declspec", "alignas", "decltype", "noexcept", "requires"}
_SPECIFIERS = {"const", "volatile", "noexcept", "override", "final", "&", "&&"}


@dataclass(eq=False)
class Function:
    """Its places are indices of tokens."""

    name: str  # Empty for a lambda or an operator.
    head: int  # A lambda's `[`.
    body: int
    marks: set[str]  # The words of the head, and of its attributes.
    is_member: bool = False
    is_lambda: bool = False
    parent: Function | None = None  # Of a lambda.


class Scope(NamedTuple):
    function: Function | None = None
    is_class: bool = False


def marks_of(words: Words, head: list[int]) -> set[str]:
    marks = {words[index] for index in head}
    for index in head:
        if words[index] == "(" and words[index - 1] == "__attribute__":
            marks.update(words.texts[index : min(words.next(index), index + REACH)])
    return marks


def _lambda(words: Words, bracket: int, parent: Function | None) -> Function | None:
    if words.is_name(bracket - 1) or words[bracket - 1] in ("]", ">", "*", "&", "["):
        return None
    head = [bracket]
    has_result = False
    while words[index := words.next(head[-1])] != "{":
        has_result |= words[index] == "->"
        is_plain = words.is_name(index) or words[index] in ("(", "constexpr")
        if words[index] in ("", ";", ")", "]", "}") or len(head) > 40:
            return None
        if words[index] == "<" and not has_result:
            index = words.other_angle(index) or index
        elif not is_plain and not has_result:
            return None
        head.append(index)
    if words[bracket + 1] == "[":
        return None
    is_member = parent is not None and parent.is_member
    return Function("", bracket, index, marks_of(words, head), is_member, True, parent)


def _declared_name(words: Words, head: list[int]) -> int | None:
    """The name before the last parameters of a head."""
    found = None
    for index in head:
        if words[index] == "operator":
            return index
        if words[index] in (":", "->") and found is not None:
            return found
        if words.is_name(index) and words[index] not in _NOT_A_NAME:
            found = index if words[words.after_name(index)] == "(" else found
    last = [words[index] for index in head if words[index] not in _SPECIFIERS][-1:]
    return found if last == ["("] else None


def _function(words: Words, head: list[int], brace: int, in_class: bool) -> Function | None:
    if (name := _declared_name(words, head)) is None:
        return None
    # A constructor's initialisers may have braces too.
    while words[brace] == "{" and words[words.next(brace)] in (",", "{"):
        brace = words.next(brace)
        for _ in range(REACH):
            if words[brace] in ("{", "}", ";", ""):
                break
            brace = words.next(brace)
    if words[brace] != "{":
        return None
    text = "" if words[name] == "operator" else words[name]
    marks = marks_of(words, head)
    is_member = (in_class or words[name - 1] == "::") and "friend" not in marks
    return Function(text, head[0], brace, marks, is_member)


def _inner_scope(words: Words, brace: int, outer: Scope, bodies: dict[int, Function]) -> Scope:
    head = words.lead(brace)
    if not outer.function and (found := _function(words, head, brace, outer.is_class)):
        bodies[found.body] = found
        return Scope(found) if found.body == brace else outer
    texts = {words[index] for index in head}
    if texts & _CLASSES and words[brace - 1] != "=":
        return Scope(is_class=True)
    return outer


def scopes(words: Words) -> tuple[list[Function], list[Scope]]:
    """The functions in their order, and the innermost scope of each token."""
    bodies: dict[int, Function] = {}
    stack, each = [Scope()], []
    skips_to = 0  # The body, while in a constructor's initialisers.
    for index, text in enumerate(words.texts):
        if text == "[" and (found := _lambda(words, index, stack[-1].function)):
            bodies[found.body] = found
        elif text == "{" and index in bodies:
            stack.append(Scope(bodies[index]))
        elif text == "{" and index < skips_to:
            stack.append(stack[-1])
        elif text == "{":
            stack.append(_inner_scope(words, index, stack[-1], bodies))
            last = next(reversed(bodies), 0)
            skips_to = last if last > index and not bodies[last].is_lambda else 0
        elif text == "}":
            stack.pop()
        each.append(stack[-1])
    return list(bodies.values()), each
