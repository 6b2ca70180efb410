"""Importing this builds torch.ops.wavemma.linear_gelu, or takes it from PyTorch's cache."""

import shlex
from pathlib import Path

import torch
from torch.utils import cpp_extension

HERE = Path(__file__).resolve().parent
LIBRARY = HERE.parents[1] / "library"


def _include(folder: str) -> str:
    # On ROCm, PyTorch would write translated copies of the headers in `extra_include_paths`.
    return shlex.quote(f"-I{LIBRARY / folder}")


def _nvidia_flags() -> list[str]:
    """HIP's names, and code for each visible GPU. PyTorch would choose sm_90, which lacks wgmma."""
    capabilities = set(map(torch.cuda.get_device_capability, range(torch.cuda.device_count())))
    names = sorted("90a" if each == (9, 0) else f"{each[0]}{each[1]}" for each in capabilities)
    targets = [f"-gencode=arch=compute_{name},code=sm_{name}" for name in names]
    return [_include("runtime/hip_on_cuda"), *targets]


if not torch.cuda.is_available():
    raise ImportError(
        "wavemma_ops needs a GPU, and PyTorch finds none. without_torch.cpp runs its kernel on the "
        "CPU model."
    )

cpp_extension.load(
    "wavemma_linear_gelu",
    [str(HERE / "operator.cpp"), str(HERE / "linear_gelu.cu")],
    extra_cflags=["-O2"],
    extra_cuda_cflags=["-O3", _include("include"), *([] if torch.version.hip else _nvidia_flags())],
    is_python_module=False,
)

linear_gelu = torch.ops.wavemma.linear_gelu
