"""Finds the asm statements of preprocessed C++, and tells PTX from other assembly."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..tokens import Source, Token
from .syntax import without_comments

_GAP = r"(?:\s|(?<=\n)\#[^\n]*\n)*"  # Line markers may come anywhere.
_KEYWORD = re.compile(
    rf"asm(?:__)?(?:{_GAP}(?:(?:__)?(?:volatile|inline)(?:__)?)){{0,2}}{_GAP}\(", re.ASCII
)
_PREFIX = re.compile(r"(?<![\w$])(?:__)?asm", re.ASCII)
_LITERAL = re.compile(
    rf'{_GAP}(?:R"([^\s()\\]{{0,16}})\((.*?)\)\1"|"((?:[^"\\\n]|\\.)*)")', re.DOTALL | re.ASCII
)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.DOTALL)
_CONTROLS = dict(zip("abfnrtv\n", [*"\a\b\f\n\r\t\v", ""]))

# All of PTX's instructions, by what comes before the first dot.
_NAMES = """abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra
    brev brx call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div
    dp2a dp4a elect ex2 fence fma fns getctarank griddepcontrol isspacep istypep ld ldmatrix ldu lg2
    lop3 mad mad24 madc mapa match max mbarrier membar min mma mov movmatrix mul mul24 multimem
    nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red redux rem rsqrt sad selp set
    setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore stacksave stmatrix sub subc suld
    suq sured sust szext tanh tcgen05 tensormap testp tex tld4 txq vote wgmma wmma xor
    v(?:absdiff|add|avrg|mad|max|min|set|shl|shr|sub)[24]?"""
# Arm has add.w and vadd.f32, and RISC-V has fence.i.
_PTX = re.compile(
    rf"""[\s{{}}]* (?:[\w$]+:[\s{{]*)?
    (?: \.(?:reg|pragma|shared|local|global|const|param|extern)\s+["\.] | @!?[%\w$]+\s+[a-z]
      | (?:exit|trap|brkpt)\s*; | (?:{"|".join(_NAMES.split())})(?:%\d|\.(?![wni]\b))
      | [a-uw-z][\w.:]*\.[bsuf](?:16|32|64)\b )""",
    re.VERBOSE | re.ASCII,
)
_VECTOR_TYPE_LAST = re.compile(r"\s*v(?:add|sub|max|min|shl|shr)\.\w+\s")


class Operand(NamedTuple):
    constraint: str
    expression: str
    literal: Token  # The constraint, as it is written.


class Statement(NamedTuple):
    start: int
    end: int  # After the semicolon.
    template: str
    operands: list[Operand]
    clobbers_memory: bool


class Candidate(NamedTuple):
    """What looks like the start of a statement, before the tokens have been read."""

    start: int
    bracket: int
    template: str


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3] is not None:
        return str(_CONTROLS.get(escape[3], escape[3]))
    return chr(int(escape[1], 8) % 256 if escape[1] else int(escape[2], 16))


def _string_at(text: str, position: int) -> str | None:
    """The value of the adjacent literals that start here."""
    parts = []
    while literal := _LITERAL.match(text, position):
        parts.append(literal[2] if literal[3] is None else _ESCAPE.sub(_unescaped, literal[3]))
        position = literal.end()
    return "".join(parts) if parts else None


def is_ptx(template: str) -> bool:
    code = without_comments(template)
    return ";" in code and bool(_PTX.match(code)) and not _VECTOR_TYPE_LAST.match(code)


def is_blank(template: str) -> bool:
    return not without_comments(template).strip()


def candidates(source: Source) -> Iterator[Candidate]:
    """This reads no tokens, so it is quick, but what it finds may be inside a string."""
    for keyword in _KEYWORD.finditer(source.text):
        start = keyword.start() - 2 * source.text.endswith("__", 0, keyword.start())
        template = _string_at(source.text, keyword.end())
        if template is not None and _PREFIX.match(source.text, start):
            yield Candidate(start, keyword.end() - 1, template)


def _sections(source: Source, bracket: int) -> list[list[Token]]:
    """The tokens between the colons."""
    sections: list[list[Token]] = [[]]
    for token in source.after(bracket + 1):
        if token.text in (":", "::"):
            sections += [[] for _ in token.text]
        else:
            sections[-1].append(token)
    return sections


def _operands(source: Source, tokens: list[Token]) -> list[Operand] | None:
    # nvcc does not insist on the commas.
    if not re.fullmatch(r'(R?")+\((,?(R?")+\()*|', "".join(token.text[0] for token in tokens)):
        return None
    operands, first = [], 0
    for index, token in enumerate(tokens):
        if token.text == "()":
            literal = Token('"', tokens[first].start, tokens[index - 1].end)
            constraint = _string_at(source.text, literal.start) or ""
            operands.append(Operand(constraint, source.one_line(token.start, token.end), literal))
        if token.text in ("()", ","):
            first = index + 1
    return operands


def statement_at(source: Source, found: Candidate) -> Statement | None:
    """None if this is no well-formed statement. The compiler will then say what it is."""
    if not _PREFIX.match(source.code, found.start) or source.code[found.bracket] != "(":
        return None
    rest = source.after(found.bracket)
    group, semicolon = next(rest, None), next(rest, None)
    if not group or not semicolon or semicolon.text != ";":
        return None
    sections = _sections(source, found.bracket)
    template, outputs, inputs, clobbers, *extra = sections + [[] for _ in range(3)]
    written, read = _operands(source, outputs), _operands(source, inputs)
    if (
        written is None
        or read is None
        or any(extra)
        or any(t.text[0] not in 'R"' for t in template)
    ):
        return None
    memory = any(_string_at(source.text, token.start) == "memory" for token in clobbers)
    return Statement(found.start, semicolon.end, found.template, written + read, memory)
