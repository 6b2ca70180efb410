"""Checks linear_gelu against PyTorch on this machine's GPU, then times both."""

import statistics
import sys
import unittest
from collections.abc import Callable

import torch
from torch.nn import functional
from wavemma_ops import linear_gelu

Tensors = tuple[torch.Tensor, torch.Tensor, torch.Tensor]
TYPES = [torch.float16, torch.bfloat16]


def in_torch(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return functional.gelu(functional.linear(x, weight, bias), approximate="tanh")


def layer(*shape: int, dtype: torch.dtype = torch.float16, device: str = "cuda") -> Tensors:
    """Random arguments for the shape (..., n, k), scaled so that the sums fall on GELU's bend."""
    *rows, n, k = shape
    x = torch.randn(*rows, k, dtype=dtype, device=device)
    weight = torch.randn(n, k, dtype=dtype, device=device) / max(k, 1) ** 0.5
    return x, weight, torch.randn(n, dtype=dtype, device=device)


class LinearGelu(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(1)

    def verify(self, result: torch.Tensor, *arguments: torch.Tensor) -> None:
        """One rounding away from f64, apart from the error of summing in f32."""
        dtype = arguments[0].dtype
        self.assertEqual(result.dtype, dtype)
        exact = in_torch(*(each.double() for each in arguments))
        torch.testing.assert_close(result.double(), exact, rtol=torch.finfo(dtype).eps, atol=2e-4)

    def test_sizes(self) -> None:
        ordinary = [(1, 1, 1), (70, 45, 53), (256, 512, 128), (2048, 4096, 1024), (3, 5, 40, 24)]
        vector, split_k, past_the_workspace = (96, 64), (8, 256, 8192), (4099, 2049, 4097)
        empty = [(0, 8, 8), (8, 0, 8), (8, 8, 0), (2, 0, 8, 8)]
        for dtype in TYPES:
            for shape in [*ordinary, vector, split_k, past_the_workspace, *empty]:
                with self.subTest(dtype=dtype, shape=shape):
                    arguments = layer(*shape, dtype=dtype)
                    self.verify(linear_gelu(*arguments), *arguments)

    def test_views(self) -> None:
        x, weight, bias = layer(64, 64, 64)
        views = {
            "transposed": (x.T, weight.T, bias),
            "strided": (x[::2, ::2], weight[::2, 1::2], bias[::2]),
            "broadcast": (x[:1].expand(9, 64), weight, bias[:1].expand(64)),
            "misaligned": (x.flatten()[1:129].view(2, 64), weight[1:], bias[1:]),
        }
        for name, arguments in views.items():
            with self.subTest(name):
                self.verify(linear_gelu(*arguments), *arguments)

    def test_current_stream(self) -> None:
        # A graph records only what is queued on its stream.
        arguments = layer(70, 45, 2053)
        linear_gelu(*arguments)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = linear_gelu(*arguments)
        arguments[0].normal_()
        graph.replay()
        self.verify(result, *arguments)

    @unittest.skipIf(torch.cuda.device_count() < 2, "needs two GPUs")
    def test_other_device(self) -> None:
        arguments = layer(70, 45, 53, device="cuda:1")
        self.verify(linear_gelu(*arguments), *arguments)

    def test_compile(self) -> None:
        torch.library.opcheck(linear_gelu.default, layer(3, 5, 40, 24))
        compiled = torch.compile(lambda *each: -linear_gelu(*each), fullgraph=True, dynamic=True)
        for shape in [(70, 45, 53), (128, 64, 32)]:
            arguments = layer(*shape)
            self.verify(-compiled(*arguments), *arguments)

    def test_refusals(self) -> None:
        x, weight, bias = layer(4, 6, 8)
        wide = x[:1, :1].expand(1, 2**22 + 1)
        for message, arguments in [
            ("on a GPU", (x.cpu(), weight.cpu(), bias.cpu())),
            ("on one device", (x, weight.cpu(), bias)),
            ("all float16 or all bfloat16", (x.float(), weight.float(), bias.float())),
            ("all float16 or all bfloat16", (x, weight, bias.bfloat16())),
            (r"have \[4, 8\], \[8, 6\] and \[6\]", (x, weight.T, bias)),
            ("must have shapes", (x, weight, bias[1:])),
            ("must have shapes", (x[0, 0], weight, bias)),
            (r"may be 2\^22", (wide, wide, bias[:1])),
        ]:
            with self.subTest(message), self.assertRaisesRegex(RuntimeError, message):
                linear_gelu(*arguments)

    def test_backward_is_refused(self) -> None:
        x, weight, bias = layer(4, 6, 8)
        result = linear_gelu(x, weight.requires_grad_(), bias)
        with self.assertRaisesRegex(RuntimeError, "linear_gelu is not implemented"):
            result.sum().backward()


def milliseconds(function: Callable[..., torch.Tensor], arguments: Tensors) -> float:
    """The mean of ten calls, queued behind one more so that the GPU is already busy."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    function(*arguments)
    start.record()
    for _ in range(10):
        function(*arguments)
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 10


def print_times() -> None:
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}: median times")
    for dtype in TYPES:
        for shape in [(4096, 4096, 4096), (8192, 4096, 1024), (16384, 3072, 768), (16, 4096, 4096)]:
            arguments = layer(*shape, dtype=dtype)
            # In turns, so that both meet the same clock rates.
            rounds = [
                [milliseconds(each, arguments) for each in (linear_gelu, in_torch)]
                for _ in range(11)
            ]
            ours, theirs = map(statistics.median, zip(*rounds))
            print(f"{dtype} m, n, k = {shape}: wavemma {ours:.4f} ms, torch {theirs:.4f} ms")


if __name__ == "__main__":
    if not unittest.main(exit=False, verbosity=2).result.wasSuccessful():
        sys.exit(1)
    print_times()
