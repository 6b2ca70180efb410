"""Decoding over a paged cache."""

from __future__ import annotations

import torch
from torch import Tensor

from ._arguments import checked
from ._attention_common import (
    check_heads,
    check_settings,
    kernel_for,
    numbers_of,
)
from ._launch import Operand, Plan, contiguous, planned
from ._operator import HALVES, Given, Operator


def _paged_result(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    block_table: Tensor,
    lengths: Tensor,
    scale: float | None = None,
    window: int | None = None,
    softcap: float | None = None,
) -> Tensor:
    given = Given(
        "paged_attention",
        q=q,
        k_cache=k_cache,
        v_cache=v_cache,
        block_table=block_table,
        lengths=lengths,
        scale=scale,
        window=window,
        softcap=softcap,
    )
    given.require_type(HALVES, "q", "k_cache", "v_cache")
    given.require_type([torch.int32], "block_table", "lengths")
    given.require(
        q.dim() == 3
        and k_cache.dim() == 4
        and k_cache.shape == v_cache.shape
        and q.size(2) == k_cache.size(3),
        "q of [batch, heads, size], and caches of [pages, tokens, key heads, size]",
    )
    given.require(
        block_table.dim() == 2 and block_table.shape[:1] == lengths.shape == q.shape[:1],
        "a block_table of [batch, pages of a sequence], and lengths of [batch]",
    )
    check_heads(given, q.size(1), k_cache.size(2), q.size(2))
    check_settings(given, scale, window, softcap)
    return q.new_empty(q.shape)


def _paged_plan(
    out: Tensor,
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    block_table: Tensor,
    lengths: Tensor,
    scale: float | None = None,
    window: int | None = None,
    softcap: float | None = None,
) -> Plan | None:
    if k_cache.numel() == 0:
        return None

    def by_heads(tensor: Tensor) -> Operand:
        copy = None if tensor.stride(-1) == 1 else Tensor.contiguous
        tensor = copy(tensor) if copy else tensor
        return Operand(tensor[:, :, None] if tensor.dim() == 3 else tensor.transpose(1, 2), copy)

    inputs = [*map(by_heads, (q, k_cache, v_cache)), contiguous(block_table), contiguous(lengths)]
    numbers = numbers_of(False, scale, window, softcap)
    return Plan(kernel_for("paged_attention", q), inputs, [out[:, :, None]], numbers)


_paged = Operator(
    "paged_attention(Tensor q, Tensor k_cache, Tensor v_cache, Tensor block_table, Tensor lengths, "
    "float? scale=None, SymInt? window=None, float? softcap=None) -> Tensor",
    _paged_result,
    planned("paged_attention", _paged_result, _paged_plan),
)


@checked
def paged_attention(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    block_table: Tensor,
    lengths: Tensor,
    *,
    scale: float | None = None,
    window: int | None = None,
    softcap: float | None = None,
) -> Tensor:
    """Attention of one query for each head of each sequence to that sequence's cached tokens.

    `q` is [batch, heads, size], and a cache is [pages, tokens, key heads, size]. Row i of
    `block_table` lists the pages of sequence i, which has `lengths[i]` tokens. Both are int32.
    """
    return _paged(q, k_cache, v_cache, block_table, lengths, scale, window, softcap)
