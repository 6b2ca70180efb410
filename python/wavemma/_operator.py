"""Registers an operator with PyTorch, and words its refusals."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn, cast

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

HALVES = (torch.float16, torch.bfloat16)

# A fragment, so that other extensions, such as samples/pytorch, can share the name.
LIBRARY = torch.library.Library("wavemma", "FRAGMENT")

_PLAIN = (Tensor, torch.nn.Parameter)
# Every eager call asks these, so their names are looked up once.
_dispatch_modes = torch._C._len_torch_dispatch_stack
_has_function_mode = torch._C._is_torch_function_mode_enabled
_has_transform = torch._C._are_functorch_transforms_active
_is_tracing = torch._C._is_tracing

_USE_AUTOGRAD = "Where there is a gradient, use backward() or torch.autograd.grad."


def is_causal_bias(value: object) -> bool:
    """Whether torch.nn.attention.bias made it. Its elements are then uninitialised memory."""
    if type(value) in _PLAIN:
        return False
    from torch.nn.attention.bias import CausalBias  # Not before, as it imports the compiler.

    return isinstance(value, CausalBias)


def has_own_meaning(tensor: Tensor) -> bool:
    """Whether it is of a subclass that redefines PyTorch's functions, and would not redefine ours.

    One with a `__torch_dispatch__` is handed each operator, and can refuse it.
    """
    return type(tensor) not in _PLAIN and _redefines_functions(type(tensor))


def _redefines_functions(kind: Any) -> bool:
    function = getattr(kind.__torch_function__, "__func__", kind.__torch_function__)
    usual = (Tensor.__dict__["__torch_function__"].__func__, torch.nn.Parameter.__torch_function__)
    return function not in usual and kind.__torch_dispatch__ is Tensor.__torch_dispatch__


# PyTorch 2.8 cannot trace those comparisons. This is torch.compiler.assume_constant_result, without
# its slow import of the compiler.
cast(Any, _redefines_functions)._dynamo_marked_constant = True


def _describe(value: Any) -> str:
    if not isinstance(value, Tensor):
        text = repr(value)
        return text if len(text) <= 80 else f"an object of type {type(value).__name__}"
    if is_causal_bias(value):
        return f"causal_{value.variant.name.lower()}({value.seq_len_q}, {value.seq_len_kv})"
    if has_own_meaning(value):
        return type(value).__name__
    dtype, layout = (str(each).removeprefix("torch.") for each in (value.dtype, value.layout))
    if value.is_nested:
        return f"nested {dtype} on {value.device}"
    text = f"{dtype}{list(value.shape)} on {value.device}"
    return text if layout == "strided" else f"{layout} {text}"


class Refusal(RuntimeError):
    """Keeps its parts, so that a public function can repeat it with the caller's own arguments."""

    complaint: str
    advice: str


def refusal(
    operator: str, complaint: str, arguments: Mapping[str, object], advice: str = ""
) -> Refusal:
    passed = ", ".join([f"{name} = {_describe(value)}" for name, value in arguments.items()])
    error = Refusal(f"wavemma.{operator} {complaint} {passed}{'. ' if advice else ''}{advice}")
    error.complaint, error.advice = complaint, advice
    return error


class Given:
    """A call's arguments, so that a refusal can say what was passed."""

    def __init__(self, operator: str, **arguments: object) -> None:
        self.operator = operator
        self.arguments = arguments
        devices = [each.device for each in arguments.values() if isinstance(each, Tensor)]
        self.require(all(each == devices[0] for each in devices), "tensors on one device")

    def refuse(self, wanted: str) -> NoReturn:
        passed = {name: value for name, value in self.arguments.items() if value is not None}
        raise refusal(self.operator, f"takes {wanted}, but got", passed)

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
    return _dispatch_modes() > 0 or _has_function_mode() or _has_transform() or _is_tracing()


def _is_under_func_grad(tensor: Tensor) -> bool:
    """Whether torch.func.grad, vjp or jacrev wants this tensor's gradient."""
    functorch = torch._C._functorch
    while functorch.is_functorch_wrapped_tensor(tensor):
        if functorch.is_gradtrackingtensor(tensor) and tensor.requires_grad:
            return torch.is_grad_enabled()
        tensor = functorch.get_unwrapped(tensor)
    return False


def may_have_tangent(tensor: Tensor) -> bool:
    # Of nested transforms, only the innermost would show its tangent.
    return _has_transform() or forward_ad.unpack_dual(tensor).tangent is not None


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
    tensors goes straight to the implementation. A schema has its tensors first, and the other
    arguments are plain Python values, which `checked` sees to.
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
        self._name = name
        self._run = run
        self._tensors = schema.partition("->")[0].count("Tensor")
        backward = backward or (lambda *_: _no_gradient(name))
        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        function = type(f"wavemma_{name}", (torch.autograd.Function,), methods)
        # `apply` without its search for functorch's tensors, which takes microseconds.
        self._record: Any = cast(Any, super)(torch.autograd.Function, function).apply

    def _refuse_any(self, test: Callable[[Tensor], bool], arguments: Any, complaint: str) -> None:
        for each in arguments[: self._tensors]:
            if each is not None and test(each):
                raise refusal(self._name, complaint, {"a tensor": each}, _USE_AUTOGRAD)

    def __call__(self, *arguments: Any) -> Any:
        if forward_ad._current_level >= 0:  # The operator would take a tangent for zero.
            complaint = "takes no tangents of forward-mode differentiation, but got one among"
            self._refuse_any(may_have_tangent, arguments, complaint)
        if is_dynamo_compiling():
            return self.op(*arguments)
        if _is_watched():
            complaint = "takes no tensors of torch.func.grad, vjp or jacrev, but got one among"
            self._refuse_any(_is_under_func_grad, arguments, complaint)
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
