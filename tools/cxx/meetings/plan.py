"""Chooses the functions that keep a record, and those that the watch is carried into."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Set

from ..tokens import Source
from .flow import Flow, Lanes
from .functions import Function, scopes
from .helpers import helpers
from .sites import GROUPS, WATCH, Insertion, site_at
from .words import Words

_WARP = "::wavemma::detail::warp::"
_MOST_READINGS = 8


def _is_device_only(function: Function) -> bool:
    """Elsewhere a lambda may be a kernel's argument, and must be the same for the host."""
    while function.parent and "device" not in function.marks:
        function = function.parent
    return bool(function.marks & {"device", "global"}) and "host" not in function.marks


class Plan:
    def __init__(
        self, source: Source, words: Words, links_device_code: bool, spared: Set[str]
    ) -> None:
        self._source, self._words = source, words
        functions, self._scopes = scopes(words)
        found = helpers(words, functions, self._scopes, links_device_code)
        self._helpers = {name: helper for name, helper in found if name not in spared}
        self._lambdas = {function.head: function for function in functions if function.is_lambda}
        self._returned = {
            (scope.function, words[index + 1])
            for index, scope in enumerate(self._scopes)
            if words[index] == "return" and words[index + 2] == ";"
        }

        has_groups = not GROUPS.isdisjoint(words.texts)
        self._sites = {
            index: site
            for index, scope in enumerate(self._scopes)
            if scope.function and (site := site_at(words, index, has_groups))
        }
        #: The name of the helper that a token calls, or the lambda that it starts.
        self._targets: dict[int, str | Function] = {
            **{index: name for name, each in self._helpers.items() for index, _ in each.calls},
            **{index: each for index, each in self._lambdas.items() if self._can_capture(each)},
        }
        self._lanes: dict[str | Function, Lanes] = defaultdict(lambda: Lanes.NONE)
        self._spread(functions)
        self.roots = [
            function
            for function in functions
            if self._lanes[function] == Lanes.APART and self._key(function) is None
        ]
        self._watched = self._reached()
        #: The names of the helpers that change.
        self.carried = {key for key in self._watched if isinstance(key, str)}

    def _can_capture(self, function: Function) -> bool:
        words, parent, head = self._words, function.parent, function.head
        if parent is None or not _is_device_only(parent):
            return False
        # It must not outlive the record, which a helper does not own.
        is_returned = words[head - 1] == "return" and words[words.next(function.body)] == ";"
        is_returned |= words[head - 1] == "=" and (parent, words[head - 2]) in self._returned
        is_constant = any(words[index] in ("constexpr", "static") for index in words.lead(head)[:1])
        return not is_constant and (not is_returned or parent.name in self._helpers)

    def _key(self, function: Function) -> str | Function | None:
        """What its callers know it by, if they can give it the watch."""
        if function.is_lambda:
            return self._targets.get(function.head)
        is_helper = function.name in self._helpers and "global" not in function.marks
        return function.name if is_helper else None

    def _call(self, index: int) -> Lanes:
        lanes = self._lanes[self._targets[index]] if index in self._targets else Lanes.NONE
        if lanes and index in self._lambdas:
            return Lanes.APART  # It may be called anywhere.
        return max(lanes, Lanes.ALL) if index in self._sites else lanes

    def _spread(self, functions: list[Function]) -> None:
        """From the functions with sites to their callers, until nothing changes."""
        callers = defaultdict(list)
        for index, target in self._targets.items():
            callers[target].append(self._scopes[index].function)
        flow = Flow(self._words, functions, self._call)
        readings: Counter[Function] = Counter()
        pending = [self._scopes[index].function for index in self._sites]
        while pending:
            current, pending = dict.fromkeys(filter(None, pending)), []
            for function in (each for each in current if self._lanes[each] != Lanes.APART):
                readings[function] += 1
                lanes = flow.of(function) if readings[function] < _MOST_READINGS else Lanes.APART
                key = self._key(function)
                if key is not None and lanes > self._lanes[key]:
                    self._lanes[key] = lanes
                    pending += callers[key]
                self._lanes[function] = lanes

    def _reached(self) -> set[str | Function]:
        targets = defaultdict(list)
        for index, target in self._targets.items():
            if self._lanes[target]:
                targets[self._scopes[index].function].append(target)
        reached: set[str | Function] = set()
        pending: list[str | Function] = [*self.roots]
        while pending:
            if (key := pending.pop()) not in reached:
                reached.add(key)
                pending += self._helpers[key].functions if isinstance(key, str) else targets[key]
        return reached

    def _first_in(self, bracket: int, text: str) -> Insertion:
        is_empty = self._words.partner[bracket] == bracket + 1
        return Insertion(bracket + 1, text if is_empty else f"{text}, ")

    def _helper_edits(self, name: str) -> Iterator[Insertion]:
        words, parameter = self._words, f"[[maybe_unused]] {_WARP}watch {WATCH}"
        for _, bracket in self._helpers[name].heads:
            if words.texts[bracket + 1 : bracket + 3] == ["void", ")"]:
                void = words.tokens[bracket + 1]
                self._source.replace(void.start(), void.end(), parameter)
            else:
                yield self._first_in(bracket, parameter)
        for index, bracket in self._helpers[name].calls:
            has_watch = self._scopes[index].function in self._watched
            yield self._first_in(bracket, WATCH if has_watch else f"{_WARP}watch{{}}")

    def _edits(self) -> Iterator[Insertion]:
        words = self._words
        for root in self.roots:
            line = max(self._source.line_of(words.tokens[root.body].start())[1], 1)
            record = f"{_WARP}meeting_record wavemma_record({line});"
            yield Insertion(
                root.body + 1, f"{record} const {_WARP}watch {WATCH}{{&wavemma_record}};"
            )
        for name in sorted(self.carried):
            yield from self._helper_edits(name)
        for head, function in self._lambdas.items():
            if head in self._targets and function in self._watched and words[head + 1] != "=":
                end = words.partner[head]
                yield Insertion(end, WATCH if end == head + 1 else f", {WATCH}")
        for index, site in self._sites.items():
            if self._scopes[index].function in self._watched:
                yield from site

    def apply(self) -> None:
        """Each text goes right after the token before its place, and so before any `#pragma`."""
        for before, text in self._edits():
            self._source.insert(self._words.tokens[before - 1].end(), text)
