"""The pass that watches for lanes that meet at `_sync` calls in different branches, on AMD GPUs.

wavemma_cuda/meetings.hpp has the check. Only a function that could have such a meeting gets it.
"""

from __future__ import annotations

import re
from collections.abc import Set
from typing import NamedTuple

from ..tokens import NEXT_PASS, Source
from .plan import Plan
from .sites import HINT
from .words import Words, device_parts

#: What a source that may have meetings needs before it is preprocessed.
MEETINGS_FLAGS = ["-DWAVEMMA_MEETINGS"]

_DEVICE_PASS = "class meeting_record"
_PTX = re.compile(r"(?:shfl|vote|redux|warp)\.sync")


class Watched(NamedTuple):
    text: bytes
    helpers: set[str]  # The names of the functions whose parameters have changed.


def _plan(source: Source, links_device_code: bool, spared: Set[str]) -> Plan | None:
    if not any(HINT.search(source.text, *part) for part in device_parts(source)):
        return None
    words = Words(source)
    return Plan(source, words, links_device_code, spared) if words.is_balanced else None


def may_have_meetings(source: Source, links_device_code: bool) -> bool:
    """Its PTX has not been translated."""
    if any(_PTX.search(source.text, *part) for part in device_parts(source)):
        return True
    plan = _plan(source, links_device_code, set())
    return plan is not None and bool(plan.roots)


def watch_meetings(text: bytes, links_device_code: bool, spared: Set[str] = frozenset()) -> Watched:
    """`text` was preprocessed with MEETINGS_FLAGS. The helpers named in `spared` do not change."""
    passes, helpers = [], set()
    for each in NEXT_PASS.split(text.decode("latin-1")):
        source = Source(each)
        if _DEVICE_PASS in each and (plan := _plan(source, links_device_code, spared)):
            plan.apply()
            helpers |= plan.carried
        passes.append(source.edited())
    return Watched("".join(passes).encode("latin-1"), helpers)
