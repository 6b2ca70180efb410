"""Grouped products, and scaled products of 8-bit floats."""

from __future__ import annotations

import torch
from torch import Tensor

from ._arguments import checked
from ._build import kernel
from ._launch import TYPES, Operand, Plan, contiguous, operand, planned
from ._matmul import layout_of, product
from ._operator import HALVES, Given, Operator

_BYTE_FLOATS = (
    torch.float8_e4m3fn,
    torch.float8_e5m2,
    torch.float8_e4m3fnuz,
    torch.float8_e5m2fnuz,
)
_BLOCK = 128
_MOST_GROUPS = 1 << 16


def _with_aligned_rows(tensor: Tensor) -> Tensor:
    cols, unit = tensor.size(-1), 16 // tensor.element_size()
    padded = tensor.new_empty((*tensor.shape[:-1], -(-cols // unit) * unit))
    return padded[..., :cols].copy_(tensor)


def _is_aligned(tensor: Tensor) -> bool:
    """Whether it is row-major, with each row at a multiple of 16 bytes, as these kernels need."""
    steps = (step for size, step in zip(tensor.shape[:-1], tensor.stride()) if size > 1)
    return (
        layout_of(tensor, "row_major") == "row_major"
        and tensor.data_ptr() % 16 == 0
        and all(step * tensor.element_size() % 16 == 0 for step in steps)
    )


def aligned_rows(tensor: Tensor) -> Operand:
    return operand(tensor, _is_aligned(tensor), _with_aligned_rows)


def _aligned_columns(tensor: Tensor) -> Operand:
    return operand(tensor, _is_aligned(tensor.mT), lambda t: _with_aligned_rows(t.mT).mT)


def _check_groups(a: Tensor, b: Tensor, offs: Tensor | None) -> None:
    given = Given("grouped_mm", a=a, b=b, offs=offs)
    given.require_type(HALVES, "a", "b")
    given.require_type([torch.int32], "offs")
    given.require(
        a.dim() in (2, 3) and b.dim() in (2, 3) and a.size(-1) == b.size(-2),
        "a of [m, k] or [groups, m, k], and b of [k, n] or [groups, k, n]",
    )
    if a.dim() == b.dim() == 3:
        given.require(offs is None and a.size(0) == b.size(0), "two equal batches without offs")
    else:
        given.require(
            offs is not None
            and offs.dim() == 1
            and offs.size(0) <= _MOST_GROUPS
            and all(t.dim() == 2 or t.size(0) == offs.size(0) for t in (a, b)),
            "offs of [groups], for up to 65536 groups",
        )


def _grouped_result(a: Tensor, b: Tensor, offs: Tensor) -> Tensor:
    _check_groups(a, b, offs)
    Given("grouped_mm", a=a, b=b).require(
        a.dim() == 2 and b.dim() == 3, "a of [m, k] and b of [groups, k, n]"
    )
    return a.new_empty((a.size(0), b.size(2)))


def _grouped_plan(d: Tensor, a: Tensor, b: Tensor, offs: Tensor) -> Plan | None:
    if b.numel() == 0:
        return None
    by_rows = layout_of(b, "col_major") == "row_major"
    inputs = [
        aligned_rows(a),
        aligned_rows(b) if by_rows else _aligned_columns(b),
        contiguous(offs),
    ]
    made = kernel("grouped", TYPE=TYPES[a.dtype], B_LAYOUT="row_major" if by_rows else "col_major")
    return Plan(made, inputs, [d])


_grouped = Operator(
    "grouped_mm(Tensor a, Tensor b, Tensor offs) -> Tensor",
    _grouped_result,
    planned("grouped_mm", _grouped_result, _grouped_plan),
)


def _along_k_result(a: Tensor, b: Tensor, offs: Tensor) -> Tensor:
    _check_groups(a, b, offs)
    Given("grouped_mm_along_k", a=a, b=b).require(a.dim() == b.dim() == 2, "two matrices")
    return a.new_empty((offs.size(0), a.size(0), b.size(1)))


def _along_k(a: Tensor, b: Tensor, offs: Tensor) -> Tensor:
    """No kernel reads a group's K on the device, so this waits for `offs`."""
    d = _along_k_result(a, b, offs)
    ends = offs.clamp(min=0).tolist()
    for group, (first, end) in enumerate(zip([0, *ends], ends)):
        d[group] = product(a[:, first:end], b[first:end])
    return d


_grouped_along_k = Operator(
    "grouped_mm_along_k(Tensor a, Tensor b, Tensor offs) -> Tensor",
    _along_k_result,
    _along_k,
    tags=(torch.Tag.cudagraph_unsafe,),
)


@checked
def grouped_mm(a: Tensor, b: Tensor, offs: Tensor | None = None) -> Tensor:
    """As `torch._grouped_mm`, for float16 and bfloat16.

    In the usual form `a` is [m, k] and `b` is [groups, k, n]. `offs` is int32 and never falls: the
    rows from `offs[i - 1]` up to `offs[i]` are multiplied by `b[i]`. Later rows are not written.
    """
    if a.dim() == 2 and b.dim() == 3 and offs is not None:
        return _grouped(a, b, offs)
    _check_groups(a, b, offs)
    if offs is None:
        return product(a, b)
    if a.dim() == 2:
        return _grouped_along_k(a, b, offs)
    return _grouped(b.t(), a.mT, offs).t().contiguous()


def _blocks(size: int) -> int:
    return (size + _BLOCK - 1) // _BLOCK


def _scaled_result(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    given = Given(
        "scaled_mm", a=a, b=b, scale_a=scale_a, scale_b=scale_b, bias=bias, out_dtype=out_dtype
    )
    given.require_type(_BYTE_FLOATS, "a", "b")
    given.require_type([torch.float32], "scale_a", "scale_b")
    given.require_type([*HALVES, torch.float32], "bias")
    given.require(
        out_dtype in (None, *HALVES, torch.float32, *_BYTE_FLOATS),
        "an out_dtype of float16, bfloat16, float32 or an 8-bit float",
    )
    given.require(
        a.dim() == b.dim() == 2
        and a.size(1) == b.size(0)
        and a.size(1) > 0
        and (bias is None or bias.shape == b.shape[1:]),
        "a of [m, k], b of [k, n] and bias of [n], with k above 0",
    )
    (m, k), n = a.shape, b.size(1)
    for scales, lines, dim in ((scale_a, m, 0), (scale_b, n, 1)):
        given.require(
            scales.numel() == 1
            or (
                scales.dim() == 2
                and scales.size(dim) in (lines, _blocks(lines), 1)
                and scales.size(1 - dim) in (1, _blocks(k))
            ),
            "scales of one element, or of [m, 1] and [1, n], or one for each 128 of k by 1 or 128 "
            "of m and of n",
        )
    return a.new_empty((m, n), dtype=out_dtype or a.dtype)


def _scaled_plan(
    d: Tensor,
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    out_dtype: torch.dtype | None = None,
) -> Plan:
    scales, sharers, in_tiles = [], [], False
    for dim, given in enumerate((scale_a, scale_b)):
        given = given.view(1, 1) if given.numel() == 1 else given.movedim(dim, 0)
        shared = given.size(0) not in (1, d.size(dim))
        in_tiles = in_tiles or shared or given.size(1) > 1
        # A dimension of one gets a stride of 0.
        scales.append(Operand(given.expand([max(size, 2) for size in given.shape])))
        sharers.append(_BLOCK if shared else 1)
    made = kernel(
        "scaled",
        TYPE=TYPES[a.dtype],
        RESULT=TYPES[d.dtype],
        BIAS=TYPES[torch.bfloat16 if bias is None else bias.dtype],
        TILES=1 if in_tiles else None,
    )
    inputs = [aligned_rows(a), _aligned_columns(b), *scales, contiguous(bias)]
    return Plan(made, inputs, [d], sharers)


_scaled = Operator(
    "scaled_mm(Tensor a, Tensor b, Tensor scale_a, Tensor scale_b, Tensor? bias=None, "
    "ScalarType? out_dtype=None) -> Tensor",
    _scaled_result,
    planned("scaled_mm", _scaled_result, _scaled_plan),
)


@checked
def scaled_mm(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    scale_result: None = None,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> Tensor:
    """As `torch._scaled_mm`: (a x scale_a) @ (b x scale_b) + bias, for 8-bit floats of one type.

    A float32 scale covers the whole matrix, a row of `a` or a column of `b`, or a block of 1 or 128
    of those by 128 along k. There is no `scale_result`, and `use_fast_accum` changes nothing.
    """
    return _scaled(a, b, scale_a, scale_b, bias, out_dtype)
