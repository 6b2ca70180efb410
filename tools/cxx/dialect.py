"""Rewrites C++ that nvcc accepts, and that clang or g++ refuses or reads differently."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from . import LIBRARY
from .tokens import Source

VECTOR = re.compile(r"\b(?:u?(?:char|short|int|long|longlong)|float|double)[1-4]\b", re.ASCII)
_HEAD = ("struct", "class", "alignas", "__attribute__")
_TEMPLATE = re.compile(r"\btemplate\s*<", re.ASCII)
_MEMBER = re.compile(r"(?:\.|->)\s*([A-Za-z_]\w*)\s*(?=<)", re.ASCII)
_RESTRICT = re.compile(r"\b__restrict(?:__)?\b", re.ASCII)
_DEVICE = re.compile(r"__attribute__\(\(device\)\)")
_HOST = "__attribute__((host))"
_DROP = re.compile(r"\barrive_and_drop\s*\(")
_BARRIER = f"{LIBRARY}/runtime/cuda_on_hip/wavemma_cuda/barrier.hpp"
_DECLARES = re.compile(r"[;{]|(?<![=!<>])=(?!=)")
_JUMPS = ("return", "break", "continue", "goto")
_UNROLL = r"[ \t]*#[ \t]*pragma[ \t]+(?:no)?unroll\b.*\n"
_HINT = re.compile(rf"\n(?={_UNROLL})")
_TWO_HINTS = re.compile(rf"{_UNROLL}(?:\s|# \d.*\n)*{_UNROLL}")

#: The start and end of a range, and its new text.
_Edits = Iterator[tuple[int, int, str]]


def _defines_struct(source: Source, name: re.Match[str]) -> bool:
    before = takewhile(
        lambda t: not t.is_name or t.text.startswith(_HEAD), source.before(name.start())
    )
    following = next(source.after(name.end()), None)
    return (
        following is not None
        and following.text in ("{}", ":")
        and any(token.text in ("struct", "class") for token in islice(before, 3))
    )


def _vector_structs(source: Source) -> _Edits:
    """CUDA's vectors are structs, and ours are aliases, which `struct` may not precede."""
    vectors = list(source.own_matches(VECTOR))
    tagged = [vector for vector in vectors if source.previous(vector.start()).text == "struct"]
    own = {v[0] for v in vectors if _defines_struct(source, v)} if tagged else set()
    for vector in tagged:
        if vector[0] not in own:
            keyword = source.previous(vector.start())
            is_alone = any(token.text == ";" for token in islice(source.after(vector.end()), 1))
            declares = is_alone and source.previous(keyword.start).text != "="
            yield keyword.start, vector.end() if declares else keyword.end, ""


def _stray_hints(source: Source) -> _Edits:
    """nvcc ignores a `#pragma unroll` that no loop follows."""
    for hint in _HINT.finditer(source.text):
        if source.is_own(hint.end()):
            following = next(source.after(hint.end()), None)
            is_loop = following is not None and following.text in ("for", "while", "do", "[]")
            if not is_loop or _TWO_HINTS.match(source.text, hint.end()):
                yield hint.end(), hint.end(), "//"


def _stray_restricts(source: Source) -> _Edits:
    """nvcc allows `half __restrict__ row[]`. After an alias of a pointer, only a hint is lost."""
    for word in source.own_matches(_RESTRICT):
        before = (token.text for token in source.before(word.start()))
        qualified = next((text for text in before if text not in ("const", "volatile")), "")
        following = next(source.after(word.end()), None)
        declares = following is not None and (following.is_name or following.text in ("*", "()"))
        if declares and qualified not in ("*", "&", "()"):
            yield word.start(), word.end(), ""


def _parameters(source: Source, position: int) -> int | None:
    """Where the parameters start, if the declaration around `position` is of a function."""
    last, is_operator = "", False
    for token in source.after(position):
        is_operator |= token.text == "operator"
        if token.text == "()" and last not in ("__attribute__", "decltype", "alignas"):
            return token.start
        if token.text in (";", "{}") or (token.text == "=" and not is_operator):
            break
        last = token.text
    return None


def _device_constants(source: Source) -> _Edits:
    """With nvcc any constant may call a `__device__ constexpr` function, even the host's."""
    for device in source.own_matches(_DEVICE):
        head = list(takewhile(lambda t: t.is_name or t.text == "()", source.before(device.start())))
        if (end := _parameters(source, device.start())) is not None:
            specifiers = source.code[head[-1].start if head else device.start() : end]
            if re.search(r"\bconstexpr\b", specifiers) and _HOST not in specifiers:
                yield device.start(), device.start(), _HOST + " "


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


def _fall_through(source: Source, jump: int) -> _Edits:
    """Lets an `if` block that ends in this jump seem able to go on to what follows it."""
    brace = source.code.rfind("{", 0, list(source.before(jump))[-1].start)
    before, after = list(islice(source.before(brace), 3)), list(islice(source.after(brace), 2))
    if [token.text for token in before[:2]] != ["()", "if"]:
        return
    if after[-1].text == "else":
        # After a jump it means nothing, unless the `if` declares a name or is itself a body.
        is_body = before[-1].text not in ("if", ";", "{}")
        if is_body or _DECLARES.search(source.code, before[0].start, brace):
            return
        yield after[-1].start, after[-1].end, ""
    yield jump, jump, "if (::wavemma::detail::opaque_true()) "


def _early_exits(source: Source) -> _Edits:
    """A wave runs `if (done) { bar.arrive_and_drop(); return; }` only once all its lanes have left
    the loop, and the others wait for the drop. A block that might fall through runs in its place.
    """
    jumps: set[int] = set()
    for drop in source.own_matches(_DROP) if source.includes(_BARRIER) else ():
        tokens = list(source.after(drop.start()))
        firsts = (token for last, token in zip(tokens, tokens[1:]) if last.text in (";", "{}"))
        jumps |= {token.start for token in firsts if token.text in _JUMPS}
    for jump in jumps:
        yield from _fall_through(source, jump)


def _edits(source: Source) -> _Edits:
    yield from _vector_structs(source)
    yield from _stray_hints(source)
    yield from _stray_restricts(source)
    yield from _device_constants(source)
    yield from _member_templates(source)
    yield from _early_exits(source)


def has_dialect(source: Source, is_cuda: bool) -> bool:
    """A source with HIP's headers is clang's C++, but may have CUDA's barriers too."""
    return any(_edits(source) if is_cuda else _early_exits(source))


def rewrite_dialect(text: bytes) -> bytes:
    """`text` is a preprocessed CUDA source."""
    source = Source(text.decode("latin-1"))
    for edit in _edits(source):
        source.replace(*edit)
    return source.edited().encode("latin-1")
