import weakref

import pytest
import torch
from checks import agree, exactly, extended, nearly, refuses, slow
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

import wavemma

ACTIVATIONS = {
    None: lambda x: x,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "silu": functional.silu,
}


def layer(x, weight, bias=None, activation=None):
    return ACTIVATIONS[activation](functional.linear(x, weight, bias))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((19, 37), (37, 70)),
        ((9,), (9,)),
        ((9,), (9, 5)),
        ((5, 9), (9,)),
        ((9,), (2, 9, 5)),
        ((2, 5, 9), (9,)),
        ((2, 3, 5, 9), (9, 4)),
        ((5, 9), (3, 9, 4)),
        ((2, 1, 5, 9), (3, 9, 4)),
        ((2, 1, 2, 3, 9), (2, 1, 9, 4)),
        ((3, 1, 9), (9, 4)),
        ((4, 1), (1, 4)),
        ((0, 9), (9, 4)),
        ((5, 0), (0, 4)),
        ((0, 5, 9), (9, 4)),
    ],
)
def test_matmul_and_its_gradients(whole, left, right):
    a, b = whole(*left, grad=True), whole(*right, grad=True)
    agree(wavemma.matmul, torch.matmul, a, b, compare=exactly)


def test_a_long_k_is_split_in_scratch_memory(whole):
    agree(wavemma.matmul, torch.matmul, whole(8, 4096), whole(16, 4096).t(), compare=exactly)


@extended
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64], ids=str)
def test_other_types(rand, dtype):
    x, weight, bias = rand(33, 40, dtype=dtype), rand(20, 40, dtype=dtype), rand(20, dtype=dtype)
    agree(wavemma.matmul, torch.matmul, x, weight.t())
    agree(wavemma.linear, layer, x, weight, bias, "gelu")


class Copies(TorchDispatchMode):
    """Counts the copies that an implementation makes."""

    count = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.count += op.name() in ("aten::clone", "aten::contiguous", "aten::copy_")
        if op.namespace != "wavemma":
            return op(*args, **kwargs or {})
        with self:
            return op._op_dk(torch._C.DispatchKey.CompositeExplicitAutograd, *args)


@pytest.mark.parametrize(
    ("make", "copies"),
    [
        (lambda new: (new(9, 5).t(), new(9, 4)), 0),
        (lambda new: (new(7, 12)[1:, 3:], new(5, 11)[1:, 1:10].t()), 0),
        (lambda new: (new(10, 9)[::2], new(9, 4)), 0),
        (lambda new: (new(9, 3)[:, 0], new(9, 4)), 0),
        (lambda new: (new(2, 5, 3, 9).transpose(1, 2), new(2, 4, 3, 9).permute(0, 2, 3, 1)), 0),
        (lambda new: (new(5, 9).expand(3, 5, 9), new(3, 9, 4)), 0),
        (lambda new: (new(3, 7, 9)[:, :5], new(9, 4)), 0),
        (lambda new: (new(9, 3, 1).permute(1, 2, 0), new(9, 4)), 0),
        (lambda new: (new(9).expand(3, 1, 9), new(9, 4)), 0),
        (lambda new: (new(5, 18)[:, ::2], new(9, 4)), 1),
        (lambda new: (new(1, 9).expand(5, 9), new(9, 1).expand(9, 4)), 2),
        (lambda new: (new(2, 2, 2, 5, 9).permute(2, 1, 0, 3, 4), new(9, 4)), 1),
    ],
)
def test_strides_are_copied_only_if_the_gemm_cannot_take_them(whole, make, copies):
    a, b = make(whole)
    agree(wavemma.matmul, torch.matmul, a, b, compare=exactly)
    with Copies() as counted:
        wavemma.matmul(a, b)
    assert counted.count == copies


@pytest.mark.parametrize("shape", [(24,), (7, 24), (2, 3, 24), (0, 24)])
def test_linear_and_its_gradients(whole, shape):
    x, weight = whole(*shape, grad=True), whole(70, 24, grad=True)
    agree(wavemma.linear, layer, x, weight, compare=exactly)
    agree(wavemma.linear, layer, x, weight, whole(140)[::2].requires_grad_(), compare=exactly)


def test_with_no_features_linear_gives_its_bias(whole):
    agree(wavemma.linear, layer, whole(3, 0), whole(5, 0), whole(5), compare=exactly)


@pytest.mark.parametrize("activation", ["gelu", slow("relu"), slow("gelu_tanh"), slow("silu")])
def test_activations(rand, activation):
    x, weight, bias = rand(9, 8), rand(70, 8), rand(70)
    agree(wavemma.linear, layer, x, weight, None, activation)
    exactly(
        wavemma.linear(x, weight, None, activation.upper()),
        wavemma.linear(x, weight, None, activation),
    )
    fused = wavemma.linear(x, weight, bias, activation).double()
    wanted = layer(x.double(), weight.double(), bias.double(), activation)
    # One rounding, which tells the two forms of GELU apart.
    torch.testing.assert_close(fused, wanted, rtol=2**-8, atol=1e-5)
    leaves = [each.requires_grad_() for each in (x, weight, bias)]
    agree(wavemma.linear, layer, *leaves, activation)
    agree(torch.ops.wavemma.linear, layer, *leaves, activation)


def test_second_derivatives(whole):
    def slope(product):
        return lambda a, b: torch.autograd.grad(product(a, b).square().sum(), a, create_graph=True)[
            0
        ]

    a, b = whole(3, 4, grad=True), whole(4, 2, grad=True)
    agree(slope(wavemma.matmul), slope(torch.matmul), a, b)


def test_autocast(rand, device):
    x, weight = rand(5, 8, dtype=torch.float32), rand(6, 8, dtype=torch.float32, grad=True)
    with torch.autocast(device, torch.bfloat16):
        found, wanted = wavemma.linear(x, weight), functional.linear(x, weight)
    assert found.dtype == torch.bfloat16
    nearly(found, wanted)
    found.sum().backward()
    nearly(weight.grad.bfloat16(), x.sum(0).expand(6, 8))


def test_a_remembered_plan_keeps_no_tensor_alive(whole):
    a = whole(5, 18)[:, ::2]
    result = wavemma.matmul(a, whole(9, 4))
    watched = [weakref.ref(each.untyped_storage()) for each in (a, result)]
    del a, result
    assert [each() for each in watched] == [None, None]


def test_refusals_say_what_was_passed_and_what_is_taken(rand, device):
    a = rand(2, 3)
    refuses(lambda: wavemma.matmul(a, a), "matmul", "[..., k, n]", f"bfloat16[2, 3] on {device}")
    refuses(lambda: wavemma.matmul(a, a.t().half()), "of one type", "b = float16[3, 2]")
    refuses(lambda: wavemma.matmul(a.int(), a.t().int()), "float32", "a = int32[2, 3]")
    refuses(lambda: wavemma.matmul(a[0, 0], a), "at least one dimension")
    refuses(lambda: wavemma.matmul(rand(2, 2, 3), rand(3, 3, 2)), "broadcast")
    refuses(lambda: wavemma.matmul(a, a.t().to("meta")), "one device", "on meta")
    refuses(lambda: wavemma.linear(a, a, rand(3)), "bias of [n]", "bias = bfloat16[3]")
    refuses(lambda: wavemma.linear(a, a, None, "tanh"), "'silu'", "activation = 'tanh'")


def test_cpu_tensors_need_a_request():
    wavemma.use_model(None)
    refuses(lambda: wavemma.matmul(torch.ones(2), torch.ones(2)), "on cpu", "use_model")
    with pytest.raises(ValueError, match="did you mean gfx942"):
        wavemma.use_model("gfx924")
