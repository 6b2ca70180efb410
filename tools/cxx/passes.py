"""Gives host code its own side of `#ifdef __CUDA_ARCH__`.

A GPU's compiler reads a source twice. The model's program is the device's reading, into which go
the host's bodies of the functions that differ. Each chooses its side when it is called.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from .declarations import Declaration, functions, others
from .launches import MODEL
from .sided_names import SidedNames, differing_names
from .tokens import Source

_WORD = re.compile(r"\w+")
_CONSTANT = re.compile(r"\b(?:constexpr|using)\b[^;={}()]*?(\w+) ?=([^;]*)")

#: Whether a host's body on these lines of a file fails to compile.
IsBroken = Callable[[str, range], bool]
_Pair = tuple[Declaration, Declaration]  # The device's and the host's.


def _by_place(found: Iterable[Declaration]) -> dict[tuple[str, int, int], Declaration]:
    """A macro may put several functions on one line."""
    counts: Counter[tuple[str, int]] = Counter()
    places = {}
    for function in found:
        line = function.line
        places[(*line, counts[line])] = function
        counts[line] += 1
    return places


def _pairs(on_device: Iterable[Declaration], on_host: Iterable[Declaration]) -> Iterator[_Pair]:
    """A function is on one line in both readings, or else each has its own under one head."""
    device, host = _by_place(on_device), _by_place(on_host)
    alone = [function for place, function in host.items() if place not in device]
    for place, own in device.items():
        if place in host:
            yield own, host[place]
        elif len(namesakes := [f for f in alone if f.head_text() == own.head_text()]) == 1:
            alone.remove(namesakes[0])
            yield own, namesakes[0]


def _on_lines(source: Source, start: int, text: str) -> str:
    file, line = source.line_of(start)
    return f'\n# {line} "{file}"\n{text}'


def _spliced(source: Source, start: int, end: int, bodies: list[tuple[Declaration, str]]) -> str:
    pieces = []
    for function, body in sorted(bodies, key=lambda each: each[0].start):
        pieces += [source.text[start : function.start], body, _on_lines(source, function.end, "")]
        start = function.end
    return "".join([*pieces, source.text[start:end]])


def _gaps(function: Declaration, inner: Iterable[Declaration]) -> list[tuple[int, int]]:
    """The parts of a body that are outside the `inner` bodies."""
    edges = sorted([function.start, function.end, *(e for f in inner for e in (f.start, f.end))])
    return list(zip(edges[::2], edges[1::2]))


def _differ(pair: _Pair, inner: Iterable[_Pair] = ()) -> bool:
    device, host = (
        [f.source.one_line(*gap) for gap in _gaps(f, (each[side] for each in inner))]
        for side, f in enumerate(pair)
    )
    return device != host or pair[0].values != pair[1].values


def _sided_names(
    device: Source, host: Source, on_device: list[Declaration], on_host: list[Declaration]
) -> SidedNames:
    pairs = list(_pairs(on_device, on_host))
    declared = list(others(host, on_host))
    names = differing_names(list(others(device, on_device)), declared)
    # Each side has an overload that the other lacks.
    paired = {id(function) for pair in pairs for function in pair}
    names |= {f.name for f in on_device if id(f) not in paired} & {
        f.name for f in on_host if id(f) not in paired and not f.is_device_only
    }
    calls = {pair[1].name for pair in pairs if "constexpr" in pair[1].words and _differ(pair)}
    sided = SidedNames(names, calls)
    sided.spread(declared, on_host)
    return sided


def _constants(function: Declaration) -> set[tuple[str, str]]:
    """The name and value of each that its body defines."""
    return set(_CONSTANT.findall(function.source.one_line(function.start, function.end)))


def _refusal(pair: _Pair, inner: list[_Pair], sided: SidedNames) -> str | None:
    """What the host's body needs, and the device's declarations have differently."""
    own, other = pair
    if own.values != other.values:
        return "its default arguments or initialisers"
    code = other.source.code
    body = ";".join(code[start:end] for start, end in _gaps(other, (f for _, f in inner)))
    name = sided.first_in(code[other.head[0].start : other.start], body)
    # A lambda in the host's body would take that body's constants into a kernel.
    constants = {each for each, _ in _constants(other) - _constants(own)}
    used = {
        word for _, f in inner if f.is_on_device for word in _WORD.findall(code, f.start, f.end)
    }
    name = name or min(constants & used, default=None)
    return name and f"'{name}'"


def _joined(pair: _Pair, sided: SidedNames, is_broken: IsBroken) -> str:
    """A body for both sides. A host function's lambdas may run in a kernel, so they choose too."""
    own, other = pair
    device, host = own.source, other.source
    on_device = _on_lines(device, own.start, device.text[own.start : own.end])
    if other.is_device_only:
        return on_device
    inner = list(_pairs(functions(device, own), functions(host, other)))
    if need := _refusal(pair, inner, sided):
        on_host = f'{MODEL}::refuse_host_side("{need}");'
    else:
        bodies = [(each[1], _joined(each, sided, is_broken)) for each in inner]
        on_host = _spliced(host, other.start, other.end, bodies)
        if not _differ(pair, inner):
            return _on_lines(host, other.start, on_host)
        file, line = other.line
        if is_broken(file, range(line, host.line_of(other.end)[1] + 1)):
            on_host = f'{MODEL}::refuse_host_side("a declaration");'
    on_host = _on_lines(host, other.start, on_host)
    return f"{{ if ({MODEL}::on_device()) {on_device} else {on_host} }}"


def join_passes(device_text: bytes, host_text: bytes, is_broken: IsBroken) -> bytes:
    """Both were preprocessed with marks for `__host__` and `__device__`.

    A host's body that the model cannot compile rightly stops the program if it is called.
    """
    device, host = Source(device_text.decode("latin-1")), Source(host_text.decode("latin-1"))
    on_device, on_host = list(functions(device)), list(functions(host))
    sided = _sided_names(device, host, on_device, on_host)
    bodies = [
        (pair[0], _joined(pair, sided, is_broken))
        for pair in _pairs(on_device, on_host)
        if not pair[1].is_device_only and (_differ(pair) or _refusal(pair, [], sided))
    ]
    joined = _spliced(device, 0, len(device.text), bodies)
    return joined.replace("__wavemma_host__", "").encode("latin-1")
