"""Finds the rows of the table that an opcode fits."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .table import FIELDS, ROWS, Row

TYPE = re.compile(r"[bsu](1|4|8|16|32|64)|b128|b?f16(x2)?|tf32|f32|f64|(e4m3|e5m2)(x2)?|pred")

_FIELD = re.compile(r"(?<!\{)\{(\w\w+)\}")
_LAYOUTS = re.compile(r"\.(row|col)\.(row|col)\b")  # The only modifiers whose order matters.


class Form(NamedTuple):
    """A row, with its fields filled in."""

    types: dict[str, str]  # By the letters T, U, V and W.
    operands: list[str]
    code: str
    options: set[str]


@cache
def _by_name() -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in ROWS:
        rows[row.name.partition(".")[0]].append(row)
    return dict(rows)


def has_rows(opcode: str) -> bool:
    return opcode.partition(".")[0] in _by_name()


def _form(row: Row, types: list[str], modifiers: list[str]) -> Form | None:
    required = row.name.split(".")[1:]
    if not re.fullmatch(row.types, ".".join(types)) or not {*required} <= {*modifiers}:
        return None
    rest = [modifier for modifier in modifiers if modifier not in required]
    operands = row.operands.replace("[]", "[{space}]")
    values = {}
    for field in set(_FIELD.findall(operands + row.code)):
        given = next((modifier for modifier in rest if modifier in FIELDS[field]), "")
        if given not in FIELDS[field]:
            return None
        values[field] = FIELDS[field][given]
        if given:
            rest.remove(given)
    if not all(re.fullmatch(row.options, modifier) for modifier in rest):
        return None
    operands, code = (_FIELD.sub(lambda field: values[field[1]], t) for t in (operands, row.code))
    options = {modifier for modifier in modifiers if re.fullmatch(row.options, modifier)}
    return Form(dict(zip("TUVW", types)), operands.split(), code, options)


def forms(opcode: str) -> Iterator[Form]:
    opcode = _LAYOUTS.sub(r".\1,\2", opcode).replace("shared::cta", "shared")
    name, *parts = opcode.split(".")
    types = [part for part in parts if TYPE.fullmatch(part)]
    modifiers = [part for part in parts if not TYPE.fullmatch(part)]
    if "" not in modifiers:
        yield from filter(None, (_form(row, types, modifiers) for row in _by_name().get(name, [])))
