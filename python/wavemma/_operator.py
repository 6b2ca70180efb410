"""Registers an operator with PyTorch, and words its refusals."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.autograd import forward_ad

HALVES = (torch.float16, torch.bfloat16)

# A fragment, so that other extensions, such as samples/pytorch, can share the name.
LIBRARY = torch.library.Library("wavemma", "FRAGMENT")

_PLAIN = (Tensor, torch.nn.Parameter)
_SETTINGS = frozenset([type(None), bool, int, float, str, torch.dtype])


def _describe(value: object) -> str:
    if not isinstance(value, Tensor):
        return repr(value)
    return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)} on {value.device}"


class Given:
    """A call's arguments, so that a refusal can say what was passed."""

    def __init__(self, operator: str, **arguments: object) -> None:
        self.operator = operator
        self.arguments = arguments
        devices = [each.device for each in arguments.values() if isinstance(each, Tensor)]
        self.require(all(each == devices[0] for each in devices), "tensors on one device")

    def refuse(self, wanted: str) -> NoReturn:
        passed = (f"{k} = {_describe(v)}" for k, v in self.arguments.items() if v is not None)
        raise RuntimeError(f"wavemma.{self.operator} takes {wanted}, but got {', '.join(passed)}")

    def require(self, holds: bool, wanted: str) -> None:
        if not holds:
            self.refuse(wanted)

    def require_type(self, types: Collection[torch.dtype], *names: str) -> None:
        """These tensors, where they were given, have one of the types, and all the same."""
        tensors = [self.arguments[name] for name in names]
        found = [each.dtype for each in tensors if isinstance(each, Tensor)]
        if not all(each == found[0] and each in types for each in found):
            allowed = " or ".join(str(each).removeprefix("torch.") for each in types)
            same = " of one type," if len(names) > 1 else " as"
            self.refuse(f"{', '.join(names)}{same} {allowed}")


def autocast(*tensors: Any) -> tuple[Any, ...]:
    """The tensors as `torch.autocast` would give them to PyTorch's own products."""
    kind = tensors[0].device.type
    if kind not in ("cuda", "cpu") or not torch.is_autocast_enabled(kind):
        return tensors
    lower = torch.get_autocast_dtype(kind)
    castable = (*HALVES, torch.float32)
    return tuple(t.to(lower) if t is not None and t.dtype in castable else t for t in tensors)


def _is_watched() -> bool:
    """Whether a mode, a transform or a tracer must see each operator."""
    return bool(
        torch._C._len_torch_dispatch_stack()
        or torch._C._is_torch_function_mode_enabled()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
    )


def _no_gradient(name: str) -> NoReturn:
    raise NotImplementedError(
        f"wavemma.{name} has no gradient. Detach its inputs, or call it under torch.no_grad()."
    )


def _zero_gradient(grad: Tensor, size: Sequence[int], dtype: torch.dtype, name: str) -> Tensor:
    # A compiled backward pass runs whole, with zeros for the results that the loss did not use.
    if grad.float().any():
        _no_gradient(name)
    return grad.new_zeros(size, dtype=dtype)


# torch.compile traces the backward pass even if it never runs, so the error is an operator.
LIBRARY.define(
    "missing_gradient(Tensor grad, SymInt[] size, ScalarType dtype, str name) -> Tensor",
    tags=(torch.Tag.pt2_compliant_tag, torch.Tag.cudagraph_unsafe),
)
LIBRARY.impl("missing_gradient", _zero_gradient, "CompositeExplicitAutograd")
torch.library.register_fake(
    "wavemma::missing_gradient",
    lambda grad, size, dtype, name: grad.new_empty(size, dtype=dtype),
    lib=LIBRARY,
)


def _save_forms(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    ctx.forms = [(t.shape, t.dtype) if isinstance(t, Tensor) else None for t in inputs]


def _missing_gradients(name: str, ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
    if not _is_watched():
        _no_gradient(name)
    grad = torch.cat([each.flatten() for each in grads])
    return tuple(
        torch.ops.wavemma.missing_gradient(grad, *form, name) if wanted else None
        for form, wanted in zip(ctx.forms, ctx.needs_input_grad)
    )


class Operator:
    """`torch.ops.wavemma.NAME`, and a quicker way into it.

    The dispatcher's trips through Python take longer than a small kernel. So an eager call on plain
    tensors goes straight to the implementation. A schema has its tensors first.
    """

    def __init__(
        self,
        schema: str,
        results: Callable[..., Any],
        run: Callable[..., Any],
        save: Callable[..., None] | None = None,
        backward: Callable[..., Any] | None = None,
        tags: tuple[torch.Tag, ...] = (),
    ) -> None:
        name = schema.partition("(")[0]

        def forward(ctx: Any, *inputs: Any) -> Any:
            output = run(*inputs)
            if save is not None:
                save(ctx, inputs, output)
            return output

        tags = (torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides, *tags)
        LIBRARY.define(schema, tags=tags)
        LIBRARY.impl(name, run, "CompositeExplicitAutograd")
        self.op = getattr(torch.ops.wavemma, name).default
        torch.library.register_fake(self.op, results, lib=LIBRARY)
        torch.library.register_autograd(
            self.op,
            backward or partial(_missing_gradients, name),
            setup_context=save or _save_forms,
            lib=LIBRARY,
        )
        self._run = run
        self._tensors = schema.partition("->")[0].count("Tensor")
        backward = backward or (lambda *_: _no_gradient(name))
        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        self._function: Any = type(f"wavemma_{name}", (torch.autograd.Function,), methods)
        # `apply` without its search for functorch's tensors, which takes microseconds.
        self._record: Any = super(torch.autograd.Function, self._function).apply

    def __call__(self, *arguments: Any) -> Any:
        # The function refuses a tangent of forward mode, which the operator would take for zero.
        if forward_ad._current_level >= 0:
            return self._function.apply(*arguments)
        if torch.compiler.is_compiling() or _is_watched():
            return self.op(*arguments)
        for each in arguments[self._tensors :]:
            if type(each) not in _SETTINGS:  # Such as a scale that is a tensor, which it converts.
                return self.op(*arguments)
        wants_gradient = False
        for each in arguments[: self._tensors]:
            if each is not None:
                if type(each) not in _PLAIN or each.is_meta or each.is_neg():
                    return self.op(*arguments)
                wants_gradient = wants_gradient or each.requires_grad
        if wants_gradient and torch.is_grad_enabled():
            return self._record(*arguments)
        return self._run(*arguments)
