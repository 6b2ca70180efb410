"""What every call does with arguments of the wrong kind, and how it words a refusal."""

import inspect

import pytest
import torch
from checks import exactly, refuses
from torch.autograd import forward_ad
from torch.testing._internal.two_tensor import TwoTensor

import wavemma

NAMES = ["matmul", "linear", "scaled_dot_product_attention", "packed_attention", "paged_attention"]
NAMES += ["grouped_mm", "scaled_mm", "int4_linear", "sparse_linear", "pack_int4", "compress_2_4"]
attention = wavemma.scaled_dot_product_attention


@pytest.fixture
def good(rand, ints):
    """Returns a function and the arguments of a good call, by name."""
    x, q, cache, one = rand(4, 32), rand(2, 2, 8), rand(1, 4, 2, 8), rand(1).float()
    bytes_, codes, starts = x.to(torch.float8_e4m3fn), x.abs().byte(), ints([0, 2])
    arguments = {
        "matmul": [x, x.t()],
        "linear": [x, x, rand(4)],
        "scaled_dot_product_attention": [cache, cache, cache, rand(2, 2)],
        "packed_attention": [q, q, q, starts, starts],
        "paged_attention": [q, cache, cache, ints([[0], [0]]), ints([2, 3])],
        "grouped_mm": [x, rand(2, 8, 32).mT, ints([1, 4])],
        "scaled_mm": [bytes_, bytes_.t(), one, one, rand(4), None, torch.bfloat16],
        "int4_linear": [x, wavemma.pack_int4(codes, rand(4, 1).half()), rand(4)],
        "sparse_linear": [x, wavemma.compress_2_4(x * 0), rand(4)],
        "pack_int4": [codes, rand(4, 1), codes[:, :1]],
        "compress_2_4": [x * 0],
    }

    def of(name):
        function = getattr(wavemma, name)
        return function, inspect.signature(function).bind(*arguments[name]).arguments

    return of


def refuses_with(function, arguments, name, value, *words):
    changed = {**arguments, name: value}
    refuses(lambda: function(**changed), f"wavemma.{function.__name__} takes", *words)


def tensors_of(arguments):
    return [(name, each) for name, each in arguments.items() if isinstance(each, torch.Tensor)]


@pytest.mark.parametrize("operator", NAMES)
def test_objects_of_the_wrong_kind(good, operator):
    function, arguments = good(operator)
    function(**arguments)
    for name, parameter in inspect.signature(function).parameters.items():
        refuses_with(function, arguments, name, [1], f"{name} as", f"{name} = [1]")
        if parameter.default is not None:
            refuses_with(function, arguments, name, None, f"{name} as", f"{name} = None")


def test_settings_of_the_wrong_kind_after_an_equal_one(good):
    function, arguments = good("scaled_dot_product_attention")
    function(**arguments, window=1)
    refuses_with(function, arguments, "window", 1.0, "an integer", "window = 1.0")
    refuses_with(function, arguments, "window", True, "an integer", "window = True")
    refuses_with(function, arguments, "is_causal", 0, "True or False", "is_causal = 0")
    refuses_with(function, arguments, "scale", torch.ones(2), "a number", "float32[2]")


def test_numpys_numbers_are_numbers(rand):
    numpy = pytest.importorskip("numpy")
    q = rand(1, 1, 5, 8)
    found = attention(q, q, q, scale=numpy.float32(0.5), window=numpy.int64(2))
    exactly(found, attention(q, q, q, scale=0.5, window=2))


@pytest.mark.filterwarnings("ignore:.*(prototype|beta)")
@pytest.mark.parametrize("operator", NAMES)
def test_nested_and_sparse_tensors(good, operator):
    function, arguments = good(operator)
    for name, tensor in tensors_of(arguments):
        rows = torch.ones(2, 8, device=tensor.device)
        for word, value in [
            ("nested", torch.nested.nested_tensor([rows, rows[:1]])),
            ("nested", torch.nested.nested_tensor([rows, rows[:1]], layout=torch.jagged)),
            ("sparse_coo", tensor.float().to_sparse().to(tensor.dtype)),
            ("sparse_csr", rows.to_sparse_csr()),
        ]:
            refuses_with(function, arguments, name, value, f"{name} as a dense", f"{name} = {word}")


class Tagged(torch.Tensor):
    """Its elements mean what they say."""


class Doubled(torch.Tensor):
    """Stands for twice its elements, which only its `__torch_function__` knows."""

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        result = super().__torch_function__(func, types, args, kwargs)
        return 2 * result if func is torch.nn.functional.linear else result


@pytest.mark.parametrize("operator", NAMES)
def test_subclasses_with_a_meaning_of_their_own(good, operator):
    function, arguments = good(operator)
    function(**arguments)
    for name, tensor in tensors_of(arguments):
        refuses_with(function, arguments, name, tensor.as_subclass(Doubled), f"{name} = Doubled")
        function(**{**arguments, name: tensor.as_subclass(Tagged)})


def test_subclasses_when_compiled_or_wrapped(whole):
    x = whole(4, 8)
    wanted = x.double() @ x.double().t()
    torch.compiler.reset()
    compiled = torch.compile(wavemma.linear, backend="eager", fullgraph=True)
    exactly(compiled(torch.nn.Parameter(x), x), wanted)
    exactly(compiled(x, x.as_subclass(Tagged)).as_subclass(torch.Tensor), wanted)
    compiled = torch.compile(wavemma.linear, backend="eager")
    refuses(lambda: compiled(x, x.as_subclass(Doubled)), "weight = Doubled")
    refuses(lambda: wavemma.linear(x, torch.nn.UninitializedParameter()), "UninitializedParameter")
    # A subclass with a `__torch_dispatch__` sees the operator, and decides for itself.
    with forward_ad.dual_level():
        exactly(wavemma.linear(x, TwoTensor(x, -x)).b, -wanted)


def test_refusals_name_the_callers_own_arguments(rand, ints):
    tokens, starts = rand(7, 2, 12), ints([0, 7])

    def packed():
        return wavemma.packed_attention(tokens, tokens, tokens, starts, starts)

    refuses(packed, "multiple of 8", "q = bfloat16[7, 2, 12]")
    refuses(torch.compile(packed, backend="eager"), "q = bfloat16[7, 2, 12]")
    refuses(lambda: attention(tokens, tokens, tokens, window=0), "query = bfloat16[7, 2, 12]")
    weight = wavemma.pack_int4(rand(4, 40).abs().byte(), rand(4, 1))
    refuses(lambda: wavemma.int4_linear(rand(3, 40), weight, rand(5)), "x = bfloat16[3, 40]")
    tokens, starts = rand(7, 2, 8).cpu(), starts.cpu()
    wavemma.use_model(None)
    refuses(packed, "wavemma.packed_attention takes", "[7, 2, 8] on cpu", "use_model")


def test_a_compiled_call_checks_its_arguments(rand):
    torch.compiler.reset()
    x = rand(1, 1, 4, 8)
    refuses(lambda: torch.compile(wavemma.linear, backend="eager")(x, None), "weight = None")
    compiled = torch.compile(attention, backend="eager")
    refuses(lambda: compiled(x, x, x, is_causal=None), "is_causal = None")


def test_compiled_calls_do_not_share_a_limit_on_recompiling(good):
    torch.compiler.reset()
    with torch._dynamo.config.patch(recompile_limit=1):
        for operator in NAMES[:3]:
            function, arguments = good(operator)
            torch.compile(function, backend="eager", fullgraph=True)(**arguments)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("operator", [name for name in NAMES[:-2] if name != "scaled_mm"])
def test_other_ways_to_differentiate(good, operator):
    function, arguments = good(operator)
    name, x = tensors_of(arguments)[0]

    def call(tensor):
        return function(**{**arguments, name: tensor})

    words = (f"wavemma.{operator} takes", f"{name} = bfloat16", "torch.autograd.grad")
    refuses(lambda: torch.func.grad(lambda t: call(t).sum())(x), "torch.func.grad", *words)
    refuses(lambda: torch.func.jacrev(call)(x), "torch.func.grad", *words)
    refuses(lambda: torch.func.jvp(call, (x,), (x,)), "forward-mode", *words)
    refuses(lambda: torch.func.jacfwd(call)(x), "forward-mode", *words)
    wanted = call(x)
    with forward_ad.dual_level():
        refuses(lambda: call(forward_ad.make_dual(x, x)), "forward-mode", *words)
        exactly(call(x), wanted)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("name", ["scale", "softcap"])
@pytest.mark.parametrize("operator", NAMES[2:5])
def test_a_setting_gets_no_gradient(good, operator, name):
    function, arguments = good(operator)
    wanted = function(**arguments, **{name: 0.5})
    learned = torch.nn.Parameter(torch.tensor(0.5))
    refuses_with(function, arguments, name, learned, f"{name} as a constant", "requires grad")
    torch.compiler.reset()
    compiled = torch.compile(function, backend="eager")
    refuses(lambda: compiled(**arguments, **{name: learned}), f"{name} as a constant")
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.tensor(0.5), torch.tensor(1.0))
        refuses_with(function, arguments, name, dual, f"{name} as a constant")
    with torch.no_grad():
        exactly(function(**arguments, **{name: learned}), wanted)
    exactly(compiled(**arguments, **{name: learned.detach()}), wanted)
