"""Tells which expressions are the same in all lanes. In doubt, it says that one is not."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager

from .functions import Function
from .words import Words

_TYPES = {
    *("int", "unsigned", "long", "short", "char", "float", "bool", "auto", "const", "constexpr"),
    *("size_t", "uint", "uint32_t", "int32_t", "uint64_t", "int64_t"),
}
_BUILT_IN = {"warpSize", "blockIdx", "blockDim", "gridDim", "true", "false"}
_PURE = {"min", "max", "static_cast", *_TYPES}
_READERS = ("wavemma_shfl", "shfl")
_OPERATORS = {"+", "-", "*", "/", "%", "&", "|", "^", "<<"}


def _has_reference(words: Words, function: Function) -> bool:
    return any(
        words[index] in ("&", "&&") and words[index - 2] != "const"
        for index in range(function.head, function.body)
    )


class Uniform:
    """It follows the statements of one function at a time."""

    def __init__(self, words: Words, functions: list[Function]) -> None:
        self._words = words
        self._constants = _BUILT_IN | {
            words[index - 1]
            for index, text in enumerate(words.texts)
            if text == "=" and "constexpr" in words.texts[max(index - 4, 0) : index]
        }
        writers = {function.name for function in functions if _has_reference(words, function)}
        self._readers = {function.name for function in functions} - writers | _PURE
        self._names: ChainMap[str, bool] = ChainMap()
        self._written: dict[str, int] = {}  # The last place where each may change.

    def _is_written(self, index: int, bracket: int) -> bool:
        """Or declared in a way that `declare` does not read. `bracket` encloses the name."""
        words = self._words
        before, after = words.texts[index - 2 : index], words.texts[index + 1 : index + 3]
        if words[index - 1] in (".", "->", "::"):
            return False
        if words[index - 1] in _TYPES:
            return after[0] != "="
        is_whole = words[index - 1] in ("(", ",", "[") and after[0] in (")", ",")
        callee = words[bracket - 1]
        only_reads = callee in self._readers or callee.startswith(_READERS)
        return (
            after[0] == "="
            or (after[0] in _OPERATORS and after[1] == "=")
            or words.is_name(index - 1)
            or any(pair in (["+", "+"], ["-", "-"], [">", ">="]) for pair in (before, after))
            or (words[index - 1] == "&" and not words.is_name(index - 2))
            or (words[index - 1] == "=" and words[index - 3] in ("&", "&&"))
            or (is_whole and not only_reads and callee not in ("if", "while"))
        )

    def start(self, function: Function) -> None:
        words = self._words
        self._written = {}
        opened = [function.body]
        counter = [""]  # A loop's header may change the variable that it declares.
        for index in range(function.body + 1, words.partner[function.body]):
            if words[index] in ("(", "[", "{"):
                opened.append(index)
                counter.append(self._counter(index) if words[index - 1] == "for" else "")
            elif words[index] in (")", "]", "}"):
                del opened[-1], counter[-1]
            elif words.is_name(index) and words[index] != counter[-1]:
                if self._is_written(index, opened[-1]):
                    self._written[words[index]] = index
        first = function.head + 1
        last = (words.other_angle(first) if words[first - 1] == "template" else None) or first
        is_kernel = "global" in function.marks
        self._names = ChainMap(dict.fromkeys(words.texts[first:last], True))
        for index in range(last, function.body):
            if words[index + 1] in (",", ")", "="):
                is_scalar = is_kernel and words[index - 1] in _TYPES
                self._names[words[index]] = is_scalar and words[index] not in self._written

    @contextmanager
    def scope(self) -> Iterator[None]:
        self._names = self._names.new_child()
        yield
        self._names = self._names.parents

    def holds(self, start: int, end: int) -> bool:
        words = self._words
        for index in (i for i in range(start, end) if words.is_name(i)):
            name = words[index]
            if name in _PURE or (words[index - 1] == "." and words[index - 2] in _BUILT_IN):
                continue
            is_constant = name in self._constants and name not in self._written
            if words[index + 1] in ("(", "{") or not self._names.get(name, is_constant):
                return False
        return True

    def _declared(self, index: int) -> int | None:
        """The name, if a statement starts like `const int n =`."""
        start = index
        while self._words[index] in _TYPES and index < start + 5:
            index += 1
        return index if index > start and self._words[index + 1] == "=" else None

    def _counter(self, bracket: int) -> str:
        index = self._declared(bracket + 1)
        return "" if index is None else self._words[index]

    def declare(self, start: int, end: int) -> None:
        """Takes note of a statement, or of a `for` loop's whole header."""
        if (index := self._declared(start)) is not None:
            name = self._words[index]
            is_constant = not {"const", "constexpr"}.isdisjoint(self._words.texts[start:index])
            self._names[name] = is_constant or name not in self._written
            self._names[name] &= self.holds(index, end)

    def is_fixed(self, name: str, start: int, end: int) -> bool:
        """Whether a variable keeps its value in a range of tokens."""
        words = self._words
        last = self._written.get(name)
        is_set_once = last is None or (last < start and words[last - 1] + words[last + 1] == ",=")
        return is_set_once and not any(
            words[i] == name and words[i - 1] in _TYPES for i in range(start, end)
        )
