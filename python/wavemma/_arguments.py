"""Checks the kinds of a public call's arguments, and words its refusals in the caller's terms.

A function's annotations say what it takes. The verdict on each combination of Python types is
remembered, so a good call pays for one look-up. What the types do not show, such as a sparse
layout, makes the call fail, and is looked for only then.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from numbers import Integral, Real
from typing import Any, NoReturn, TypeVar, cast

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from ._operator import Refusal, has_own_meaning, is_causal_bias, may_have_tangent, refusal

Function = TypeVar("Function", bound=Callable[..., Any])

#: For each annotation, its words, the types that are taken as they are, and those to convert.
_KINDS: dict[str, tuple[str, tuple[type, ...], tuple[type, ...]]] = {
    "Tensor": ("a tensor", (Tensor,), ()),
    "bool": ("True or False", (bool, torch.SymBool), ()),
    "int": ("an integer", (int, torch.SymInt), (Integral,)),
    "float": ("a number", (float, int, torch.SymFloat, torch.SymInt), (Real,)),
    "str": ("a string", (str,), ()),
    "torch.dtype": ("a torch.dtype", (torch.dtype,), ()),
    "Int4Weight": ("what pack_int4 made", (torch.nn.Module,), ()),
    "SparseWeight": ("what compress_2_4 made", (torch.nn.Module,), ()),
    "None": ("None", (), ()),
}


def _refuse(operator: str, name: str, value: object, wanted: str, advice: str = "") -> NoReturn:
    error = refusal(operator, f"takes {name} as {wanted}, but got", {name: value}, advice)
    raise RuntimeError(error.args[0]) from None


def _check_tensor(operator: str, name: str, tensor: Tensor) -> None:
    if has_own_meaning(tensor):
        if name == "attn_mask" and is_causal_bias(tensor):
            return
        wanted = "a tensor whose class does not override __torch_function__"
        advice = "If its elements are the values that you mean, pass x.as_subclass(torch.Tensor)."
        _refuse(operator, name, tensor, wanted, advice)
    if tensor.is_nested:
        advice = "Pad it, or for attention give its tokens and offsets to packed_attention."
        _refuse(operator, name, tensor, "a dense tensor", advice)
    if tensor.layout != torch.strided:
        advice = "Call to_dense(), or for a 2:4 sparse weight use compress_2_4 and sparse_linear."
        _refuse(operator, name, tensor, "a dense tensor", advice)


def _constant(operator: str, name: str, tensor: Tensor) -> Any:
    """The number in a tensor of one element. Reading it would drop a derivative in silence."""
    if tensor.requires_grad and torch.is_grad_enabled():
        advice = "It requires grad, and would get none. Detach it"
        advice += ", or to learn it multiply the query by it." if name == "scale" else "."
        _refuse(operator, name, tensor, "a constant", advice)
    if forward_ad._current_level >= 0 and may_have_tangent(tensor):
        _refuse(operator, name, tensor, "a constant", "Its forward-mode tangent would be lost.")
    if is_dynamo_compiling():
        torch._dynamo.graph_break(f"wavemma.{operator} reads {name} on the host. Pass a number.")
    return tensor.item()


def _accepted(operator: str, name: str, annotation: str, value: Any) -> Any:
    """The value itself, or the Python number that it stands for."""
    if (value is None and annotation.endswith("None")) or isinstance(value, torch.fx.Proxy):
        return value
    kind = annotation.removesuffix(" | None")
    words, taken, converted = _KINDS[kind]
    number = value
    if isinstance(value, Tensor):
        _check_tensor(operator, name, value)
        if kind in ("bool", "int", "float") and value.numel() == 1:
            number = _constant(operator, name, value)
    if kind == "bool" or not isinstance(number, bool):
        if isinstance(number, taken):
            return number
        if issubclass(type(number), converted):
            return int(number) if kind == "int" else float(number)
    _refuse(operator, name, value, words if kind == annotation else f"{words} or None")


# Written out for each function, since *args and **kwargs would add half a microsecond to a call.
_WRAPPER = """
def {name}({parameters}):
    if is_dynamo_compiling() or ({types},) not in known:
        {values}, = accept({values})
    try:
        return function({arguments})
    except Exception as error:
        explain(error, {values})
        raise
"""


def checked(function: Function) -> Function:
    """Decorates a public function. Each of its annotations is in `_KINDS`, perhaps with None."""
    operator = function.__name__
    parameters = list(inspect.signature(function).parameters.values())
    annotations = tuple((each.name, each.annotation) for each in parameters)
    known: set[tuple[type, ...]] = set()

    def accept(*values: Any) -> list[Any]:
        accepted = [_accepted(operator, *each, value) for each, value in zip(annotations, values)]
        if not is_dynamo_compiling():
            known.add(tuple(map(type, accepted)))
        return accepted

    def explain(error: Exception, *values: Any) -> None:
        accept(*values)
        if isinstance(error, Refusal):
            # The operator saw the tensors after they were reshaped, padded or cast.
            given = {p.name: v for p, v in zip(parameters, values) if v is not p.default}
            raise refusal(operator, error.complaint, given, error.advice) from None

    by_place = [each.name for each in parameters if each.kind != each.KEYWORD_ONLY]
    by_name = [each.name for each in parameters if each.kind == each.KEYWORD_ONLY]
    source = _WRAPPER.format(
        name=operator,
        parameters=", ".join([*by_place, "*", *by_name] if by_name else by_place),
        values=", ".join(by_place + by_name),
        types=", ".join(f"type({name})" for name in by_place + by_name),
        arguments=", ".join([*by_place, *(f"{name}={name}" for name in by_name)]),
    )
    scope: dict[str, Any] = {"function": function, "accept": accept, "explain": explain}
    scope.update(known=known, is_dynamo_compiling=is_dynamo_compiling)
    exec(compile(source, f"<wavemma.{operator}>", "exec"), scope)
    wrapper, original = scope[operator], inspect.unwrap(function)
    wrapper.__defaults__, wrapper.__kwdefaults__ = original.__defaults__, original.__kwdefaults__
    return cast(Function, wraps(function)(wrapper))
