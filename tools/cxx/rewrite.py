"""The pass that turns what in HIP is not C++ into calls of the CPU model."""

from .kernels import rewrite_kernel_attributes
from .launches import rewrite_launches
from .shared import rewrite_shared
from .tokens import Source


def rewrite(text: bytes, shared_keyword: str = "__wavemma_shared__") -> bytes:
    """Rewrites preprocessed source, in which `__shared__` has become `shared_keyword`."""
    # Latin-1 maps each byte to itself, whatever the real encoding is.
    source = Source(text.decode("latin-1"))
    rewrite_launches(source)
    rewrite_kernel_attributes(source)
    rewrite_shared(source, shared_keyword)
    return source.edited().encode("latin-1")
