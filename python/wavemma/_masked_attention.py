"""The gradients of attention under a mask of numbers, which are added to the scores."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ._attention_common import (
    LONGEST_WINDOW,
    SETTINGS,
    like,
)
from ._operator import Operator

#: The scores that a mask's backward pass holds at once, in each of its temporaries.
_SCORES_AT_ONCE = 1 << 25


def _masked_results(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor, grad: Tensor, of_mask: bool, *_: object
) -> tuple[Tensor, ...]:
    return like(q), like(k), like(v), mask.new_empty(mask.shape if of_mask else (0,))


def _masked_gradients(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor,
    grad: Tensor,
    of_mask: bool,
    is_causal: bool,
    scale: float | None,
    window: int | None,
    softcap: float | None,
) -> tuple[Tensor, ...]:
    """The backward kernels take only masks of booleans. This is their arithmetic in PyTorch's
    operations, in float32, for a block of queries at a time."""
    q_grad, k_grad, v_grad, mask_grad = _masked_results(q, k, v, mask, grad, of_mask)
    batch, heads, queries, size = q.shape
    key_heads, keys = k.shape[1:3]
    scale = size**-0.5 if scale is None else scale
    mask = mask[(None,) * (4 - mask.dim())]
    k, v = k.float(), v.float()
    k_sum, v_sum = torch.zeros_like(k), torch.zeros_like(v)
    mask_sum = k.new_zeros(mask.shape if of_mask else (0,))

    def by_key_head(rows: Tensor) -> Tensor:
        return rows.reshape(batch, key_heads, -1, rows.size(3))

    def by_head(rows: Tensor) -> Tensor:
        return rows.view(batch, heads, -1, rows.size(3))

    if k.numel() == 0 or q.numel() == 0:
        return q_grad.zero_(), k_grad.zero_(), v_grad.zero_(), mask_grad.zero_()
    height = max(_SCORES_AT_ONCE // (batch * heads * keys), 1)
    with torch.autocast(q.device.type, enabled=False):
        for first in range(0, queries, height):
            end = min(first + height, queries)
            mask_rows = slice(first, end) if mask.size(2) > 1 else slice(None)
            own_q, own_grad = (by_key_head(t[:, :, first:end].float()) for t in (q, grad))
            own_mask = mask[:, :, mask_rows]

            scores = by_head(own_q @ k.mT) * scale
            if softcap is not None:
                capped = torch.tanh(scores / softcap)
                scores = capped * softcap
            scores += own_mask
            if is_causal or window is not None:
                places = torch.arange(max(end, keys), device=q.device)
                behind = places[first:end, None] - places[:keys]
                too_old = behind >= min(window or LONGEST_WINDOW, LONGEST_WINDOW)
                scores.masked_fill_((behind < 0) | too_old, -math.inf)
            weights = scores.softmax(-1).masked_fill_(scores == -math.inf, 0)

            slopes = by_head(own_grad @ v.mT)
            slopes = weights * (slopes - (weights * slopes).sum(-1, keepdim=True))
            if of_mask:
                mask_sum[:, :, mask_rows] += slopes.sum_to_size(own_mask.shape)
            if softcap is not None:
                slopes *= 1 - capped * capped
            slopes = by_key_head(slopes) * scale
            q_grad[:, :, first:end] = by_head(slopes @ k)
            k_sum += slopes.mT @ own_q
            v_sum += by_key_head(weights).mT @ own_grad
    mask_grad.copy_(mask_sum.view(mask_grad.shape))
    return q_grad, k_grad.copy_(k_sum), v_grad.copy_(v_sum), mask_grad


masked_backward = Operator(
    "masked_attention_backward(Tensor q, Tensor k, Tensor v, Tensor mask, Tensor grad, "
    f"bool of_mask, {SETTINGS}) -> (Tensor, Tensor, Tensor, Tensor)",
    _masked_results,
    _masked_gradients,
)
