"""Every operator under opcheck, torch.compile, streams and graphs; and the samples."""

import re
import runpy
import sys
from pathlib import Path

import pytest
import torch
from checks import exactly, extended, slow
from torch.utils._python_dispatch import TorchDispatchMode

import wavemma

ROOT = Path(__file__).resolve().parents[2]
NAMES = ["matmul", "linear", "attention", "masked", "packed", "paged"]
NAMES += ["grouped", "along_k", "scaled", "int4", "sparse"]
attention = wavemma.scaled_dot_product_attention


@pytest.fixture
def calls(rand, ints, device):
    """For each name, a function and its tensors."""
    x, w, bias = rand(6, 32, grad=True), rand(8, 32, grad=True), rand(8, grad=True)
    qkv = [rand(2, 5, heads, 8).transpose(1, 2).requires_grad_() for heads in (2, 1, 1)]
    tokens = [rand(7, 1, 8, grad=True) for _ in "qkv"]
    cache, one, plain = rand(3, 4, 1, 8), rand(1).float(), x.detach()
    bytes_ = plain.to(torch.float8_e4m3fn)
    packed = wavemma.pack_int4((w.abs() * 3).byte(), rand(8, 1).half())
    compressed = wavemma.compress_2_4(w * (torch.arange(32, device=device) % 2))
    return {
        "matmul": (wavemma.matmul, [rand(2, 4, 6, grad=True), x]),
        "linear": (wavemma.linear, [x, w, bias]),
        "attention": (lambda *t: attention(*t, is_causal=True, enable_gqa=True, window=3), qkv),
        "masked": (lambda *t: attention(*t, scale=0.5), [*qkv, rand(5, 5, grad=True)]),
        "packed": (wavemma.packed_attention, [*tokens, ints([0, 3, 7]), ints([0, 2, 7])]),
        "paged": (
            wavemma.paged_attention,
            [rand(2, 2, 8), cache, -cache, ints([[2, 0], [1, 0]]), ints([6, 3])],
        ),
        "grouped": (wavemma.grouped_mm, [plain, rand(2, 8, 32).mT, ints([2, 6])]),
        "along_k": (wavemma.grouped_mm, [plain, rand(32, 8), ints([8, 32])]),
        "scaled": (
            lambda *t: wavemma.scaled_mm(*t, out_dtype=torch.bfloat16),
            [bytes_, bytes_.t(), one, -one],
        ),
        "int4": (lambda t: wavemma.int4_linear(t, packed), [plain]),
        "sparse": (lambda t: wavemma.sparse_linear(t, compressed), [plain]),
    }


def outcome(call, tensors):
    result = call(*tensors)
    leaves = [each for each in tensors if each.requires_grad]
    return [result, *(torch.autograd.grad(result, leaves, result.detach()) if leaves else ())]


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = {}

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op.namespace == "wavemma":
            self.seen.setdefault(op, args)
        return op(*args, **kwargs or {})


@pytest.mark.parametrize("name", NAMES)
def test_opcheck(calls, name):
    with Recorder() as recorder:
        outcome(*calls[name])
    assert recorder.seen
    for op, arguments in recorder.seen.items():
        has_gradient = "backward" not in op.name()
        fresh = [
            each.detach().requires_grad_(each.requires_grad and has_gradient)
            if isinstance(each, torch.Tensor)
            else each
            for each in arguments
        ]
        # test_schema calls torch.allclose on the inputs, which takes no 8-bit floats.
        rest = ["test_autograd_registration", "test_faketensor", "test_aot_dispatch_dynamic"]
        torch.library.opcheck(op, fresh, **({"test_utils": rest} if name == "scaled" else {}))


def test_opcheck_of_attention_in_any_shape(rand):
    tensors = [rand(2, 5, 12, grad=True) for _ in "qkv"]
    torch.library.opcheck(torch.ops.wavemma.scaled_dot_product_attention, tensors, {"window": 2})


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("backend", ["aot_eager", slow("inductor")])
def test_compile(calls, name, backend):
    call, tensors = calls[name]
    torch.compiler.reset()
    compiled = torch.compile(call, backend=backend, fullgraph=True, dynamic=True)
    for found, wanted in zip(outcome(compiled, tensors), outcome(call, tensors)):
        exactly(found, wanted)


@pytest.mark.parametrize("name", ["paged", "grouped", "along_k", "scaled", "int4", "sparse"])
@pytest.mark.parametrize("backend", ["aot_eager", slow("inductor")])
def test_compile_reports_a_missing_gradient_only_in_backward(calls, name, backend):
    call, tensors = calls[name]
    tensors = [each.detach().requires_grad_(each.is_floating_point()) for each in tensors]
    other = torch.ones(3, device=tensors[0].device, requires_grad=True)
    torch.compiler.reset()
    compiled = torch.compile(
        lambda *t: (call(*t), 2 * other), backend=backend, fullgraph=True, dynamic=True
    )
    found = compiled(*tensors)[0]
    exactly(found, call(*tensors))
    with pytest.raises(NotImplementedError, match=r"wavemma\.\w+ has no gradient"):
        found.sum().backward()
    compiled(*tensors)[1].sum().backward()
    exactly(other.grad, 2 * other.detach())


def test_compile_serves_new_sizes_and_autocast(rand, device):
    def layer(x, weight):
        with torch.autocast(device, torch.bfloat16):
            return attention(*[wavemma.linear(x, weight)] * 3)

    torch.compiler.reset()
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True, dynamic=True)
    weight = rand(12, 16).float()
    compiled(rand(2, 3, 16).float(), weight)
    x = rand(4, 7, 16).float()
    with torch.compiler.set_stance("fail_on_recompile"):
        exactly(compiled(x, weight), layer(x, weight))


def test_a_missing_gradient_is_an_error(calls):
    call, (x,) = calls["int4"]
    with pytest.raises(NotImplementedError, match="int4_linear has no gradient"):
        call(x.requires_grad_()).sum().backward()


@pytest.mark.parametrize("name", [name for name in NAMES if name != "along_k"])
def test_streams_and_graphs(calls, model, name):
    if model:
        pytest.skip("needs a GPU")
    call, tensors = calls[name]
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        outcome(call, tensors)
        # A launch in any other stream would not be recorded, and a replay would give old numbers.
        with torch.cuda.graph(graph, stream=stream):
            recorded = outcome(call, tensors)
        tensors[0].detach().copy_(-tensors[0].detach().float())
        graph.replay()
        for found, wanted in zip(recorded, outcome(call, tensors)):
            exactly(found, wanted)


def test_a_gpu_that_is_not_the_current_one(whole, model):
    if model or torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    a = whole(8, 16).to("cuda:1")
    exactly(wavemma.linear(a, a), a.double() @ a.double().t())
    assert torch.cuda.current_device() == 0


def test_scratch_memory_is_pytorchs(whole, device, monkeypatch):
    sizes = []
    name = f"_empty_strided_{device}"
    empty = getattr(torch._C._dynamo.guards, name)
    monkeypatch.setattr(
        torch._C._dynamo.guards, name, lambda size, *rest: sizes.append(size) or empty(size, *rest)
    )
    # The backward pass has no way to do without, and the model can forbid the library's own.
    monkeypatch.setenv("WAVEMMA_MODEL_MEMORY_MIB", "0")
    q = whole(1, 2, 9, 8, grad=True)
    attention(q, q, q).sum().backward()
    assert sizes[-1][0] >= 2 * 9 * 4 and len(sizes[-1]) == 1


def test_the_llama_sample(model, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["llama.py", *(["--model", model] if model else [])])
    assert runpy.run_path(str(ROOT / "samples/llama.py"))["main"]() == 0


@extended
def test_llama_continues_a_padded_cache(device):
    sample = runpy.run_path(str(ROOT / "samples/llama.py"))
    sizes = {"hidden_size": 32, "intermediate_size": 32, "vocab_size": 50}
    config = sample["LlamaConfig"](
        **sizes, num_hidden_layers=1, num_attention_heads=2, initializer_range=0.2
    )
    llama = sample["LlamaForCausalLM"](config).to(device, torch.bfloat16).requires_grad_(False)
    tokens = torch.randint(50, (2, 8), device=device)
    real = sample["paddings"](2, 8)["left"].to(device)
    wanted = llama(tokens, attention_mask=real).logits[:, -1]
    cache = sample["use_wavemma"](llama)(
        tokens[:, :-1], attention_mask=real[:, :-1]
    ).past_key_values
    found = llama(tokens[:, -1:], attention_mask=real, past_key_values=cache).logits[:, -1]
    torch.testing.assert_close(found, wanted, rtol=0, atol=0.06)


def test_the_manuals_examples(device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/pytorch.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    names = {}
    exec("".join(blocks).replace('device = "cuda"', f"device = {device!r}"), names)
    assert names["y"].isfinite().all()


def test_symbolic_tracing(whole):
    a = whole(4, 8)
    traced = torch.fx.symbolic_trace(lambda x, y: wavemma.matmul(x, y))
    exactly(traced(a, a.t()), a.double() @ a.double().t())
