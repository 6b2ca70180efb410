import math

import pytest
import torch
from checks import agree, exactly, extended, nearly, refuses, slow
from torch.nn import functional
from torch.nn.attention.bias import causal_lower_right, causal_upper_left

import wavemma
from wavemma import _masked_attention

ours = wavemma.scaled_dot_product_attention
theirs = functional.scaled_dot_product_attention


def reference(q, k, v, mask=None, *, is_causal=False, scale=None, window=None, softcap=None, **_):
    k, v = (each.repeat_interleave(q.size(-3) // k.size(-3), -3) for each in (k, v))
    scores = q @ k.mT * (q.size(-1) ** -0.5 if scale is None else scale)
    if softcap:
        scores = softcap * torch.tanh(scores / softcap)
    seen = torch.ones(scores.shape[-2:], dtype=torch.bool, device=q.device)
    if is_causal or window:
        seen = seen.tril().triu(1 - (window or q.size(-2)))
    if mask is not None and mask.dtype == torch.bool:
        seen = seen & mask
    elif mask is not None:
        scores = scores + mask
    return (scores.masked_fill(~seen, -1e300).softmax(-1) * seen) @ v


@pytest.mark.parametrize(
    ("q", "k", "v", "options"),
    [
        ((2, 2, 37, 16), (2, 2, 70, 16), None, {}),
        ((1, 2, 70, 64), (1, 2, 37, 64), None, {"is_causal": True}),
        ((1, 4, 9, 8), (1, 2, 20, 8), None, {"is_causal": True, "enable_gqa": True, "scale": 0.7}),
        ((9, 8), (7, 8), None, {}),
        ((2, 9, 8), (2, 7, 8), None, {}),
        ((2, 1, 2, 9, 8), (2, 1, 7, 8), None, {}),
        ((1, 1, 9, 8), (2, 2, 7, 8), None, {}),
        ((1, 2, 9, 12), (1, 2, 7, 12), (1, 2, 7, 20), {}),
        ((1, 4, 9, 8), (1, 2, 7, 8), (1, 1, 7, 8), {"enable_gqa": True}),
        ((1, 2, 0, 8), (1, 2, 7, 8), None, {}),
        ((1, 2, 9, 8), (1, 2, 0, 8), None, {}),
        slow((1, 2, 70, 128), (1, 1, 90, 128), None, {"is_causal": True}),
        slow((1, 1, 40, 200), (1, 1, 50, 200), None, {}),
    ],
)
def test_as_pytorch(rand, q, k, v, options):
    agree(ours, theirs, *(rand(*shape, grad=True) for shape in (q, k, v or k)), **options)


@extended
def test_float16(rand):
    agree(ours, theirs, *(rand(1, 2, 30, 16, dtype=torch.float16, grad=True) for _ in "qkv"))


@pytest.mark.parametrize("options", [{"window": 1}, {"window": 5, "softcap": 1.5}], ids=str)
def test_window_and_softcap(rand, options):
    # With one key the gradients of q and k are zero, which has no scale to compare by.
    q, k = (rand(1, 2, 40, 16, grad=options["window"] > 1) for _ in "qk")
    agree(ours, reference, q, k, rand(1, 2, 40, 16, grad=True), **options)


def test_a_scale_that_is_a_tensor_is_read_each_time(rand):
    q = rand(1, 1, 5, 8)
    torch.compiler.reset()
    for call in (ours, torch.compile(ours, backend="aot_eager")):
        for scale in (0.1, 0.9, 0.4):
            exactly(call(q, q, q, scale=torch.tensor(scale)), ours(q, q, q, scale=scale))


def test_strides(rand):
    q, k, v = rand(2, 11, 3, 2, 16, grad=True).permute(2, 0, 3, 1, 4)
    assert agree(ours, theirs, q, k, v).transpose(1, 2).is_contiguous()
    odd = rand(1, 2, 9, 19, grad=True)[..., 3:]
    turned = rand(1, 2, 16, 9, grad=True).mT
    agree(ours, theirs, odd, turned, rand(1, 1, 9, 16, grad=True).expand(1, 2, 9, 16))


@pytest.mark.parametrize("shape", [(2, 4, 9, 70), (2, 1, 1, 70), (9, 70)])
@pytest.mark.parametrize("kind", [torch.bool, torch.bfloat16, slow(torch.float32)], ids=str)
def test_masks(rand, monkeypatch, shape, kind):
    monkeypatch.setattr(_masked_attention, "_SCORES_AT_ONCE", 2 * 4 * 4 * 70)
    mask = rand(*shape) > 0 if kind == torch.bool else rand(*shape, dtype=kind, grad=True)
    tensors = [rand(2, 4, 9, 8, grad=True), *(rand(2, 2, 70, 8, grad=True) for _ in "kv"), mask]

    def compare(found, wanted):
        nearly(found.bfloat16(), wanted)

    agree(ours, theirs, *tensors, enable_gqa=True, compare=compare)
    agree(ours, reference, *tensors, enable_gqa=True, window=6, softcap=2.0, compare=compare)


@pytest.mark.filterwarnings("ignore:Lower right causal bias")
@pytest.mark.parametrize("bias", [causal_upper_left, causal_lower_right])
@pytest.mark.parametrize(("queries", "keys"), [(9, 9), (1, 20), (37, 150), (150, 37)])
@pytest.mark.parametrize(
    ("batch", "size", "window"), [((2, 2), 8, None), ((1, 2), 8, 5), ((2,), 12, None)]
)
def test_a_causal_bias(rand, device, bias, queries, keys, batch, size, window):
    own = keys - queries if bias is causal_lower_right else 0
    seen = torch.ones(queries, keys, dtype=torch.bool, device=device).tril(own)
    seen = seen.triu(own + 1 - window) if window else seen
    # With one key the gradients of q and k are zero, which has no scale to compare by.
    q, k = (rand(*batch, rows, size, grad=seen.sum().item() > 1) for rows in (queries, keys))
    agree(
        lambda *qkv: ours(*qkv, bias(queries, keys), window=window),
        lambda *qkv: reference(*qkv, seen),
        *(q, k, rand(*batch, keys, size, grad=True)),
    )


def test_a_causal_bias_by_every_way_in(rand, device):
    q, k = rand(1, 2, 5, 8), rand(1, 2, 9, 8)
    torch.compiler.reset()
    compiled = torch.compile(ours, backend="aot_eager", fullgraph=True)
    for bias in (causal_lower_right(5, 9), causal_upper_left(5, 9)):
        wanted = theirs(q.double(), k.double(), k.double(), bias)
        nearly(compiled(q, k, k, bias), wanted)
        found = torch.ops.wavemma.scaled_dot_product_attention(q, k, k, bias)
        nearly(found.as_subclass(torch.Tensor), wanted)
        with torch.autocast(device, torch.bfloat16):
            nearly(ours(q.float(), k.float(), k.float(), bias), wanted)
    refuses(lambda: ours(q, k, k, bias, is_causal=True), "is_causal = True", "upper_left(5, 9)")
    refuses(lambda: ours(k, k, k, bias), "as many queries and keys", "causal_upper_left(5, 9)")
    refuses(lambda: ours(bias, k, k), "query as", "causal_upper_left(5, 9)")


def test_a_mask_with_five_dimensions(rand):
    q, k, v = (rand(2, 2, 1, 5, 8, grad=True) for _ in "qkv")
    agree(ours, theirs, q, k, v, rand(2, 1, 1, 5, 5, grad=True))


def test_rows_that_a_mask_hides(rand):
    q, k, v = (rand(1, 1, 4, 8, grad=True) for _ in "qkv")
    mask = rand(4, 4)
    mask[0], mask[1], mask[2, :3] = -math.inf, torch.finfo(mask.dtype).min, -1e9
    out = ours(q, k, v, mask)
    exactly(out[0, 0, 0], torch.zeros_like(v[0, 0, 0]))
    nearly(out[0, 0, 1], v[0, 0].double().mean(0))
    exactly(out[0, 0, 2], v[0, 0, 3])
    assert all(each.isfinite().all() for each in torch.autograd.grad(out.sum(), (q, k, v)))


@pytest.mark.parametrize("is_causal", [False, True])
def test_packed_sequences(rand, ints, is_causal):
    queries, keys = [1, 6, 6, 9, 50], [0, 5, 8, 8, 70]

    def one_by_one(q, k, v, *_, **options):
        out = torch.zeros_like(q)
        for i in range(4):
            rows, cols = slice(*queries[i : i + 2]), slice(*keys[i : i + 2])
            parts = (each.transpose(0, 1) for each in (q[rows], k[cols], v[cols]))
            out[rows] = reference(*parts, **options).transpose(0, 1)
        return out

    tensors = (rand(53, 2, 16, grad=True), *(rand(72, 1, 16, grad=True) for _ in "kv"))
    starts = (ints(queries), ints(keys))
    agree(wavemma.packed_attention, one_by_one, *tensors, *starts, is_causal=is_causal)


def test_bad_starts_stay_within_the_tensors(rand, ints):
    tensors = [rand(150, 1, 8, grad=True) for _ in "qkv"]

    def outcome(starts):
        out = wavemma.packed_attention(*tensors, ints(starts), ints(starts), is_causal=True)
        return [out, *torch.autograd.grad(out.sum(), tensors)]

    for found, wanted in zip(outcome([-5, 20, 2**31 - 1]), outcome([0, 20, 150])):
        exactly(found, wanted)
    # Sequences overlap here, so the numbers are unspecified. The call must only return.
    outcome([140, 10, 150, 0, 70])


@pytest.mark.parametrize("options", [{}, {"window": 7, "softcap": 2.0, "scale": 0.5}], ids=str)
@pytest.mark.parametrize("size", [16, slow(128)])
def test_paged_attention(rand, ints, device, size, options):
    lengths = [600, 0, 17]
    q = rand(3, 4, size)
    k, v = rand(120, 2, 16, 2, size).unbind(1)
    table = torch.randperm(120, device=device).int().view(40, 3).t()
    out = wavemma.paged_attention(q, k, v, table, ints(lengths), **options)
    unwindowed = {**options, "window": None}
    for i, length in enumerate(lengths):
        seen = slice(max(length - options.get("window", length), 0), length)
        own = (each[table[i]].flatten(0, 1)[seen].transpose(0, 1).double() for each in (k, v))
        nearly(out[i], reference(q[i, :, None].double(), *own, **unwindowed)[:, 0])


def test_refusals(rand, ints):
    q = rand(1, 4, 3, 8)
    refuses(lambda: ours(q.float(), q.float(), q.float()), "or bfloat16", "query = float32")
    refuses(lambda: ours(q, q, q, dropout_p=0.1), "dropout_p of 0", "0.1")
    refuses(lambda: ours(q, q[:, :2], q[:, :2]), "enable_gqa", "key = bfloat16[1, 2, 3, 8]")
    refuses(lambda: ours(q, q[:, :3], q[:, :3], enable_gqa=True), "multiple of the number")
    refuses(lambda: ours(q, q, q[:, :, :2]), "v of [..., keys")
    refuses(lambda: ours(q, rand(1, 4, 3, 16), rand(1, 4, 3, 16)), "[batch, heads, queries, size]")
    refuses(lambda: ours(*[rand(1, 1, 1, 264)] * 3), "up to 256", "264")
    refuses(lambda: ours(q, q, q, rand(3, 4)), "broadcasts", "attn_mask = bfloat16[3, 4]")
    refuses(lambda: ours(q, q, q, ints([1, 1, 1])), "bool", "attn_mask = int32[3]")
    refuses(lambda: ours(q, q, q, window=0), "at least 1", "window = 0")
    refuses(lambda: ours(q, q, q, softcap=-1.0), "above 0")
    starts = ints([0, 4])
    refuses(lambda: wavemma.packed_attention(q, q, q, starts, starts), "[tokens, heads, size]")
    refuses(lambda: wavemma.packed_attention(*[q[0]] * 3, starts, starts[:1]), "[sequences + 1]")
    cache, table = rand(2, 4, 4, 8), ints([[0]])
    one = q[:, :, 0]
    refuses(lambda: wavemma.paged_attention(one, cache, cache, table.long(), ints([1])), "int64")
    refuses(lambda: wavemma.paged_attention(one, cache, cache, table, ints([1, 1])), "of [batch]")
