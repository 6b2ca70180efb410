"""Chooses what a warp and a fragment are in each source, from all that the source includes.

The headers could see only what came before them, so their choice would depend on the order.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from . import LIBRARY, UserError
from .arguments import Request
from .dialect import has_dialect
from .launchers import needs_own_copies
from .meetings import may_have_meetings
from .ptx import PTX_FLAGS, has_ptx, has_ptx_fragments
from .tokens import Source

_CUDA_HEADERS = f"{LIBRARY}/runtime/cuda_on_hip/"
_CUDA_RUNTIME = ["-include", "cuda_runtime.h"]
_INCLUDE = re.compile(r'^#include [<"](.+?)[>"]', re.MULTILINE)
_STUB = re.compile(rb'#include ".*\.cu"\s*', re.IGNORECASE)
_DEVICE_CODE = re.compile(r"__attribute__\(\((?:device|global)\b")
_WIDE_VECTOR = re.compile(r"\b(?:double|u?long(?:long)?)4\b")

#: Preprocesses the source with these further flags, as far as that succeeds, and reports nothing.
Preprocessor = Callable[[list[str]], bytes]


class Mode(NamedTuple):
    warp32: bool | None = False  # None leaves it to the headers.
    nvidia_layouts: bool = False
    cuda_runtime: bool = False  # Included first, as nvcc does.
    ptx: bool = False
    cuda: bool | None = None  # It has CUDA's headers, and none of HIP's. None if unread.
    dialect: bool = False  # See dialect.py.
    launchers: bool = False  # See launchers.py.
    meetings: bool = False  # See meetings/. Only for AMD GPUs.
    agreements: tuple[str, ...] = ()  # Macros for wavemma_compat/agreement.hpp.

    @property
    def flags(self) -> list[str]:
        return [
            *([] if self.warp32 is None else [f"-DWAVEMMA_WARP32={int(self.warp32)}"]),
            *(["-DWAVEMMA_NVIDIA_LAYOUTS"] if self.nvidia_layouts else []),
            *([] if self.cuda is None else [f"-DWAVEMMA_CUDA_VECTORS={int(self.cuda)}"]),
            *(f"-D{macro}" for macro in self.agreements),
            *(["-include", "wavemma_compat/agreement.hpp"] if self.agreements else []),
            *(_CUDA_RUNTIME if self.cuda_runtime else []),
            *(PTX_FLAGS if self.ptx else []),
        ]


def is_cu(path: str) -> bool:
    """CMake reaches a .cu file through a file of one line."""
    file = Path(path)
    return file.suffix.lower() == ".cu" or (
        file.is_file() and _STUB.fullmatch(file.read_bytes()) is not None
    )


def plain_mode(request: Request) -> Mode:
    """The mode of a source with nothing of CUDA in it."""
    return Mode(warp32=bool(request.warp32), cuda=False)


def mode_suffix(request: Request, mode: Mode) -> str:
    """For symbols whose code depends on the mode. It is empty for a plain HIP source."""
    traits = (
        (mode.warp32, "warps"),
        (mode.nvidia_layouts, "slots"),
        (request.elementwise, "promise"),
    )
    return "_".join(name for has, name in traits if has)


def copies_suffix(request: Request, mode: Mode) -> str:
    """For the program's own inline functions; see launchers.py."""
    return mode_suffix(request, mode) + ("_cuda" if mode.cuda else "")


def is_plain(source: Source) -> bool:
    return not source.includes(_CUDA_HEADERS) and not has_ptx(source, is_cuda=False)


def _own_texts(source: Source) -> Iterator[str]:
    """Some compilers do not take HIP's headers for the system's."""
    return (text for file, text in source.own_parts() if "/include/hip/" not in file)


def _includes_any(source: Source, *folders: str) -> bool:
    """Whether the program's own files name such a header. -dI has kept their directives."""
    return any(
        header.startswith(folders)
        for text in _own_texts(source)
        for header in _INCLUDE.findall(text)
    )


def _agreements(request: Request, mode: Mode, source: Source) -> Iterator[str]:
    """What other code must have in common with this source's, if the two are linked."""
    if any(map(_WIDE_VECTOR.search, _own_texts(source))):
        yield f"WAVEMMA_LINKED_VECTORS={2 if mode.cuda else 1}"
    if not request.has("-fgpu-rdc") or not any(map(_DEVICE_CODE.search, _own_texts(source))):
        return
    if not all(target.startswith("gfx1") for target in request.targets):
        # The promise also moves a warp's threads to other lanes.
        promises = request.elementwise and not mode.nvidia_layouts
        yield f"WAVEMMA_LINKED_WARPS={(3 if promises else 2) if mode.warp32 else 1}"
    if source.includes(f"{LIBRARY}/include/wavemma/fragment/"):
        yield f"WAVEMMA_LINKED_SLOTS={2 if mode.nvidia_layouts else 1}"


def _survey(request: Request, path: str, preprocess: Preprocessor) -> Mode:
    def read(*flags: str) -> Source:
        return Source(preprocess([*plain_mode(request).flags, *flags, "-dI"]).decode("latin-1"))

    cuda_runtime = is_cu(path)
    source = read(*(_CUDA_RUNTIME if cuda_runtime else []))
    if cuda_runtime and _includes_any(source, "hip/", "rocwmma/"):
        # CUDA's header would give some of HIP's names another meaning.
        cuda_runtime, source = False, read()
    mode = plain_mode(request) if is_plain(source) else _cuda_mode(request, source, cuda_runtime)
    agreements = tuple(_agreements(request, mode, source)) if request.targets else ()
    return mode._replace(launchers=needs_own_copies(source), agreements=agreements)


def _cuda_mode(request: Request, source: Source, cuda_runtime: bool) -> Mode:
    has_mma_h, has_fragments = source.includes(f"{LIBRARY}/compat/mma.h"), has_ptx_fragments(source)
    is_cuda = source.includes(_CUDA_HEADERS) and not _includes_any(source, "wavemma/", "rocwmma/")
    warp32 = (has_mma_h or has_fragments or is_cuda) if request.warp32 is None else request.warp32
    layouts = warp32 and (has_fragments or (has_mma_h and not request.elementwise))
    cuda = source.includes(_CUDA_HEADERS) and not _includes_any(source, "hip/", "rocwmma/")
    ptx = has_ptx(source, is_cuda=True)
    mode = Mode(warp32, layouts, cuda_runtime, ptx, cuda, has_dialect(source, cuda))
    meetings = not request.models and may_have_meetings(source, request.has("-fgpu-rdc"))
    return mode._replace(meetings=meetings)


def choose_mode(request: Request, path: str, preprocess: Preprocessor) -> Mode:
    # A pipe can be read only once.
    mode = _survey(request, path, preprocess) if Path(path).is_file() else Mode(request.warp32)
    check_mode(request, path, mode)
    return mode


def check_mode(request: Request, path: str, mode: Mode) -> None:
    wide = [gpu for gpu in request.targets + request.models if re.fullmatch("gfx1.*-w64", gpu)]
    if mode.warp32 and wide:
        cause = "--warp32 asks for" if request.warp32 else f"{path} is CUDA code, which has"
        cure = "drop --warp32" if request.warp32 else "give --no-warp32 if it suits any wave size"
        raise UserError(f"{cause} 32-lane warps, but {wide[0]} has 64: drop -w64, or {cure}")
