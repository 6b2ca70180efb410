"""Comparisons with PyTorch in float64."""

import pytest
import torch

extended = pytest.mark.extended


def slow(*values):
    """A parameter that needs a kernel of its own."""
    return pytest.param(*values, marks=extended)


def exactly(found, wanted):
    # RDNA 3's matrix instructions do not add even small integers exactly.
    on_amd = found.is_cuda and torch.version.hip
    if on_amd and torch.cuda.get_device_properties(found.device).gcnArchName.startswith("gfx11"):
        nearly(found, wanted)
    else:
        torch.testing.assert_close(found, wanted.to(found.dtype), rtol=0, atol=0)


def nearly(found, wanted):
    """To a few roundings of the largest element."""
    units = 4 if found.element_size() == 2 else 32
    largest = wanted.abs().max().item() if wanted.numel() else 0
    slack = units * torch.finfo(found.dtype).eps / 2 * largest
    torch.testing.assert_close(found.double(), wanted.double(), rtol=0, atol=slack)


def widened(value):
    if not (isinstance(value, torch.Tensor) and value.is_floating_point()):
        return value
    return value.detach().double().requires_grad_(value.requires_grad)


def agree(ours, theirs, *arguments, compare=nearly, **options):
    """Compares the results, and the gradient of each argument that wants one."""
    wide = [widened(each) for each in arguments]
    found, wanted = ours(*arguments, **options), theirs(*wide, **options)
    compare(found, wanted)
    if wanted.requires_grad:
        grad = torch.randint_like(found, -2, 3)
        leaves = [i for i, each in enumerate(arguments) if getattr(each, "requires_grad", False)]
        own = torch.autograd.grad(found, [arguments[i] for i in leaves], grad)
        right = torch.autograd.grad(wanted, [wide[i] for i in leaves], grad.double())
        for x, y in zip(own, right):
            compare(x, y)
    return found


def refuses(call, *words):
    with pytest.raises(RuntimeError) as caught:
        call()
    for word in words:
        assert word in str(caught.value)
