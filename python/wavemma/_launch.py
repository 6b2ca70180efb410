"""Calls a kernel's library on tensors. kernels/call.hpp is the other side.

All that follows from shapes, strides and types is decided once, in a `Plan`. A later call with the
same signature only allocates its results and passes addresses.
"""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._build import Kernel, Target, build
from ._operator import refusal
from .tools.cxx import UserError
from .tools.cxx.arguments import Request
from .tools.cxx.gpus import check_names

_MOST_OPERANDS = 12
_MOST_NUMBERS = 5
_MOST_SIGNATURES = 4096
LARGEST_SIZE = 1 << 30

#: The library's name for each element type.
TYPES = {
    torch.float16: "float16_t",
    torch.bfloat16: "bfloat16_t",
    torch.float32: "float32_t",
    torch.float64: "float64_t",
    torch.float8_e4m3fn: "float8_t",
    torch.float8_e5m2: "bfloat8_t",
    torch.float8_e4m3fnuz: "float8_fnuz_t",
    torch.float8_e5m2fnuz: "bfloat8_fnuz_t",
    torch.bool: "bool",
}

Copy = Callable[[Tensor], Tensor]

_model = os.environ.get("WAVEMMA_MODEL", "").strip().lower() or None
_launchers: dict[tuple[object, ...], Callable[..., Any]] = {}


def use_model(gpu: str | None) -> None:
    """Has CPU tensors run on the CPU model of a GPU, such as "gfx942". None refuses them again."""
    global _model
    if gpu is not None:
        gpu = gpu.strip().lower()
        try:
            check_names(Request(models=[gpu]))
        except UserError as error:
            raise ValueError(f"wavemma.use_model: {error}") from None
    _model = gpu
    _launchers.clear()


def _target_of(device: torch.device, operator: str) -> Target:
    if device.type == "cuda":
        facts = torch.cuda.get_device_properties(device)
        if torch.version.hip:
            return Target(facts.gcnArchName.partition(":")[0])
        name = f"sm_{facts.major}{facts.minor}"
        return Target("sm_90a" if name == "sm_90" else name)  # Plain sm_90 has no wgmma.
    if device.type == "cpu" and _model is not None:
        return Target(_model, is_model=True)
    raise refusal(
        operator,
        "takes tensors on a CUDA or ROCm GPU, but got",
        {"device": str(device)},
        "CPU tensors run on the slow CPU model after wavemma.use_model('gfx942'), or with "
        "WAVEMMA_MODEL=gfx942.",
    )


@cache
def _entry(kernel: Kernel, target: Target) -> Callable[[bytes, bytes], bytes | None]:
    path = build(kernel, target)
    try:
        entry = ctypes.CDLL(str(path)).wavemma_launch
    except OSError as error:
        raise RuntimeError(
            f"wavemma cannot load a kernel: {error}. Delete {path} to have it compiled again."
        ) from error
    entry.restype = ctypes.c_char_p
    return entry


class Operand(NamedTuple):
    """How a kernel sees a tensor."""

    #: At most four dimensions, at the address of the tensor or its copy. None if it was left out.
    view: Tensor | None
    #: Makes the copy, if the kernel cannot take the tensor itself.
    copy: Copy | None = None


def operand(tensor: Tensor | None, fits: bool, copy: Copy = Tensor.contiguous) -> Operand:
    return Operand(tensor) if tensor is None or fits else Operand(copy(tensor), copy)


def contiguous(tensor: Tensor | None) -> Operand:
    return operand(tensor, tensor is None or tensor.is_contiguous())


class Plan(NamedTuple):
    kernel: Kernel
    #: For the first arguments, in order.
    inputs: Sequence[Operand]
    #: Views of the results.
    outputs: Sequence[Tensor]
    numbers: Sequence[float] = ()
    #: Whether the kernel may leave part of a result unwritten, which then is to be zero.
    clears: bool = False


def _fixed_part(plan: Plan, device: torch.device, operator: str) -> bytes:
    words: list[int] = []
    for view in (*(each.view for each in plan.inputs), *plan.outputs):
        shape, strides = ((), ()) if view is None else (view.shape, view.stride())
        if max(shape, default=0) > LARGEST_SIZE:
            raise refusal(operator, "takes sizes up to 2^30, but got", {"size": max(shape)})
        words += [*(1, 1, 1, 1, *shape)[-4:], *(0, 0, 0, 0, *strides)[-4:]]
    words += [0] * (8 * _MOST_OPERANDS - len(words))
    numbers = [*plan.numbers, *[0] * (_MOST_NUMBERS - len(plan.numbers))]
    head = (device.index or 0, len(plan.inputs))
    return struct.pack(f"2q{len(numbers)}d{len(words)}q", *head, *numbers, *words)


def _launcher(
    operator: str, plan: Plan | None, results: Sequence[Tensor], target: Target
) -> Callable[..., Any]:
    """A function of the operator's arguments. With no plan, the results are zeros."""
    device = results[0].device
    layouts = [(tuple(each.shape), each.stride(), each.dtype) for each in results]
    single = len(results) == 1

    def zeros(*_: object) -> Any:
        made = [torch.empty_strided(s, t, dtype=d, device=device).zero_() for s, t, d in layouts]
        return made[0] if single else tuple(made)

    if plan is None:
        return zeros

    entry = _entry(plan.kernel, target)
    fixed = _fixed_part(plan, device, operator)
    count = len(plan.inputs)
    unused = _MOST_OPERANDS - count - len(results)
    pack = struct.Struct(f"{4 + count + len(results)}Q{8 * unused}x").pack
    # Only these are kept: the plan's views would keep the first call's tensors alive.
    copies = [(index, each.copy) for index, each in enumerate(plan.inputs) if each.copy]
    clears = plan.clears
    gpu = None if target.is_model else device.index
    # Inductor's allocation, on the current device, takes half the time of the public one.
    allocate = getattr(torch._C._dynamo.guards, f"_empty_strided_{device.type}")
    scratch_bytes = -1

    def launch(*arguments: Any) -> Any:
        nonlocal scratch_bytes
        # The public forms of these two calls take microseconds.
        if gpu is not None and torch._C._cuda_getDevice() != gpu:
            with torch.cuda.device(gpu):
                return launch(*arguments)
        stream = 0 if gpu is None else torch._C._cuda_getCurrentRawStream(gpu)

        made = [allocate(*each) for each in layouts]
        if clears:
            for each in made:
                each.zero_()
        tensors = [*arguments[:count], *made]
        for index, copy in copies:
            tensors[index] = copy(tensors[index])
        addresses = [0 if each is None else each.data_ptr() for each in tensors]

        if scratch_bytes < 0:
            needed = ctypes.c_size_t()
            # A refusal is reported by the call itself.
            entry(fixed, pack(stream, 0, 0, ctypes.addressof(needed), *addresses))
            scratch_bytes = needed.value
        at = 0
        if scratch_bytes:
            # The allocator gives it only to later work of this stream.
            scratch = allocate((scratch_bytes,), (1,), torch.uint8)
            at = scratch.data_ptr()
        if fault := entry(fixed, pack(stream, at, scratch_bytes, 0, *addresses)):
            inputs = {f"input {i}": t for i, t in enumerate(tensors[:count]) if t is not None}
            raise refusal(operator, "failed on", inputs, fault.decode())
        return made[0] if single else tuple(made)

    return launch


def planned(
    operator: str, results_of: Callable[..., Any], plan_of: Callable[..., Plan | None]
) -> Callable[..., Any]:
    """Joins `results_of(*arguments)`, which checks them and allocates the results, and
    `plan_of(results, *arguments)` into an operator's implementation."""

    def prepare(*arguments: Any) -> Callable[..., Any]:
        results = results_of(*arguments)
        listed = (results,) if isinstance(results, Tensor) else results
        target = _target_of(listed[0].device, operator)
        with torch.no_grad():
            plan = plan_of(results, *arguments) if any(t.numel() for t in listed) else None
        return _launcher(operator, plan, listed, target)

    def run(*arguments: Any) -> Any:
        # One flat tuple is the quickest to build, hash and compare.
        parts: list[object] = [operator]
        for a in arguments:
            if a is not None and isinstance(a, Tensor):
                parts += a.shape, a.stride(), a.dtype, a.device, a.data_ptr() & 15
            else:
                parts.append(a)
        signature = tuple(parts)
        launcher = _launchers.get(signature)
        if launcher is None:
            if len(_launchers) >= _MOST_SIGNATURES:
                _launchers.clear()
            launcher = _launchers[signature] = prepare(*arguments)
        return launcher(*arguments)

    return run
