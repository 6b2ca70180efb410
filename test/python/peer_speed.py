"""Times the operators on an NVIDIA GPU beside PyTorch's fastest, and checks that they agree.

usage: peer_speed.py [FAMILY]...

Each ratio is wavemma's speed over the peer's. The two alternate, and each time is the median of
seven replays of a graph. Weights rotate through more copies than the cache holds, except
dense ones of under 4 MB.
"""

import copy
import statistics
import sys
from functools import partial

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

import wavemma

ATTENTION = [
    (4, 16, 4096, 128, False),
    (4, 16, 4096, 128, True),
    (4, 32, 4096, 64, False),
    (16, 16, 1024, 128, True),
    (2, 8, 8192, 256, False),
    (4, 16, 3001, 128, False),
    (8, 16, 1500, 128, True),
    (4, 32, 2500, 64, True),
]

#: Three of each of the benchmark's families: M, N, K, the layouts of A and B, and any batch.
GEMM = [
    *[(1, 12288, 4096, "rc"), (24, 6144, 4096, "rc"), (64, 8192, 8192, "rc")],
    *[(256, 4096, 4096, "rc"), (640, 4608, 3584, "rc"), (577, 3072, 768, "rc")],
    *[(2048, 12288, 4096, "rc"), (5000, 5120, 13824, "rc"), (4096, 1024, 4096, "rc")],
    *[(3000, 4096, 11008, "rr"), (4096, 4096, 2048, "cr"), (3072, 1024, 8192, "cr")],
    *[(side, side, side, "rc") for side in (512, 1536, 4096)],
    *[(512, 512, 64, "rc", 128), (1024, 64, 1024, "rr", 48), (128, 1024, 2048, "rc", 64)],
    *[(16, 50257, 768, "rc"), (8192, 16, 4096, "rc"), (16, 4096, 16384, "cr")],
]


def normal(*shape):
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def copies(weights, size, most=16):
    return [copy.deepcopy(weights) for _ in range(min(max((200 << 20) // size, 3), most))]


def captured(calls):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        for call in calls:
            call()
    return graph


def compare(name, ours, theirs, operations=0):
    """Each side is a list of calls, of which the first ones give the same result."""
    got, wanted = (side[0]().flatten().float() for side in (ours, theirs))
    error = float((got - wanted).norm() / wanted.norm())
    if not error < 0.02:
        sys.exit(f"{name}: the results differ by {error:.2g} of their norm")
    times = {captured(ours): [], captured(theirs): []}
    for _ in range(7):
        for (graph, found), calls in zip(times.items(), (ours, theirs)):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            graph.replay()
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            found.append(1000 * start.elapsed_time(end) / len(calls))
    own, peer = map(statistics.median, times.values())
    rate = f"{operations / own / 1e6:6.0f} TFLOP/s" if operations else ""
    print(f"{name:48} {own:8.1f} us, peer {peer:8.1f} us, ratio {peer / own:5.3f} {rate}")


def gemm():
    for m, n, k, layouts, *batch in GEMM:
        a, b = (
            normal(*batch, rows, cols) if layout == "r" else normal(*batch, cols, rows).mT
            for layout, rows, cols in zip(layouts, (m, k), (k, n))
        )
        weights = copies(b, 2 * b.numel())
        ours, theirs = ([partial(f, a, w) for w in weights] for f in (wavemma.matmul, torch.matmul))
        name = f"gemm {' x '.join(map(str, (*batch, m, n, k)))} {layouts}"
        compare(name, ours, theirs, 2 * m * b.numel())


def cudnn(*tensors, **options):
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return functional.scaled_dot_product_attention(*tensors, **options)


def attention(backward=False):
    def call_of(attend, inputs, slope, causal):
        if not backward:
            return partial(attend, *inputs, is_causal=causal)
        result = attend(*inputs, is_causal=causal)
        return lambda: torch.autograd.grad(result, inputs, slope, retain_graph=True)[1]

    for *shape, causal in ATTENTION:
        inputs = [normal(*shape).requires_grad_(backward) for _ in range(3)]
        slope = normal(*shape)
        ours, theirs = (
            [call_of(attend, inputs, slope, causal)] * 3
            for attend in (wavemma.scaled_dot_product_attention, cudnn)
        )
        operations = (10 if backward else 4) * slope.numel() * shape[2] / (1 + causal)
        name = f"{'backward' if backward else 'forward'} {shape}{' causal' * causal}"
        compare(name, ours, theirs, operations)


def flex():
    inputs = [normal(4, 16, 4096, 128) for _ in range(3)]
    ours = partial(wavemma.scaled_dot_product_attention, *inputs, is_causal=True)
    theirs = partial(torch.compile(flex_attention), *inputs)
    near = create_block_mask(lambda b, h, q, k: (k <= q) & (q - k < 1024), None, None, 4096, 4096)
    past = create_block_mask(lambda b, h, q, k: k <= q, None, None, 4096, 4096)
    compare("window 1024", [partial(ours, window=1024)] * 3, [partial(theirs, None, near)] * 3)
    capped = partial(theirs, lambda score, *_: 30 * torch.tanh(score / 30), past)
    compare("soft cap 30", [partial(ours, softcap=30.0)] * 3, [capped] * 3)


def decode():
    for batch, length in [(32, 4096), (1, 32768), (128, 1024), (24, 3001)]:
        pages = -(-length // 16)
        table = torch.randperm(batch * pages, device="cuda").int().view(batch, pages)
        lengths = torch.full((batch,), length, device="cuda", dtype=torch.int32)
        q, ours, theirs = normal(batch, 32, 128), [], []
        for _ in range(3):
            caches = [normal(batch * pages, 16, 8, 128) for _ in range(2)]
            in_order = (cache[table].flatten(1, 2)[:, :length] for cache in caches)
            whole = [each.transpose(1, 2).contiguous() for each in in_order]
            ours.append(partial(wavemma.paged_attention, q, *caches, table, lengths))
            theirs.append(partial(cudnn, q.unsqueeze(2), *whole, enable_gqa=True))
        compare(f"decode {batch} x {length}", ours * 2, theirs * 2)


def beside_dense(name, m, weight, packed, linear):
    (n, k), x = weight.shape, normal(m, weight.size(1))
    ours, theirs = (
        [partial(call, x, each) for each in copies(held, n * k // 2, 100)] * (4 if m < 256 else 1)
        for call, held in ((linear, packed), (functional.linear, weight))
    )
    compare(f"{name} {m} x {n} x {k}", ours, theirs, 2 * m * n * k)


def int4():
    layers = [(1, 8192, 8192), (16, 8192, 8192), (8, 14336, 4096), (4, 4096, 14336)]
    layers += [(8, 13824, 5120), (16, 5120, 13824), (8, 6144, 4096), (1, 4096, 4096)]
    layers += [(16, 6144, 4096), (16, 5120, 5120), (4, 3584, 3584), (8, 2048, 2048)]
    layers += [(16, 4608, 3584), (16, 2560, 9728), (16, 8192, 2048), (16, 1024, 4096)]
    layers += [(m, 8192, 8192) for m in (32, 64, 256, 2048)]
    layers += [(2048, n, k) for n, k in [(14336, 4096), (4096, 4096), (5120, 5120), (7168, 2048)]]
    for m, n, k in [*layers, (2048, 2816, 2816), (2048, 1024, 4096)]:
        codes = torch.randint(16, (n, k), device="cuda", dtype=torch.uint8)
        scales = normal(n, k // 128) / 16
        weight = (codes.bfloat16() - 8) * scales.repeat_interleave(128, 1)
        beside_dense("int4", m, weight, wavemma.pack_int4(codes, scales), wavemma.int4_linear)


def sparse():
    fours = normal(8192, 2048, 4)
    weight = fours.scatter(-1, fours.abs().topk(2, largest=False).indices, 0).flatten(1)
    beside_dense("sparse", 8192, weight, wavemma.compress_2_4(weight), wavemma.sparse_linear)


def scaled():
    for m, n, k in [(4096, 4096, 4096), (4096, 7168, 16384), (128, 7168, 16384)]:
        a, b = (normal(lines, k).to(torch.float8_e4m3fn) for lines in (m, n))
        shapes = [(k // 128, m), (n // 128, k // 128)]
        scales = [torch.rand(shape, device="cuda").add(0.5).t() for shape in shapes]
        weights = copies(b, n * k)
        ours, theirs = (
            [partial(multiply, a, w.t(), *scales, out_dtype=torch.bfloat16) for w in weights]
            for multiply in (wavemma.scaled_mm, torch._scaled_mm)
        )
        compare(f"scaled {m} x {n} x {k}", ours, theirs, 2 * m * n * k)


def grouped():
    sizes = [(8, 8192, 14336, 4096), (64, 16384, 2048, 2048), (128, 2048, 1536, 2048)]
    for experts, m, n, k in sizes:
        ends = torch.randint(m, (experts,), device="cuda").sort().values.int()
        ends[-1] = m
        inputs = normal(m, k), normal(experts, n, k).mT, ends
        ours, theirs = ([partial(f, *inputs)] * 3 for f in (wavemma.grouped_mm, torch._grouped_mm))
        compare(f"grouped {m} x {n} x {k}, {experts} experts", ours, theirs, 2 * m * n * k)


def main():
    families = {"gemm": gemm, "backward": partial(attention, backward=True)}
    families |= {f.__name__: f for f in (attention, flex, decode, int4, sparse, scaled, grouped)}
    if unknown := set(sys.argv[1:]) - set(families):
        sys.exit(f"no family is called {min(unknown)}: choose from {', '.join(families)}")
    torch.manual_seed(1)
    # A graph cannot capture the default stream, and a gradient runs on its forward call's stream.
    with torch.cuda.stream(torch.cuda.Stream()):
        for name in sys.argv[1:] or families:
            families[name]()


if __name__ == "__main__":
    main()
