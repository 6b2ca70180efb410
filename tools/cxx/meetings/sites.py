"""Recognises the `_sync` calls, and says how each is shown to the watch."""

from __future__ import annotations

import re
from typing import NamedTuple

from .words import REACH, Words

WATCH = "wavemma_watch"

_MASKED = re.compile(
    r"wavemma_(?:syncwarp|(?:shfl(?:_up|_down|_xor)?|ballot|any|all|(?:reduce|match)_[a-z]+)_sync)"
)
#: What PTX is translated to, and which argument is the mask.
_PTX = {"shuffle": 3, "ballot": 1, "is_uniform": 1, "reduced": 1, "sync_warp": 0}
_MEMBERS = {
    *("sync", "shfl", "shfl_up", "shfl_down", "shfl_xor"),
    *("ballot", "any", "all", "match_any", "match_all"),
}
_ALGORITHMS = {"sync", "reduce", "inclusive_scan", "exclusive_scan", "wait", "wait_prior"}
_CONDITIONS = ("if", "constexpr", "for", "while")
#: A program has no group within a warp unless it uses one of these.
GROUPS = {"tiled_partition", "coalesced_threads", "thread_block_tile", "coalesced_group"}
#: A source with none of these has no site.
HINT = re.compile("|".join([_MASKED.pattern, f"ptx::(?:{'|'.join(_PTX)})", *sorted(GROUPS)]))


class Insertion(NamedTuple):
    before: int  # The index of a token.
    text: str


def _mask(words: Words, bracket: int, argument: int) -> list[Insertion]:
    index = bracket + 1
    while argument and index < words.partner[bracket]:
        argument -= words[index] == ","
        index = words.next(index)
    if words.texts[index : index + 4] in (["wavemma_activemask", "(", ")", end] for end in ",)"):
        return []
    return [Insertion(index, f" {WATCH} <<= {'~0U' if words[index] == ')' else ''}")]


def _object_start(words: Words, dot: int) -> int | None:
    """Where the expression before a `.` or a `->` starts."""
    index = dot - 1
    for _ in range(REACH // 10):
        if words[index] == ">":
            index = (words.other_angle(index) or 0) - 1
        if words[index] in (")", "]", "}"):
            last = words.previous(index)
            is_condition = words[last] == ")" and words[words.previous(last)] in _CONDITIONS
            if is_condition or not (words.is_name(last) or words[last] in (")", "]", ">")):
                return last + 1 if words[index] == ")" else None
            index = last
        elif words.is_name(index):
            index = words.before_name(index)
            start, index = index + 1, index - (words[index] == "template")
            if words[index] not in (".", "->"):
                return start
            index -= 1
        else:
            break
    return None


def site_at(words: Words, index: int, has_groups: bool) -> list[Insertion]:
    """Nothing, unless the name here is called, and may be that of a `_sync` call."""
    name = words[index]
    is_masked = name.startswith("wavemma_") and _MASKED.fullmatch(name)
    is_ptx = name in _PTX and words.texts[index - 4 : index] == ["detail", "::", "ptx", "::"]
    if not (is_masked or is_ptx or (has_groups and (name in _MEMBERS or name in _ALGORITHMS))):
        return []
    if words[bracket := words.after_name(index)] != "(":
        return []
    if is_masked or is_ptx:
        return _mask(words, bracket, _PTX.get(name, 0))
    dot = index - 1 - (words[index - 1] == "template")
    if words[dot] in (".", "->"):
        start = _object_start(words, dot) if name in _MEMBERS else None
        return [] if start is None else [Insertion(start, f"({WATCH} >>= "), Insertion(dot, ")")]
    is_call = not words.is_name(words.before_name(index)) and words[index - 2] != "std"
    has_group = words.is_name(bracket + 1) or words[bracket + 1] in ("*", "::")
    if name in _ALGORITHMS and is_call and has_group:
        return [Insertion(bracket + 1, f" {WATCH} >>= ")]
    return []
