"""The checks and settings that the attention operators share."""

from __future__ import annotations

import math

from torch import Tensor

from ._build import Kernel, kernel
from ._launch import TYPES
from ._operator import Given

LARGEST_HEAD = 256
LONGEST_WINDOW = 1 << 29
SETTINGS = "bool is_causal, float? scale, SymInt? window, float? softcap"


def check_settings(
    given: Given, scale: float | None, window: int | None, softcap: float | None
) -> None:
    given.require(scale is None or math.isfinite(scale), "a finite scale")
    given.require(window is None or window > 0, "a window of None, or an integer of at least 1")
    given.require(softcap is None or 0 < softcap < math.inf, "a softcap of None, or above 0")


def check_heads(given: Given, heads: int, key_heads: int, size: int) -> None:
    given.require(
        0 < size <= LARGEST_HEAD and size % 8 == 0,
        "a head size that is a multiple of 8, up to 256",
    )
    given.require(
        heads == key_heads or (key_heads > 0 and heads % key_heads == 0),
        "a number of query heads that is a multiple of the number of key heads",
    )


def numbers_of(
    is_causal: bool,
    scale: float | None,
    window: int | None,
    softcap: float | None,
    lower_right: bool = False,
) -> tuple[float, ...]:
    scale = math.nan if scale is None else scale
    return scale, softcap or 0, min(window or 0, LONGEST_WINDOW), is_causal, lower_right


def kernel_for(source: str, q: Tensor, **macros: object) -> Kernel:
    tile = next(width for width in (64, 128, 256) if q.size(-1) <= width)
    return kernel(source, TYPE=TYPES[q.dtype], HEAD_SIZE=tile, **macros)


def like(tensor: Tensor) -> Tensor:
    """Keeps heads within tokens, so that a model's next transpose and reshape copy nothing."""
    batch, heads, rows, size = tensor.shape
    if tensor.stride(1) < tensor.stride(2):
        strides = (rows * heads * size, size, heads * size, 1)
        return tensor.new_empty_strided(tensor.shape, strides)
    return tensor.new_empty((batch, heads, rows, size))
