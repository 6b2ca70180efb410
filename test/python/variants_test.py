import io

import pytest
import torch
from checks import exactly, extended, refuses, slow

import wavemma

E4M3 = torch.float8_e4m3fn
ENDS = [3, 3, 40, 41]


def groups():
    return [slice(*pair) for pair in zip([0, *ENDS], ENDS)]


def powers_of_two(whole, *shape, dtype=torch.float32):
    return (2 ** whole(*shape).float()).to(dtype)


@pytest.mark.parametrize("k", [16, 13])
@pytest.mark.parametrize("by_rows", [False, slow(True)])
def test_groups_of_rows(whole, ints, k, by_rows):
    a, b = whole(41, k), (whole(4, k, 21) if by_rows else whole(4, 21, k).mT)
    wanted = torch.cat([a[rows].double() @ own.double() for rows, own in zip(groups(), b)])
    exactly(wavemma.grouped_mm(a, b, ints(ENDS)), wanted)
    exactly(wavemma.grouped_mm(b.mT, a.t(), ints(ENDS)), wanted.t())


def test_the_other_forms_of_groups(whole, ints):
    a, b = whole(5, 41), whole(41, 6)
    wanted = torch.stack([a[:, own].double() @ b[own].double() for own in groups()])
    exactly(wavemma.grouped_mm(a, b, ints(ENDS)), wanted)
    a, b = whole(2, 5, 8), whole(2, 8, 6)
    exactly(wavemma.grouped_mm(a, b), a.double() @ b.double())


def spread(scales, shape):
    scales = scales.double().reshape(scales.shape if scales.dim() == 2 else (1, 1))
    for dim, size in enumerate(shape):
        if scales.size(dim) not in (1, size):
            scales = scales.repeat_interleave(128, dim).narrow(dim, 0, size)
    return scales


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [
        ((), (1,)),
        ((130, 1), (1, 140)),
        ((1, 1), (1, 140)),
        ((130, 2), (2, 2)),
        ((2, 2), (2, 140)),
        ((130, 1), (2, 140)),
    ],
)
def test_scaled_mm(whole, of_a, of_b):
    a, b, bias = whole(130, 150, dtype=E4M3), whole(150, 140, dtype=E4M3), whole(140)
    scale_a, scale_b = powers_of_two(whole, *of_a), powers_of_two(whole, *of_b)
    wanted = (a.double() * spread(scale_a, a.shape)) @ (b.double() * spread(scale_b, b.shape))
    found = wavemma.scaled_mm(a, b, scale_a, scale_b, bias, out_dtype=torch.bfloat16)
    exactly(found, wanted + bias)


@extended
@pytest.mark.parametrize(
    ("dtype", "out"), [(E4M3, None), (torch.float8_e4m3fnuz, torch.float32)], ids=str
)
def test_scaled_mm_in_other_types(whole, dtype, out):
    a, b, half = (
        whole(16, 32, dtype=dtype),
        whole(16, 32, dtype=dtype).t(),
        whole().float() * 0 + 0.5,
    )
    found = wavemma.scaled_mm(a, b, half, half, out_dtype=out)
    assert found.dtype == (out or dtype)
    exactly(found.float(), (a.float() @ b.float() / 4).to(found.dtype))


def codes(device, *shape):
    return torch.randint(16, shape, dtype=torch.uint8, device=device)


@pytest.mark.parametrize(
    ("k", "count", "has_zeros"),
    [
        (256, 2, False),
        (160, 5, True),
        (128, 2, True),
        (192, 2, True),
        (96, 1, False),
        (40, 1, True),
    ],
)
@pytest.mark.parametrize(
    ("dtype", "scale_type"),
    [(torch.bfloat16, torch.float32), slow(torch.float16, torch.bfloat16)],
    ids=str,
)
def test_int4_linear(whole, device, k, count, has_zeros, dtype, scale_type):
    q, zeros = codes(device, 21, k), codes(device, 21, count) if has_zeros else None
    scales = powers_of_two(whole, 21, count, dtype=scale_type)
    middles = zeros[..., None] if has_zeros else 8
    weight = ((q.double().view(21, count, -1) - middles) * scales[..., None]).flatten(1)
    packed = wavemma.pack_int4(q, scales, zeros)
    x, bias = whole(2, 3, k, dtype=dtype), whole(21, dtype=dtype)
    exactly(wavemma.int4_linear(x, packed), x.double() @ weight.t())
    x = whole(3, 2, k + 1, dtype=dtype).transpose(0, 1)[..., 1:]
    exactly(wavemma.int4_linear(x, packed, bias), x.double() @ weight.t() + bias)


def test_padding_does_not_meet_a_large_scale(device):
    q = torch.full((1, 5), 8, dtype=torch.uint8, device=device)
    q[0, 0] = 9
    x = torch.ones((1, 5), dtype=torch.float16, device=device)
    assert wavemma.int4_linear(x, wavemma.pack_int4(q, 16384 * x[:, :1])).item() == 16384


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)
def test_no_weight_past_float16_is_packed(device, dtype):
    def pack(code, scale):
        q = torch.full((2, 64), 8, dtype=torch.uint8, device=device)
        q[1, 63] = code
        return wavemma.pack_int4(q, torch.tensor([[1, 1], [1, scale]], device=device).to(dtype))

    for code, scale in [(0, 8192), (12, -16384), (8, 1e5), (8, float("nan"))]:
        with pytest.raises(RuntimeError, match="65504"):
            pack(code, scale)
    x = torch.ones((40, 64), dtype=torch.float16, device=device)
    assert wavemma.int4_linear(x, pack(15, 8192)).tolist() == [[0, 57344]] * 40


def test_float32_scales_keep_their_range(device):
    q = codes(device, 1, 32)
    for scale, dtype in [(0.1, torch.float16), (1e-7, torch.bfloat16), (0.0, torch.float16)]:
        assert wavemma.pack_int4(q, torch.full((1, 1), scale, device=device)).dtype == dtype


def pruned(weight):
    fours = weight.unflatten(1, (-1, 4))
    return (fours * (torch.rand_like(fours.float()).argsort(-1) < 2)).flatten(1)


@pytest.mark.parametrize("k", [160, 44])
@pytest.mark.parametrize("dtype", [torch.bfloat16, slow(torch.float16)], ids=str)
def test_sparse_linear(whole, k, dtype):
    weight, x = pruned(whole(21, k, dtype=dtype)), whole(2, 9, k, dtype=dtype)
    found = wavemma.sparse_linear(x, wavemma.compress_2_4(weight.t().contiguous().t()))
    exactly(found, x.double() @ weight.double().t())


def test_the_stored_form_is_the_librarys(device):
    q = (torch.arange(32, device=device) % 16).to(torch.uint8)[None]
    words = wavemma.pack_int4(q, torch.full((1, 1), 0.5, device=device)).words.long() % 2**32
    assert words.tolist() == [[word, 0, 0, 0] for word in [*[0x75316420, 0xFDB9ECA8] * 2, 0x83800]]


def reloaded(value):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return torch.load(file, map_location="cpu", weights_only=True)


def test_packed_weights_are_saved_and_moved(whole, device):
    x = whole(2, 128)
    packed = wavemma.pack_int4(codes(device, 8, 128), powers_of_two(whole, 8, 2))
    compressed = wavemma.compress_2_4(pruned(whole(8, 128)))
    for call, weight in [(wavemma.int4_linear, packed), (wavemma.sparse_linear, compressed)]:
        exactly(call(x, reloaded(weight).to(device)), call(x, weight))
        assert reloaded(weight).to("meta").device.type == "meta"

    # As many words, but another type of scale.
    other = wavemma.pack_int4(codes(device, 8, 128), whole(8, 2))
    holder = torch.nn.ModuleList([other]).half()
    holder.load_state_dict(reloaded(torch.nn.ModuleList([packed]).state_dict()))
    exactly(wavemma.int4_linear(x, other), wavemma.int4_linear(x, packed))

    other.version = 2
    refuses(lambda: wavemma.int4_linear(x, other), "format that this version does not know")


def test_refusals(whole, ints, device):
    a, b = whole(4, 8), whole(2, 8, 8)
    refuses(lambda: wavemma.grouped_mm(a, b), "offs of [groups]")
    refuses(lambda: wavemma.grouped_mm(a, b, ints([4])), "offs of [groups]", "int32[1]")
    refuses(lambda: wavemma.grouped_mm(a, b, ints([2, 4]).long()), "int32", "int64[2]")
    refuses(lambda: wavemma.grouped_mm(b, b, ints([2, 4])), "without offs")

    one, a8 = whole(1).float(), a.to(E4M3)
    refuses(lambda: wavemma.scaled_mm(a, a.t(), one, one), "float8_e4m3fn", "a = bfloat16")
    refuses(lambda: wavemma.scaled_mm(a8, a.t().to(torch.float8_e5m2), one, one), "of one type")
    refuses(lambda: wavemma.scaled_mm(a8, a8.t(), whole(3, 1).float(), one), "[m, 1]", "[3, 1]")
    refuses(lambda: wavemma.scaled_mm(a8, a8.t(), one, one, scale_result=one), "scale_result")

    q, scales = codes(device, 2, 64), whole(2, 2)
    refuses(lambda: wavemma.pack_int4(q + 16, scales), "from 0 to 15")
    refuses(lambda: wavemma.pack_int4(q.int(), scales), "uint8", "q = int32")
    refuses(lambda: wavemma.pack_int4(q, whole(2, 4)), "multiple of 32", "[2, 4]")
    packed = wavemma.pack_int4(q, scales)
    refuses(lambda: wavemma.int4_linear(whole(1, 32), packed), "[1, 32]", "2 x 64")
    refuses(lambda: wavemma.int4_linear(whole(1, 64).float(), packed), "x = float32")
    refuses(lambda: wavemma.sparse_linear(whole(1, 64), packed), "compress_2_4", "Int4Weight")

    weight = whole(3, 32) * 0
    compressed = wavemma.compress_2_4(weight)
    refuses(lambda: wavemma.sparse_linear(weight.half(), compressed), "of x's type")
    weight[2, 9:12] = 1
    refuses(lambda: wavemma.compress_2_4(weight), "row 2, from column 8")
