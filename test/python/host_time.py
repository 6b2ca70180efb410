"""Prints the host's microseconds for an eager call on tiny tensors: wavemma's, and PyTorch's.

Without a GPU, a C function that does nothing stands for the kernel's library. That times the Python
side alone, and PyTorch's figure then includes its arithmetic.
"""

import ctypes
import subprocess
import time
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch.nn import functional

import wavemma
from wavemma import _launch


def launch_nothing():
    with TemporaryDirectory() as folder:
        library = Path(folder, "nothing.so")
        source = b'extern "C" const char* launch(void*, void*) { return nullptr; }'
        subprocess.run(["g++", "-shared", "-xc++", "-", "-o", library], input=source, check=True)
        entry = ctypes.CDLL(str(library)).launch
    entry.restype = ctypes.c_char_p
    _launch._entry = lambda *_: entry
    wavemma.use_model("gfx942")


def microseconds(call):
    call()
    # So few calls at a time that the GPU's queue never fills.
    wait = torch.cuda.synchronize if torch.cuda.is_available() else "pass"
    return min(timeit.repeat(call, wait, time.thread_time, repeat=50, number=200)) / 200 * 1e6


def main():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu":
        launch_nothing()
    for grad in (False, True):
        new = partial(torch.ones, dtype=torch.bfloat16, device=device, requires_grad=grad)
        for name, owner, tensors in [
            ("matmul", torch, [new(1, 8), new(8, 8)]),
            ("linear", functional, [new(1, 8), new(8, 8), new(8)]),
            ("scaled_dot_product_attention", functional, [new(1, 1, 1, 8)] * 3),
        ]:
            calls = (partial(getattr(each, name), *tensors) for each in (wavemma, owner))
            ours, theirs = map(microseconds, calls)
            print(f"{name:28} requires_grad={grad!s:5}  wavemma {ours:5.1f}  PyTorch {theirs:5.1f}")


if __name__ == "__main__":
    main()
