"""Finds the functions that can take the watch as a first parameter, and the calls of them.

All functions of one name change together, so overloads resolve as before. A call that is misjudged
does not compile, and the name is then spared.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from .functions import Function, Scope, marks_of
from .words import Words

_LIBRARIES = {"std", "cuda", "wavemma_cooperative_groups", "wmma", "wavemma", "ptx"}
_NOT_A_TYPE = {"struct", "class", "union", "using", "new"}
_AFTER_A_FUNCTION = (",", ")", ";", "}", ">", ":", "<<")


@dataclass
class Helper:
    """The functions of one name. A place is that of the name, and that of its `(`."""

    functions: list[Function] = field(default_factory=list)
    heads: list[tuple[int, int]] = field(default_factory=list)
    calls: list[tuple[int, int]] = field(default_factory=list)


def _library_scopes(words: Words) -> set[str]:
    """With the program's aliases for them."""
    aliases = (
        i for i, text in enumerate(words.texts) if text == "=" and words[i - 2] == "namespace"
    )
    return _LIBRARIES | {
        words[i - 1] for i in aliases if _LIBRARIES.intersection(words.texts[i : i + 5])
    }


def _is_variable(words: Words, index: int) -> bool:
    """Whether a name that is not called here cannot be a function's."""
    last = words.before_name(index)
    if words[last] in _NOT_A_TYPE or words[index - 1] == "::":
        return False
    has_type = words.is_name(last - (words[last] in ("&", "&&"))) or words[last] in ("*", ">")
    return has_type or words[words.after_name(index)] not in _AFTER_A_FUNCTION


class _Reader:
    def __init__(self, words: Words, functions: list[Function], scopes: list[Scope]) -> None:
        self.words, self.scopes = words, scopes
        self.libraries = _library_scopes(words)
        # Parameters belong to their function, and a lambda's variables to the one around it.
        self.owners: list[Function | None] = [None] * len(scopes)
        end = 0
        for function in sorted(functions, key=lambda each: each.head):
            if function.head >= end:
                end = words.next(function.body)
                self.owners[function.head : end] = [function] * (end - function.head)

    def _is_called(self, index: int, kinds: set[bool]) -> bool:
        """`kinds` says whether the helpers are members."""
        words, caller = self.words, self.scopes[index].function
        last = index - 1 - (words[index - 1] == "template")
        if words[last] in (".", "->"):
            return True in kinds
        if words[last] == "::":
            return words[last - 1] not in self.libraries
        return False in kinds or caller is None or caller.is_member

    def read(self, helper: Helper, mentions: list[int]) -> bool:
        """Returns whether every mention is understood."""
        words = self.words
        kinds = {function.is_member for function in helper.functions}
        variables: set[Function | None] = set()
        for index in mentions:
            bracket, last = words.after_name(index), words.before_name(index)
            owner, in_body = self.owners[index], self.scopes[index].function is not None
            is_plain = words[index - 1] not in (".", "->", "::", "template")
            if words[last] in ("struct", "class", "union"):
                return False
            if words[bracket] != "(":
                if words[last] in (".", "->", "using") or words[bracket] == "<<":
                    continue
                if _is_variable(words, index):
                    variables.add(owner)
                elif not is_plain or not variables & {owner, None}:
                    return False  # Its address is taken.
            elif not in_body and (words.is_name(last) or words[last] in ("*", "&", ">", ")", "]")):
                if "global" not in marks_of(words, words.lead(index)):
                    helper.heads.append((index, bracket))
            elif words.is_name(last):
                variables.add(owner)
            elif not in_body and not is_plain and words[index - 1] != "::":
                return False  # It may ask whether a type has such a member.
            elif not (is_plain and in_body and owner in variables):
                if self._is_called(index, kinds):
                    helper.calls.append((index, bracket))
        return len(helper.heads) >= len(helper.functions)


def _is_linked(helper: Helper) -> bool:
    """Whether another source may call it, or define it, when device code is linked."""
    return len(helper.heads) > len(helper.functions) or not all(
        function.is_member or function.marks & {"inline", "static", "template"}
        for function in helper.functions
    )


def helpers(
    words: Words, functions: list[Function], scopes: list[Scope], links_device_code: bool
) -> Iterator[tuple[str, Helper]]:
    found: dict[str, Helper] = defaultdict(Helper)
    for function in functions:
        if function.name and "global" not in function.marks:
            found[function.name].functions.append(function)
    mentions = defaultdict(list)
    for index, text in enumerate(words.texts):
        if text in found:
            mentions[text].append(index)
    reader = _Reader(words, functions, scopes)
    for name, helper in found.items():
        if reader.read(helper, mentions[name]) and not (links_device_code and _is_linked(helper)):
            yield name, helper
