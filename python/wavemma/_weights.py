"""4-bit and 2:4 sparse weights, in version 1 of the stored format of docs/weights.md.

They are packed by PyTorch's operations, so on any device and with nothing to compile.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ._arguments import checked
from ._build import kernel
from ._launch import TYPES, Operand, Plan, contiguous, operand, planned
from ._matmul import rows_of
from ._operator import HALVES, Given, Operator
from ._variants import aligned_rows

_VERSION = 1
#: The kernels take a multiple of this many input features. Others are padded with zeros.
_STEP = 32
_CHANNEL_STEP = 4


def _padded(tensor: Tensor, unit: int) -> Tensor:
    missing = -tensor.size(-1) % unit
    return functional.pad(tensor, (0, missing)) if missing else tensor


def _words(*parts: Tensor) -> Tensor:
    """Each part is [n, ...]. An output channel's bytes become a column of words."""
    rows = torch.cat([part.flatten(1).contiguous().view(torch.int32) for part in parts], 1)
    return _padded(rows.t(), _CHANNEL_STEP).contiguous()


class _PackedWeight(torch.nn.Module):
    """A module, so that a model's `to`, `state_dict` and `load_state_dict` reach it."""

    words: Tensor

    def __init__(self, words: Tensor, shape: torch.Size, group: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.register_buffer("words", words)
        self.out_features, self.in_features = shape
        self.group_size = group
        #: Of the scales, or of the sparse values. Casting the module does not change it.
        self.dtype = dtype
        self.version = _VERSION

    @property
    def device(self) -> torch.device:
        return self.words.device

    def get_extra_state(self) -> Tensor:
        sizes = (self.out_features, self.in_features, self.group_size)
        return torch.tensor([self.version, *sizes, HALVES.index(self.dtype)], device="cpu")

    def set_extra_state(self, state: Any) -> None:
        self.version, self.out_features, self.in_features, self.group_size, kind = state.tolist()
        self.dtype = HALVES[kind]

    def extra_repr(self) -> str:
        return f"{self.out_features} x {self.in_features}, {self.dtype}, on {self.device}"


class Int4Weight(_PackedWeight):
    """What `pack_int4` makes."""


class SparseWeight(_PackedWeight):
    """What `compress_2_4` makes."""


# Saved files then name them by their public path, which will not move.
Int4Weight.__module__ = SparseWeight.__module__ = "wavemma"
torch.serialization.add_safe_globals([Int4Weight, SparseWeight])


@checked
@torch.no_grad()
def pack_int4(q: Tensor, scales: Tensor, zeros: Tensor | None = None) -> Int4Weight:
    """Packs the weight (q - zero) x scale for `int4_linear`.

    `q` is uint8 [n, k], from 0 to 15. `scales` and the uint8 `zeros` are [n, groups]. Without
    `zeros`, every group's zero point is 8. float32 scales are rounded to float16, or to bfloat16 if
    any is below float16's normal range.
    """
    given = Given("pack_int4", q=q, scales=scales, zeros=zeros)
    given.require_type([torch.uint8], "q", "zeros")
    given.require_type([*HALVES, torch.float32], "scales")
    zeros = torch.full_like(scales, 8, dtype=torch.uint8) if zeros is None else zeros
    given.require(
        q.dim() == scales.dim() == 2
        and zeros.shape == scales.shape
        and q.size(0) == scales.size(0)
        and min(q.size(1), scales.size(1)) > 0,
        "q of [n, k], and scales and zeros of [n, groups]",
    )
    (n, k), groups = q.shape, scales.size(1)
    given.require(
        groups == 1 or k % (groups * _STEP) == 0, "one group, or groups of a multiple of 32"
    )
    given.require(not ((q > 15).any() or (zeros > 15).any()), "q and zeros from 0 to 15")

    half = torch.finfo(torch.float16)
    if scales.dtype == torch.float32:
        tiny = (scales.abs() < half.tiny) & (scales != 0)
        scales = scales.to(torch.bfloat16 if tiny.any() else torch.float16)
    # The weight serves both types of x, and may be rounded to either.
    ends = torch.stack(q.unflatten(1, (groups, k // groups)).aminmax(dim=-1))
    largest = (ends.float() - zeros).abs().clamp(min=1) * scales.abs()
    given.require(bool((largest <= half.max).all()), "scales and weights from -65504 to 65504")

    # Only a single group can need padding, whose weights are then 0.
    codes = torch.cat([q, zeros[:, -1:].expand(n, -k % _STEP)], 1)
    group = codes.size(1) // groups

    # A word's low half has its even codes, and its high half the odd ones.
    codes = codes.reshape(n, codes.size(1) // 8, 2, 2, 2)
    main = (codes[..., 0, :] | codes[..., 1, :] << 4).mT
    side = torch.stack([scales.view(torch.int16), zeros.to(torch.int16)], -1)
    return Int4Weight(_words(main, side), q.shape, group, scales.dtype)


@checked
@torch.no_grad()
def compress_2_4(weight: Tensor) -> SparseWeight:
    """Compresses a weight of [n, k] for `sparse_linear`. Of each four along k, two must be zero."""
    given = Given("compress_2_4", weight=weight)
    given.require_type(HALVES, "weight")
    given.require(weight.dim() == 2 and weight.size(1) > 0, "a weight of [n, k], with k above 0")
    fours = _padded(weight, _STEP).unflatten(1, (-1, 4))
    kept = (fours != 0).to(torch.uint8)
    crowded = kept.sum(-1, dtype=torch.uint8) > 2
    if crowded.any():
        row, four = divmod(int(crowded.view(torch.uint8).argmax()), crowded.size(1))
        given.refuse(
            "a weight with at most two non-zeros in each four along k (unlike row "
            f"{row}, from column {4 * four})"
        )

    # The places rise, as sparse instructions need, and zeros fill up.
    first = (1 - kept[..., 0]) * (2 - kept[..., 1])
    second = torch.maximum(torch.maximum(3 * kept[..., 3], 2 * kept[..., 2]), first + 1)
    values = fours.gather(-1, torch.stack([first, second], -1).long())
    places = first | second << 2
    side = places[:, 0::2] | places[:, 1::2] << 4
    return SparseWeight(_words(values, side), weight.shape, 0, weight.dtype)


def _result(
    given: Given, x: Tensor, words: Tensor, bias: Tensor | None, n: int, rows: int
) -> Tensor:
    given.require_type(HALVES, "x", "bias")
    given.require_type([torch.int32], "words")
    given.require(bias is None or bias.shape == (n,), "a bias of [out_features]")
    given.require(
        x.size(-1) % _STEP == 0 and words.shape == (rows, n + -n % _CHANNEL_STEP),
        "the words of a weight with x's number of features",
    )
    return x.new_empty((*x.shape[:-1], n))


def _plan(
    d: Tensor, x: Tensor, words: Tensor, bias: Tensor | None, *numbers: int, **macros: str
) -> Plan:
    matrix = rows_of(x)
    rows = aligned_rows(matrix)
    if rows.copy is not None or matrix.data_ptr() != x.data_ptr():
        # A new tensor is aligned, as its rows are multiples of 32.
        rows = Operand(rows_of(_fresh(x)), _fresh)
    fits = words.is_contiguous() and words.data_ptr() % 16 == 0
    inputs = [rows, operand(words, fits, _fresh), contiguous(bias)]
    return Plan(kernel("weights", TYPE=TYPES[x.dtype], **macros), inputs, [rows_of(d)], numbers)


def _fresh(tensor: Tensor) -> Tensor:
    return tensor.clone(memory_format=torch.contiguous_format)


def _int4_result(
    x: Tensor,
    words: Tensor,
    bias: Tensor | None,
    n: int,
    version: int,
    group: int,
    scale_type: torch.dtype,
) -> Tensor:
    given = Given("int4_linear", x=x, words=words, bias=bias, out_features=n)
    k = x.size(-1)
    given.require(group > 0 and scale_type in HALVES, "what pack_int4 made")
    return _result(given, x, words, bias, n, k // 8 + (k + group - 1) // group)


def _int4_plan(
    d: Tensor,
    x: Tensor,
    words: Tensor,
    bias: Tensor | None,
    n: int,
    version: int,
    group: int,
    scale_type: torch.dtype,
) -> Plan:
    return _plan(d, x, words, bias, version, group, SCALE=TYPES[scale_type])


def _sparse_result(x: Tensor, words: Tensor, bias: Tensor | None, n: int, version: int) -> Tensor:
    given = Given("sparse_linear", x=x, words=words, bias=bias, out_features=n)
    return _result(given, x, words, bias, n, x.size(-1) // 4 + x.size(-1) // 32)


def _sparse_plan(
    d: Tensor, x: Tensor, words: Tensor, bias: Tensor | None, n: int, version: int
) -> Plan:
    return _plan(d, x, words, bias, version)


_OPERANDS = "Tensor x, Tensor words, Tensor? bias, SymInt out_features, int version"
_int4 = Operator(
    f"int4_linear({_OPERANDS}, int group_size, ScalarType scale_type) -> Tensor",
    _int4_result,
    planned("int4_linear", _int4_result, _int4_plan),
)
_sparse = Operator(
    f"sparse_linear({_OPERANDS}) -> Tensor",
    _sparse_result,
    planned("sparse_linear", _sparse_result, _sparse_plan),
)


@checked
def int4_linear(x: Tensor, packed: Int4Weight, bias: Tensor | None = None) -> Tensor:
    """As `linear`, with the weight that `pack_int4` packed. `x` is float16 or bfloat16."""
    if not isinstance(packed, Int4Weight) or x.shape[-1:] != (packed.in_features,):
        Given("int4_linear", x=x, packed=packed).refuse(
            "x of [..., k], and what pack_int4 made of a weight of [n, k]"
        )
    form = (packed.version, packed.group_size, packed.dtype)
    return _int4(_padded(x, _STEP), packed.words, bias, packed.out_features, *form)


@checked
def sparse_linear(x: Tensor, compressed: SparseWeight, bias: Tensor | None = None) -> Tensor:
    """As `linear`, with the weight that `compress_2_4` compressed. `x` has that weight's type."""
    if (
        not isinstance(compressed, SparseWeight)
        or x.shape[-1:] != (compressed.in_features,)
        or x.dtype != compressed.dtype
    ):
        Given("sparse_linear", x=x, compressed=compressed).refuse(
            "x of [..., k], and what compress_2_4 made of a weight of [n, k] and of x's type"
        )
    sizes = (compressed.out_features, compressed.version)
    return _sparse(_padded(x, _STEP), compressed.words, bias, *sizes)
