"""Reads and extends the tables of a 64-bit, little-endian object file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from struct import Struct
from typing import NamedTuple

SYMTAB, RELA, GROUP, _SYMTAB_SHNDX = 2, 4, 17, 18
WRITABLE = 1
LOCAL, WEAK = 0, 2
FUNCTION = 2

WORD = Struct("<I")
RELOCATION = Struct("<QIIq")  # Place, kind, symbol, addend.
_SECTION = Struct("<IIQQQQIIQQ")
_SYMBOL = Struct("<IBBHQQ")
_HEADER = Struct("<40xQ12xHH")  # The sections' table, their count, and the one with their names.
_RESERVED, _ELSEWHERE = 0xFF00, 0xFFFF


class Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Symbol(NamedTuple):
    name: bytes
    binding: int
    kind: int
    section: int  # 0 if it is in none.


def is_object(data: bytes) -> bool:
    return data[:6] == b"\x7fELF\x02\x01" and data[16:18] == b"\x01\x00"


class ObjectFile:
    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        self._table, count, names = _HEADER.unpack_from(data)
        # Numbers that do not fit in 16 bits are kept in the first section.
        first = Section(*_SECTION.unpack_from(data, self._table))
        table = data[self._table : self._table + (count or first.size) * _SECTION.size]
        self.sections = [Section(*fields) for fields in _SECTION.iter_unpack(table)]
        self._names = first.link if names == _ELSEWHERE else names
        self._symbols = next(self.of_kind(SYMTAB))
        self._wide_indices = next(self.of_kind(_SYMTAB_SHNDX), None)

    def of_kind(self, kind: int) -> Iterator[int]:
        return (index for index, section in enumerate(self.sections) if section.kind == kind)

    def contents(self, index: int) -> bytearray:
        section = self.sections[index]
        return self.data[section.offset : section.offset + section.size]

    def _string(self, table: int, offset: int) -> bytes:
        start = self.sections[table].offset + offset
        return bytes(self.data[start : self.data.index(0, start)])

    def name_of(self, index: int) -> bytes:
        return self._string(self._names, self.sections[index].name)

    def symbols(self) -> Iterator[Symbol]:
        wide = self.contents(self._wide_indices) if self._wide_indices else b""
        entries = _SYMBOL.iter_unpack(self.contents(self._symbols))
        for index, (name, info, _, short, _, _) in enumerate(entries):
            section = short if short < _RESERVED else 0
            if short == _ELSEWHERE:
                (section,) = WORD.unpack_from(wide, index * WORD.size)
            text = self._string(self.sections[self._symbols].link, name)
            yield Symbol(text, info >> 4, info & 15, section)

    def change(self, index: int, **fields: int) -> None:
        section = self.sections[index] = self.sections[index]._replace(**fields)
        _SECTION.pack_into(self.data, self._table + index * _SECTION.size, *section)

    def _replace(self, index: int, contents: bytearray) -> None:
        self.data += bytes(-len(self.data) % 8)
        self.change(index, offset=len(self.data), size=len(contents))
        self.data += contents

    def add_aliases(self, aliases: Iterable[tuple[bytes, int]]) -> None:
        """Appends a symbol of each name, as a copy of the global symbol with that index."""
        strings_index = self.sections[self._symbols].link
        symbols, strings = self.contents(self._symbols), self.contents(strings_index)
        wide = self.contents(self._wide_indices) if self._wide_indices else bytearray()
        for name, index in aliases:
            _, *rest = _SYMBOL.unpack_from(symbols, index * _SYMBOL.size)
            symbols += _SYMBOL.pack(len(strings), *rest)
            strings += name + b"\0"
            wide += wide[index * WORD.size : (index + 1) * WORD.size]
        self._replace(self._symbols, symbols)
        self._replace(strings_index, strings)
        if self._wide_indices:
            self._replace(self._wide_indices, wide)
