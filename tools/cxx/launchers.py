"""Gives each mode its own copy of the inline functions that launch a header's static kernel.

The linker keeps one copy of an inline function or a template, and so every source would get the
kernel of one mode. So in an object, each such function that can reach a static one gets a second
name, with the mode as a suffix, and the object uses that. The first name stays, since another
source may rely on an explicit instantiation.

The same goes for a function with a vector in its name, which means one thing with CUDA's vectors
and another with HIP's.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path

from . import LIBRARY, elf
from .arguments import SOURCE_SUFFIXES
from .dialect import VECTOR
from .tokens import Source

_INTERNAL = re.compile(rb"\bstatic\b[^;{}]*\b__global__|__global__[^;{}]*\bstatic\b|namespace\s*\{")
# The compiler's headers, and the files of one line through which CMake reaches a source.
_NOT_THE_PROGRAMS = re.compile(r"/include/(hip|c\+\+)/|/lib/clang/|/wavemma-sources/")


def needs_own_copies(source: Source) -> bool:
    """It may say so wrongly, which costs only time."""
    paths = {
        Path(os.fsdecode(name.encode("latin-1")))
        for name in source.files()
        if not name.startswith(f"{LIBRARY}/") and not _NOT_THE_PROGRAMS.search(name)
    }
    sources = {path for path in paths if path.suffix.lower() in SOURCE_SUFFIXES}
    # A source that another includes serves as a header.
    headers = paths - sources if len(sources) == 1 else paths
    if headers and any(source.own_matches(VECTOR)):
        return True
    texts = (path.read_bytes() for path in headers if path.is_file())
    return any(b"__global__" in text and _INTERNAL.search(text) for text in texts)


class _Graph:
    """A node is a group of sections that the linker keeps or drops, or a section in no group."""

    def __init__(self, file: elf.ObjectFile) -> None:
        self.file = file
        self.symbols = list(file.symbols())
        self.members = {
            group: [index for (index,) in elf.WORD.iter_unpack(file.contents(group))][1:]
            for group in file.of_kind(elf.GROUP)
        }
        self._group_of = {index: group for group, own in self.members.items() for index in own}
        self.exports: dict[int, list[int]] = defaultdict(list)
        for index, symbol in enumerate(self.symbols):
            if symbol.binding != elf.LOCAL and symbol.section in self._group_of:
                self.exports[self._group_of[symbol.section]].append(index)

    def _node(self, section: int) -> int:
        return self._group_of.get(section, section)

    def _may_be_copied(self, group: int) -> bool:
        """A variable must stay one. So must a kernel's stub, by which HIP knows the kernel."""
        symbols = [self.symbols[index] for index in self.exports[group]]
        return all(
            symbol.binding == elf.WEAK and b"__device_stub__" not in symbol.name
            for symbol in symbols
        ) and all(
            self.file.name_of(index).startswith(b".data.rel.ro")
            for index in self.members[group]
            if self.file.sections[index].flags & elf.WRITABLE
        )

    def groups_that_depend_on_mode(self) -> list[int]:
        copyable = set(filter(self._may_be_copied, list(self.exports)))
        users = defaultdict(set)
        for index in self.file.of_kind(elf.RELA):
            user = self._node(self.file.sections[index].info)
            if user in copyable or user not in self.members:
                for _, _, used, _ in elf.RELOCATION.iter_unpack(self.file.contents(index)):
                    symbol = self.symbols[used]
                    node = self._node(symbol.section)
                    if symbol.binding == elf.LOCAL or node in copyable:
                        users[node].add(user)
        reached = {
            symbol.section
            for symbol in self.symbols
            if (symbol.binding, symbol.kind) == (elf.LOCAL, elf.FUNCTION)
            and symbol.section not in self._group_of
        }
        reached |= {
            group
            for group in copyable
            for symbol in (self.symbols[index] for index in self.exports[group])
            if symbol.kind == elf.FUNCTION and b"15HIP_vector_type" in symbol.name
        }
        pending = list(reached)
        while pending:
            found = users[pending.pop()] - reached
            reached |= found
            pending += found
        return sorted(reached & copyable)


def separate_launchers(path: Path, mode: str) -> None:
    """Leaves any file alone that is not an object for the host."""
    if not path.is_file() or not elf.is_object(data := path.read_bytes()):
        return
    file = elf.ObjectFile(data)
    graph = _Graph(file)
    aliases: list[tuple[bytes, int]] = []
    new_index = {}
    for group in graph.groups_that_depend_on_mode():
        # A constructor's group has a name that none of its functions has.
        signature = file.sections[group].info
        for index in dict.fromkeys([signature, *graph.exports[group]]):
            new_index[index] = len(graph.symbols) + len(aliases)
            original = index if index in graph.exports[group] else graph.exports[group][0]
            aliases.append((graph.symbols[index].name + f".own_{mode}".encode(), original))
        file.change(group, info=new_index[signature])
    for section in (file.sections[index] for index in file.of_kind(elf.RELA)):
        for offset in range(section.offset, section.offset + section.size, elf.RELOCATION.size):
            place, kind, used, addend = elf.RELOCATION.unpack_from(file.data, offset)
            if used in new_index:
                elf.RELOCATION.pack_into(file.data, offset, place, kind, new_index[used], addend)
    if aliases:
        file.add_aliases(aliases)
        path.unlink()  # A compiler's cache may hold another link to it.
        path.write_bytes(file.data)
