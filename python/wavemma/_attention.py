"""Attention over padded and packed sequences."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ._arguments import checked
from ._attention_common import (
    LARGEST_HEAD,
    SETTINGS,
    check_heads,
    check_settings,
    kernel_for,
    like,
    numbers_of,
)
from ._launch import TYPES, Operand, Plan, contiguous, operand, planned
from ._masked_attention import masked_backward
from ._operator import HALVES, LIBRARY, Given, Operator, autocast, is_causal_bias

_NAME = "scaled_dot_product_attention"

_STARTS = "Tensor? query_starts, Tensor? key_starts"
#: With `lower_right`, the diagonal of `is_causal` and `window` joins the last query and last key.
_SETTINGS = f"{SETTINGS}, bool lower_right"

Gradients = tuple[Tensor, Tensor, Tensor]


def _heads(tensor: Tensor) -> Operand:
    """Of [batch, heads, rows, size]."""
    apart = tensor.size(2) <= 1 or tensor.size(3) <= tensor.stride(2) < 1 << 23
    return operand(tensor, tensor.stride(3) == 1 and apart)


def _results(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    query_starts: Tensor | None,
    key_starts: Tensor | None,
    mask: Tensor | None,
    is_causal: bool,
    scale: float | None,
    window: int | None,
    softcap: float | None,
    lower_right: bool,
) -> tuple[Tensor, Tensor]:
    packed = query_starts is not None or key_starts is not None

    def as_passed(tensor: Tensor) -> Tensor:
        is_reshaped = packed and tensor.dim() == 4 and tensor.size(0) == 1
        return tensor[0].transpose(0, 1) if is_reshaped else tensor

    given = Given(
        "packed_attention" if packed else _NAME,
        q=as_passed(q),
        k=as_passed(k),
        v=as_passed(v),
        query_starts=query_starts,
        key_starts=key_starts,
        attn_mask=mask,
        scale=scale,
        window=window,
        softcap=softcap,
    )
    given.require_type(HALVES, "q", "k", "v")
    given.require(
        q.dim() == k.dim() == 4
        and k.shape == v.shape
        and q.size(0) == k.size(0)
        and q.size(3) == k.size(3),
        "q of [batch, heads, queries, size], and k and v of [batch, key heads, keys, size]",
    )
    check_heads(given, q.size(1), k.size(1), q.size(3))
    check_settings(given, scale, window, softcap)
    if packed:
        given.require_type([torch.int32], "query_starts", "key_starts")
        given.require(
            query_starts is not None
            and key_starts is not None
            and query_starts.dim() == 1
            and query_starts.shape == key_starts.shape
            and query_starts.size(0) > 0,
            "query_starts and key_starts of [sequences + 1]",
        )
        given.require(q.size(0) == 1 and mask is None, "one batch and no mask")
    if mask is not None:
        given.require(not lower_right, "a mask or lower_right, and not both")
        given.require_type([torch.bool, q.dtype, torch.float32], "attn_mask")
        sizes = zip(reversed(mask.shape), reversed((*q.shape[:3], k.size(2))))
        given.require(
            mask.dim() <= 4 and all(own == full or own == 1 for own, full in sizes),
            "an attn_mask that broadcasts to [batch, heads, queries, keys]",
        )
    return like(q), q.new_empty(q.shape[:3], dtype=torch.float32)


def _inputs(q: Tensor, k: Tensor, v: Tensor, *optional: Tensor | None) -> list[Operand]:
    *starts, mask = optional
    whole = Operand(None if mask is None else mask.expand(*q.shape[:3], k.size(2)))
    return [*map(_heads, (q, k, v)), *map(contiguous, starts), whole]


def _plan(results: tuple[Tensor, Tensor], *arguments: Any) -> Plan | None:
    q, k, _, starts, _, mask, *settings = arguments
    if k.numel() == 0:
        return None
    made = kernel_for("attention", q, MASK=None if mask is None else TYPES[mask.dtype])
    inputs = _inputs(*arguments[:6])
    return Plan(made, inputs, results, numbers_of(*settings), clears=starts is not None)


def _backward_plan(results: Gradients, *arguments: Any) -> Plan | None:
    q, k, _, starts, _, mask, out, grad, log_sum_exp, *settings = arguments
    if q.numel() == 0 or k.numel() == 0:
        return None
    made = kernel_for("attention_backward", q, MASK=None if mask is None else "bool")
    inputs = [*_inputs(*arguments[:6]), _heads(out), _heads(grad), contiguous(log_sum_exp)]
    return Plan(made, inputs, results, numbers_of(*settings), clears=starts is not None)


def _backward_results(*arguments: Any) -> Gradients:
    q, k, v, _, _, mask, out, grad, log_sum_exp, *settings = arguments
    _results(*arguments[:6], *settings)
    given = Given("attention_backward", q=q, mask=mask, out=out, grad=grad, log_sum_exp=log_sum_exp)
    given.require_type([torch.bool], "mask")
    given.require_type(HALVES, "q", "out", "grad")
    given.require_type([torch.float32], "log_sum_exp")
    given.require(
        q.shape == out.shape == grad.shape and log_sum_exp.shape == q.shape[:3],
        "the results of the forward call",
    )
    return like(q), like(k), like(v)


_fused_backward = Operator(
    f"attention_backward(Tensor q, Tensor k, Tensor v, {_STARTS}, Tensor? mask, Tensor out, "
    f"Tensor grad, Tensor log_sum_exp, {_SETTINGS}) -> (Tensor, Tensor, Tensor)",
    _backward_results,
    planned("attention_backward", _backward_results, _backward_plan),
)


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(*inputs[:6], *output)
    ctx.settings = inputs[6:]
    ctx.mark_non_differentiable(output[1])
    ctx.set_materialize_grads(False)


def _backward(ctx: Any, grad: Tensor | None, _: Tensor | None) -> tuple[Tensor | None, ...]:
    if grad is None:
        return (None,) * 11
    q, k, v, query_starts, key_starts, mask, out, log_sum_exp = ctx.saved_tensors
    of_mask = ctx.needs_input_grad[5]
    if mask is None or mask.dtype == torch.bool:
        starts = (query_starts, key_starts)
        found = _fused_backward(q, k, v, *starts, mask, out, grad, log_sum_exp, *ctx.settings)
    else:
        found = masked_backward(q, k, v, mask, grad, of_mask, *ctx.settings[:-1])
    return *found[:3], None, None, found[3] if of_mask else None, *[None] * 5


_attention = Operator(
    f"attention(Tensor q, Tensor k, Tensor v, {_STARTS}, Tensor? mask, {_SETTINGS}) "
    "-> (Tensor, Tensor)",
    _results,
    planned(_NAME, _results, _plan),
    _save,
    _backward,
)


def _in_any_shape(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    enable_gqa: bool,
    is_causal: bool,
    scale: float | None,
    window: int | None,
    softcap: float | None,
    lower_right: bool,
) -> Tensor:
    """Reduces the shapes that PyTorch takes to the four dimensions that the kernels do."""
    given = Given(_NAME, q=q, k=k, v=v, attn_mask=mask, enable_gqa=enable_gqa)
    given.require_type(HALVES, "q", "k", "v")
    given.require(
        min(q.dim(), k.dim(), v.dim()) >= 2
        and q.size(-1) == k.size(-1)
        and k.size(-2) == v.size(-2),
        "q of [..., queries, size], k of [..., keys, size] and v of [..., keys, any size]",
    )
    size, value_size = q.size(-1), v.size(-1)
    given.require(0 < size <= LARGEST_HEAD and value_size <= LARGEST_HEAD, "head sizes up to 256")
    given_dims = max(q.dim(), k.dim(), v.dim())
    dims = max(given_dims, 4)
    q, k, v = (t[(None,) * (dims - t.dim())] for t in (q, k, v))

    outer = []
    for dim in range(dims - 2):
        sizes = [t.size(dim) for t in (q, k, v)]
        full = sizes[0] if sizes[0] != 1 else sizes[1] if sizes[1] != 1 else sizes[2]
        groups = enable_gqa and dim == dims - 3
        given.require(
            all(n == full or n == 1 or (groups and n > 0 and sizes[0] % n == 0) for n in sizes),
            "batch dimensions that broadcast, and heads that do too, or with enable_gqa divide q's",
        )
        outer.append(full)
    *batch, heads = outer
    if k.size(-3) != v.size(-3):
        k, v = (t.repeat_interleave(heads // t.size(-3), -3) for t in (k, v))
    q = q.expand(*batch, heads, -1, -1)

    def flat(tensor: Tensor) -> Tensor:
        return tensor.expand(*batch, -1, -1, -1).flatten(0, -4)

    if mask is not None and dims > 4:
        pairs = zip(reversed(mask.shape[:-3]), reversed(batch))
        given.require(
            mask.dim() <= dims and all(own == full or own == 1 for own, full in pairs),
            "an attn_mask that broadcasts to [..., heads, queries, keys]",
        )
        mask = flat(mask[(None,) * (dims - mask.dim())])
    # Zeros change no score, and their columns of the result are dropped.
    width = (max(size, value_size) + 7) // 8 * 8
    if width != size and scale is None:
        scale = 1 / math.sqrt(size)
    q, k, v = (
        flat(t if t.size(-1) == width else functional.pad(t, (0, width - t.size(-1))))
        for t in (q, k, v)
    )
    out = _attention(q, k, v, None, None, mask, is_causal, scale, window, softcap, lower_right)[0]
    shape = (*batch, heads, q.size(-2), value_size)
    return out[..., :value_size].reshape(shape[dims - given_dims :])


def _is_lower_right(bias: Any, q: Tensor, k: Tensor, is_causal: bool) -> bool:
    """Checks what causal_upper_left or causal_lower_right made, and says which did."""
    if is_causal or q.shape[-2:-1] != (bias.seq_len_q,) or k.shape[-2:-1] != (bias.seq_len_kv,):
        Given(_NAME, q=q, k=k, is_causal=is_causal).refuse(
            "a causal bias only for as many queries and keys as it was made for, without is_causal"
        )
    return bool(bias.variant.name == "LOWER_RIGHT")


@checked
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
    *,
    window: int | None = None,
    softcap: float | None = None,
) -> Tensor:
    """As `torch.nn.functional.scaled_dot_product_attention`, for float16 and bfloat16.

    With `is_causal`, query i sees keys 0 to i. With a `window`, it sees only the last `window` of
    those. An `attn_mask` of `causal_lower_right` pairs the last query with the last key instead.
    With a `softcap`, a scaled score s becomes softcap * tanh(s / softcap), before any mask. There
    is no dropout.
    """
    if dropout_p != 0:
        raise NotImplementedError(f"wavemma.{_NAME} takes a dropout_p of 0, but got {dropout_p}")
    lower_right = False
    if attn_mask is not None and is_causal_bias(attn_mask):
        lower_right = _is_lower_right(attn_mask, query, key, is_causal)
        attn_mask, is_causal = None, True
    if torch._C._is_any_autocast_enabled():
        query, key, value, attn_mask = autocast(query, key, value, attn_mask)
    settings = (is_causal, scale, window, softcap, lower_right)
    of_q, of_k = query.shape, key.shape
    if (
        len(of_q) == len(of_k) == 4
        and of_k == value.shape
        and of_q[0] == of_k[0]
        and (of_q[1] == of_k[1] or (enable_gqa and of_q[1] > 1))
        and of_q[3] % 8 == 0
    ):
        return _attention(query, key, value, None, None, attn_mask, *settings)[0]
    return _in_any_shape(query, key, value, attn_mask, enable_gqa, *settings)


LIBRARY.define(
    f"{_NAME}(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, float dropout_p=0.0, "
    "bool is_causal=False, float? scale=None, bool enable_gqa=False, *, SymInt? window=None, "
    "float? softcap=None) -> Tensor"
)
LIBRARY.impl(_NAME, scaled_dot_product_attention, "CompositeImplicitAutograd")


@checked
def packed_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    query_starts: Tensor,
    key_starts: Tensor,
    *,
    is_causal: bool = False,
    scale: float | None = None,
    window: int | None = None,
    softcap: float | None = None,
) -> Tensor:
    """Attention within each of several sequences that lie end to end.

    `q` is [tokens, heads, size], and `k` and `v` are [tokens, key heads, size]. The starts are
    int32 and never fall: each sequence's first token, and then the end of the last. A query that is
    in no sequence, or sees no key, gives zeros. The starts are not checked: one outside the tensor
    is clamped, and if they fall the numbers are unspecified.
    """
    if torch._C._is_any_autocast_enabled():
        q, k, v = autocast(q, k, v)
    if not (q.dim() == k.dim() == 3 and k.shape == v.shape and q.size(2) == k.size(2)):
        Given("packed_attention", q=q, k=k, v=v).refuse(
            "q of [tokens, heads, size], and k and v of [tokens, key heads, size]"
        )
    q, k, v = (t.transpose(0, 1)[None] for t in (q, k, v))
    settings = (is_causal, scale, window, softcap, False)
    out = _attention(q, k, v, query_starts, key_starts, None, *settings)[0]
    return out.squeeze(0).transpose(0, 1)
