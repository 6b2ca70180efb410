"""Finds inline PTX."""

from __future__ import annotations

import re

from .tokens import Source

_FRAGMENTS = re.compile(r'\b(?:__)?asm(?:__)?\b[\s\w]*\(\s*"[^:]*?\b(mma|ldmatrix|stmatrix)\.sync')


def has_ptx_fragments(source: Source) -> bool:
    return any(_FRAGMENTS.search(text) for _, text in source.own_parts())


has_ptx = has_ptx_fragments
