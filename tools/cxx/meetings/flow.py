"""Works out from a body's statements whether two lanes could each make a call without the other.

In `if (i >= n) return; f(); if (i < 8) f();` they could not: the lanes of the second call are among
those of the first.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from .functions import Function
from .uniform import Uniform
from .words import Words


class Lanes(IntEnum):
    """Those that make the `_sync` calls of some code."""

    NONE = 0
    ALL = 1  # All that run the code make every call.
    NESTED = 2  # Of any two calls, one has all the lanes of the other.
    APART = 3


class _Effect(NamedTuple):
    lanes: Lanes = Lanes.NONE
    jumps: frozenset[str] = frozenset()
    splits: bool = False  # Some lanes may jump, and others not.
    bounded: str = ""  # The variable, if all the calls are under one `if (lane < n)`.


_JUMPS = ("return", "break", "continue", "goto")
_CONTROL = {"if", "for", "while", "do", "switch", "..."}


def _guarded(lanes: Lanes) -> Lanes:
    return Lanes.NESTED if lanes == Lanes.ALL else lanes


def _both(first: Lanes, second: Lanes) -> Lanes:
    return Lanes.APART if min(first, second) == Lanes.NESTED else max(first, second)


class Flow:
    """`calls` gives the lanes of the call at a token."""

    def __init__(
        self, words: Words, functions: list[Function], calls: Callable[[int], Lanes]
    ) -> None:
        self._words, self._calls = words, calls
        self._lambdas = {each.head: each.body for each in functions if each.is_lambda}
        self._uniform = Uniform(words, functions)

    def of(self, function: Function) -> Lanes:
        self._uniform.start(function)
        try:
            return self._block(function.body).lanes
        except RecursionError:
            return Lanes.APART

    def _expression(self, start: int, end: int) -> tuple[_Effect, int]:
        """Reads up to `end`, or past a `;` outside brackets."""
        words, lanes, jumps = self._words, Lanes.NONE, set()
        is_guarded = is_unknown = False
        index = outside = start
        while index < end and not (index >= outside and words[index] == ";"):
            text, call = words[index], self._calls(index)
            lanes = _both(lanes, _guarded(call) if is_guarded else call)
            if text in ("?", "&&", "||", "and", "or"):
                is_alone = words[index - 2] in ("=", "(", "return") and words.is_name(index - 1)
                is_guarded |= not (is_alone and self._uniform.holds(index - 1, index))
            is_unknown |= text in _CONTROL
            if text in _JUMPS:
                jumps.add(text)
            outside = max(outside, words.next(index))
            index = words.next(self._lambdas[index]) if index in self._lambdas else index + 1
        self._uniform.declare(start, index)
        lanes = Lanes.APART if is_unknown and lanes else lanes
        return _Effect(lanes, frozenset(jumps), is_unknown and bool(jumps)), index + (index < end)

    def _header(self, bracket: int) -> tuple[Lanes, bool]:
        """Also whether it is the same in all lanes."""
        end = self._words.partner[bracket]
        lanes = self._expression(bracket, end + 1)[0].lanes
        self._uniform.declare(bracket + 1, end)
        return lanes, self._uniform.holds(bracket, end)

    def _block(self, brace: int) -> _Effect:
        index, end, effects = brace + 1, self._words.partner[brace], []
        with self._uniform.scope():
            while index < end:
                effect, index = self._statement(index, end)
                effects.append(effect)
        lanes = Lanes.NONE
        for effect in reversed(effects):
            lanes = _both(effect.lanes, _guarded(lanes) if effect.splits else lanes)
        jumps = frozenset(jump for effect in effects for jump in effect.jumps)
        return _Effect(
            Lanes.APART if lanes and "goto" in jumps else lanes,
            jumps,
            any(effect.splits for effect in effects),
            next((effect.bounded for effect in effects if effect.bounded), ""),
        )

    def _bounded(self, bracket: int) -> str:
        words, end = self._words, self._words.partner[bracket]
        sign = bracket + (4 if words[bracket + 1] == "threadIdx" else 2)
        is_simple = {"&", "&&", "|", "||", "^", "?", "==", "!=", ","}.isdisjoint(
            words.texts[sign:end]
        )
        is_bound = words[sign] in ("<", "<=") and is_simple and self._uniform.holds(sign, end)
        return words[bracket + 1] if is_bound else ""

    def _if(self, bracket: int, end: int) -> tuple[_Effect, int]:
        words = self._words
        test, is_same = self._header(bracket)
        first, index = self._statement(words.next(bracket), end)
        second, index = (
            self._statement(index + 1, end) if words[index] == "else" else (_Effect(), index)
        )
        jumps = first.jumps | second.jumps
        if is_same or words[bracket - 1] == "constexpr":
            lanes = _both(test, max(first.lanes, second.lanes))
            return _Effect(lanes, jumps, first.splits or second.splits), index
        lanes = _both(test, _both(_guarded(first.lanes), _guarded(second.lanes)))
        bounded = self._bounded(bracket) if first.lanes == Lanes.ALL else ""
        return _Effect(lanes, jumps, bool(jumps), bounded), index

    def _loop(self, keyword: int, end: int) -> tuple[_Effect, int]:
        """A lane that has left a loop does not come back, so its rounds alone are nested."""
        words = self._words
        if words[keyword] == "do":
            body, index = self._statement(keyword + 1, end)
            after, index = self._expression(index + 1, end)
            test, is_same = after.lanes, False
        else:
            test, is_same = self._header(keyword + 1)
            body, index = self._statement(words.next(keyword + 1), end)
        is_same &= not body.splits
        lanes = max(body.lanes, test)
        if lanes == Lanes.NESTED:
            is_nested = (
                is_same and body.bounded and self._uniform.is_fixed(body.bounded, keyword, index)
            )
            lanes = lanes if is_nested else Lanes.APART
        elif lanes and not is_same:
            lanes = Lanes.APART if words[keyword] == "switch" else _guarded(lanes)
        jumps = body.jumps - ({"break"} if words[keyword] == "switch" else {"break", "continue"})
        return _Effect(lanes, jumps, bool(jumps) and not is_same), index

    def _statement(self, index: int, end: int) -> tuple[_Effect, int]:
        words = self._words
        text = words[index]
        bracket = index + 1 + (words[index + 1] == "constexpr")
        if text == "{":
            return self._block(index), words.next(index)
        if text == "if" and words[bracket] == "(":
            with self._uniform.scope():
                return self._if(bracket, end)
        if text == "do" or (text in ("for", "while", "switch") and words[index + 1] == "("):
            with self._uniform.scope():
                return self._loop(index, end)
        return self._expression(index, end)
