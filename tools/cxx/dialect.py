"""Rewrites C++ that nvcc accepts, and that clang or g++ refuses or reads differently."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from .tokens import Source, Token

_VECTOR = re.compile(r"\b(?:u?(?:char|short|int|long|longlong)|float|double)([234])\b", re.ASCII)
_ZERO = re.compile(r"[{ ]*0(?:\.0*)?[fFuUlL]*[,} ]*")
_TEMPLATE = re.compile(r"\btemplate\s*<", re.ASCII)
_MEMBER = re.compile(r"(?:\.|->)\s*([A-Za-z_]\w*)\s*(?=<)", re.ASCII)
_UNROLL = r"[ \t]*#[ \t]*pragma[ \t]+(?:no)?unroll\b.*\n"
_HINT = re.compile(rf"\n(?={_UNROLL})")
_TWO_HINTS = re.compile(rf"{_UNROLL}(?:\s|# \d.*\n)*{_UNROLL}")

#: The start and end of a range, and its new text.
_Edits = Iterator[tuple[int, int, str]]


def _lists(source: Source, position: int) -> Iterator[tuple[Token, bool]]:
    """The braces that initialise the type which ends here, and whether each is an array's."""
    shape = ""  # Of the declarator so far, with n for a name.
    for token in source.after(position):
        if token.text == "{}" and re.fullmatch(r"(n(\[\])*=?)?", shape):
            yield token, "[]" in shape
        elif token.text == "{}" and "=" not in shape:
            return  # A function's body.
        if token.text == "," and shape.startswith(("n", "*", "&")):
            shape = ""
        elif token.text in (",", ";") or (shape == "n" and token.is_name):
            return  # Two names in a row are another parameter.
        elif token.text != "const":
            shape += "n" if token.is_name else token.text


def _short_lists(source: Source) -> _Edits:
    """CUDA's vectors are aggregates, so `float4 v{1}` is 1, 0, 0, 0. HIP's take few such lists."""
    for vector in source.own_matches(_VECTOR):
        if source.previous(vector.start()).text in ("struct", "class", "union"):
            continue
        for braces, is_array in _lists(source, vector.end()):
            first, last = braces.start + 1, braces.end - 1
            items = [token.text for token in source.after(first)]
            if is_array:
                if _ZERO.fullmatch(source.one_line(first, last)):
                    yield first, last, ""
            elif items and items[0] != "." and not {";", "{}"} & set(items):
                end = source.previous(last).start if items[-1] == "," else last
                if items[:-1].count(",") + 1 < int(vector[1]):
                    yield first, first, f"::wavemma::detail::zero_padded<{vector[0]}>("
                    yield end, end, ")"


def _stray_hints(source: Source) -> _Edits:
    """nvcc ignores a `#pragma unroll` that no loop follows."""
    for hint in _HINT.finditer(source.text):
        if source.is_own(hint.end()):
            following = next(source.after(hint.end()), None)
            is_loop = following is not None and following.text in ("for", "while", "do", "[]")
            if not is_loop or _TWO_HINTS.match(source.text, hint.end()):
                yield hint.end(), hint.end(), "//"


def _function_templates(source: Source) -> set[str]:
    names = set()
    for head in source.own_matches(_TEMPLATE):
        texts = (token.text for token in source.after(head.end()))
        words = list(takewhile(lambda text: text not in (";", "{}"), texts))
        names |= {name for name, following in zip(words, words[1:]) if following == "()"}
    return names


def _is_template_call(source: Source, position: int) -> bool:
    """Whether the `<` here opens template arguments, and a call follows them."""
    depth = 0
    tokens = source.after(position)
    for token in tokens:
        depth += {"<": 1, ">": -1}.get(token.text, 0)
        if depth == 0:
            return token.text == ">" and any(t.text == "()" for t in islice(tokens, 1))
        if token.text in (";", "&", "|", "?", "{}"):
            break
    return False


def _member_templates(source: Source) -> _Edits:
    """nvcc needs no `template` in `tile.template load<4>(row)`, even if the type is dependent."""
    calls = [m for m in source.own_matches(_MEMBER) if _is_template_call(source, m.end())]
    names = _function_templates(source) if calls else set()
    for call in calls:
        if call[1] in names:
            yield call.start(1), call.start(1), "template "


def _edits(source: Source) -> _Edits:
    yield from _short_lists(source)
    yield from _stray_hints(source)
    yield from _member_templates(source)


def has_dialect(source: Source) -> bool:
    return any(_edits(source))


def rewrite_dialect(text: bytes) -> bytes:
    """`text` is a preprocessed CUDA source."""
    source = Source(text.decode("latin-1"))
    for edit in _edits(source):
        source.replace(*edit)
    return source.edited().encode("latin-1")
