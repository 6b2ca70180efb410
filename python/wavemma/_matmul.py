"""matmul and linear."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ._arguments import checked
from ._build import kernel
from ._launch import LARGEST_SIZE, TYPES, Copy, Operand, Plan, contiguous, planned
from ._operator import HALVES, Given, Operator, autocast

_FLOATS = (*HALVES, torch.float32, torch.float64)
#: Beyond this, one copy is taken to cost less than the launches that it saves.
_MOST_LAUNCHES = 16

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}
#: Each takes the gradient of the activation's result, and the activation's argument.
_SLOPES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "relu": lambda grad, x: torch.ops.aten.threshold_backward(grad, x, 0),
    "gelu": torch.ops.aten.gelu_backward,
    "gelu_tanh": partial(torch.ops.aten.gelu_backward, approximate="tanh"),
    "silu": torch.ops.aten.silu_backward,
}


def layout_of(matrix: Tensor, preferred: str) -> str | None:
    """The layout in which the GEMM can read the last two dimensions, if there is one."""
    (rows, cols), (down, across) = matrix.shape[-2:], matrix.stride()[-2:]
    fits = {
        "row_major": (cols <= 1 or across == 1) and (rows <= 1 or down >= cols),
        "col_major": (rows <= 1 or down == 1) and (cols <= 1 or across >= rows),
    }
    return next((layout for layout in (preferred, *fits) if fits[layout]), None)


class _Run(NamedTuple):
    """Neighbouring batch dimensions that one stride steps through, in A, in B and in D."""

    size: int
    strides: tuple[int, ...]


def _runs(*tensors: Tensor) -> list[_Run]:
    runs: list[_Run] = []
    for dim, size in enumerate(tensors[0].shape[:-2]):
        strides = tuple(each.stride(dim) for each in tensors)
        if size == 1:
            continue
        if runs and runs[-1].strides == tuple(size * stride for stride in strides):
            size *= runs.pop().size
        runs.append(_Run(size, strides))
    return runs


def _restrided(tensor: Tensor, shape: Sequence[int], strides: Sequence[int]) -> Tensor:
    return tensor.as_strided(shape, strides, tensor.storage_offset())


def _as_batches(a: Tensor, b: Tensor, d: Tensor) -> list[Tensor] | None:
    """Views that are [launches, batch, rows, columns], unless the strides have no such form."""
    runs = _runs(a, b, d)
    rows, a_row = a.size(-2), a.stride(-2)
    if runs and runs[-1].strides[1] == 0 and rows * runs[-1].size <= LARGEST_SIZE:
        # Matrices that share a B, and whose rows run on, are one tall matrix.
        step = runs[-1].strides[0] if rows == 1 else a_row
        shape = (rows * runs[-1].size, a.size(-1))
        if runs[-1].strides[0] == rows * step and layout_of(
            _restrided(a, shape, (step, a.stride(-1))), "row_major"
        ):
            rows, a_row = rows * runs.pop().size, step
    *more, outer, inner = [_Run(1, (0, 0, 0))] * (2 - len(runs)) + sorted(runs)
    if more or outer.size > _MOST_LAUNCHES:
        return None
    matrices = [
        (a, (rows, a.size(-1)), (a_row, a.stride(-1))),
        (b, b.shape[-2:], b.stride()[-2:]),
        (d, (rows, d.size(-1)), (d.size(-1), 1)),
    ]
    return [
        _restrided(
            t, (outer.size, inner.size, *shape), (outer.strides[i], inner.strides[i], *strides)
        )
        for i, (t, shape, strides) in enumerate(matrices)
    ]


def _product_plan(
    d: Tensor,
    a: Tensor,
    b: Tensor,
    as_matrix_b: Copy,
    bias: Tensor | None = None,
    activation: str | None = None,
) -> Plan:
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    seen: list[Copy] = [lambda t: t[None] if t.dim() == 1 else t, as_matrix_b]
    d = d.view(*batch, seen[0](a).size(-2), seen[1](b).size(-1))

    def broadcast(matrix: Tensor) -> Tensor:
        return matrix.expand(*batch, -1, -1)

    def spread(tensor: Tensor) -> Tensor:
        """A copy whose batch dimensions are one run."""
        return (broadcast(tensor) if prod(tensor.shape[:-2]) > 1 else tensor).contiguous()

    def readable(side: int, tensor: Tensor) -> Copy | None:
        return None if layout_of(seen[side](tensor), "row_major") else Tensor.contiguous

    # The fewest copies that will do. The last choice always does.
    for_a, for_b = readable(0, a), readable(1, b)
    smaller_first = [(spread, for_b), (for_a, spread)][:: 1 if a.numel() <= b.numel() else -1]
    for copy_a, copy_b in [(for_a, for_b), *smaller_first, (spread, spread)]:
        left, right = (copy_a(a) if copy_a else a), (copy_b(b) if copy_b else b)
        if views := _as_batches(broadcast(seen[0](left)), broadcast(seen[1](right)), d):
            break
    assert views is not None
    epilogue = activation or (None if bias is None else "none")
    made = kernel(
        "gemm",
        TYPE=TYPES[a.dtype],
        A_LAYOUT=layout_of(views[0], "row_major"),
        B_LAYOUT=layout_of(views[1], "col_major"),
        ACTIVATION=epilogue,
    )
    inputs = [Operand(views[0], copy_a), Operand(views[1], copy_b)]
    return Plan(made, [*inputs, contiguous(bias)] if epilogue else inputs, [views[2]])


def _as_column(b: Tensor) -> Tensor:
    return b[:, None] if b.dim() == 1 else b


def _matmul_result(a: Tensor, b: Tensor) -> Tensor:
    given = Given("matmul", a=a, b=b)
    given.require_type(_FLOATS, "a", "b")
    given.require(a.dim() > 0 and b.dim() > 0, "tensors of at least one dimension")
    given.require(a.size(-1) == _as_column(b).size(-2), "a of [..., m, k] and b of [..., k, n]")
    for x, y in zip(reversed(a.shape[:-2]), reversed(b.shape[:-2])):
        given.require(x == y or x == 1 or y == 1, "batch dimensions that broadcast")
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return a.new_empty((*batch, *a.shape[-2:-1], *(b.shape[-1:] if b.dim() > 1 else ())))


def _matmul_plan(d: Tensor, a: Tensor, b: Tensor) -> Plan | None:
    return _product_plan(d, a, b, _as_column) if a.size(-1) else None


def rows_of(tensor: Tensor) -> Tensor:
    """As a matrix. A size of -1 would be ambiguous in an empty tensor."""
    return tensor if tensor.dim() == 2 else tensor.reshape(prod(tensor.shape[:-1]), tensor.size(-1))


def _save_operands(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _matmul_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
    a, b = ctx.saved_tensors
    left, right = (a[None] if a.dim() == 1 else a), _as_column(b)
    grad = grad.unsqueeze(-1) if b.dim() == 1 else grad
    grad = grad.unsqueeze(-2) if a.dim() == 1 else grad
    a_grad = b_grad = None
    if ctx.needs_input_grad[0]:
        a_grad = product(grad, right.mT).sum_to_size(left.shape).reshape(a.shape)
    if ctx.needs_input_grad[1]:
        if right.dim() == 2:  # The sum over the batch joins the sum over the rows.
            left, grad = rows_of(left), rows_of(grad)
        b_grad = product(left.mT, grad).sum_to_size(right.shape).reshape(b.shape)
    return a_grad, b_grad


#: `matmul` without autocast.
product = Operator(
    "matmul(Tensor a, Tensor b) -> Tensor",
    _matmul_result,
    planned("matmul", _matmul_result, _matmul_plan),
    _save_operands,
    _matmul_backward,
)


@checked
def matmul(a: Tensor, b: Tensor) -> Tensor:
    """As `torch.matmul`, for float16, bfloat16, float32 and float64."""
    if torch._C._is_any_autocast_enabled():
        a, b = autocast(a, b)
    return product(a, b)


def _linear_result(
    x: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None
) -> Tensor:
    given = Given("linear", x=x, weight=weight, bias=bias, activation=activation)
    given.require_type(_FLOATS, "x", "weight", "bias")
    given.require(
        x.dim() > 0
        and weight.dim() == 2
        and x.size(-1) == weight.size(1)
        and (bias is None or bias.shape == weight.shape[:1]),
        "x of [..., k], weight of [n, k] and bias of [n]",
    )
    given.require(
        activation is None or activation in _ACTIVATIONS,
        f"an activation of None, {', '.join(map(repr, _ACTIVATIONS))}",
    )
    return x.new_empty((*x.shape[:-1], weight.size(0)))


def _linear_plan(
    d: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None
) -> Plan:
    return _product_plan(d, x, weight, Tensor.t, bias, activation)


def _save_layer(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:3])
    ctx.activation = inputs[3]


def _linear_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    x, weight, bias = ctx.saved_tensors
    if ctx.activation is not None:
        grad = _SLOPES[ctx.activation](grad, _linear(x, weight, bias, None))
    wanted = ctx.needs_input_grad
    return (
        product(grad, weight) if wanted[0] else None,
        product(rows_of(grad).t(), rows_of(x)) if wanted[1] else None,
        rows_of(grad).sum(0) if wanted[2] else None,
        None,
    )


_linear = Operator(
    "linear(Tensor x, Tensor weight, Tensor? bias, str? activation) -> Tensor",
    _linear_result,
    planned("linear", _linear_result, _linear_plan),
    _save_layer,
    _linear_backward,
)


@checked
def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str | None = None
) -> Tensor:
    """As `torch.nn.functional.linear`, and then "relu", "gelu", "gelu_tanh" or "silu"."""
    if torch._C._is_any_autocast_enabled():
        x, weight, bias = autocast(x, weight, bias)
    if activation is not None:
        activation = activation.lower()
    if (
        activation in _ACTIVATIONS
        and torch.is_grad_enabled()
        and (x.requires_grad or weight.requires_grad or (bias is not None and bias.requires_grad))
    ):
        # The gradient needs the activation's argument, which costs less to keep than to make again.
        return _ACTIVATIONS[activation](_linear(x, weight, bias, None))
    return _linear(x, weight, bias, activation)
