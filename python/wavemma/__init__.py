"""wavemma's headers and tools, and its kernels as PyTorch operators.

The operators need PyTorch; nothing else does. Each kernel is compiled at its first use.
"""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from .tools.cxx import version as _version

__version__ = _version()
__all__ = ["cmake_dir", "include_dirs"]

_HOME = Path(__file__).resolve().parent
_HAS_TORCH = find_spec("torch") is not None

# Now, and not at their first use: torch.load and torch.export.load must find them registered.
if _HAS_TORCH:
    import torch as _torch

    from ._attention import packed_attention, scaled_dot_product_attention
    from ._launch import use_model
    from ._matmul import linear, matmul
    from ._paged_attention import paged_attention
    from ._variants import grouped_mm, scaled_mm
    from ._weights import (
        Int4Weight,
        SparseWeight,
        compress_2_4,
        int4_linear,
        pack_int4,
        sparse_linear,
    )

    __all__ += [
        "Int4Weight",
        "SparseWeight",
        "compress_2_4",
        "grouped_mm",
        "int4_linear",
        "linear",
        "matmul",
        "pack_int4",
        "packed_attention",
        "paged_attention",
        "scaled_dot_product_attention",
        "scaled_mm",
        "sparse_linear",
        "use_model",
    ]
else:

    def __getattr__(name: str) -> object:
        raise AttributeError(
            f"wavemma has no {name!r}. Its operators need PyTorch, which is not installed."
        )


def include_dirs(platform: str | None = None) -> list[str]:
    """The folders to put on a compiler's include path.

    `platform` is "cuda" for nvcc, which also needs HIP's names, or "hip" for any other compiler.
    The default is "cuda" if PyTorch was built for CUDA.
    """
    if platform is None:
        platform = "cuda" if _HAS_TORCH and _torch.version.cuda else "hip"
    folders = {"hip": ["include"], "cuda": ["include", "runtime/hip_on_cuda"]}.get(platform.lower())
    if folders is None:
        raise ValueError(f"wavemma.include_dirs takes 'cuda' or 'hip', but got {platform!r}")
    return [str(_HOME / "library" / folder) for folder in folders]


def cmake_dir() -> str:
    """The value of `wavemma_DIR` with which `find_package(wavemma)` finds this installation."""
    return str(_HOME / "cmake")
