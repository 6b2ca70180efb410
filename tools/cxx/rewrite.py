"""The pass that turns what in HIP is not C++ into calls of the CPU model."""

from .accesses import rewrite_block_calls, rewrite_elements, rewrite_noted_calls
from .hooks import spare_host_loops
from .kernels import rewrite_kernel_attributes
from .launches import rewrite_launches
from .matrix_builtins import rewrite_matrix_builtins
from .shared import rewrite_shared
from .tokens import Source
from .variables import SPACE, note_unchecked_memory, note_wave_sizes, rewrite_variables


def rewrite(text: bytes, shared_keyword: str = "__wavemma_shared__") -> bytes:
    """Rewrites preprocessed source, in which `__shared__` has become `shared_keyword`."""
    # Latin-1 maps each byte to itself, whatever the real encoding is.
    source = Source(text.decode("latin-1"))
    rewrite_launches(source)
    note_unchecked_memory(source)
    note_wave_sizes(source)
    rewrite_kernel_attributes(source)
    rewrite_shared(source, shared_keyword)
    rewrite_matrix_builtins(source)
    rewrite_elements(source)
    rewrite_block_calls(source)
    rewrite_noted_calls(source)
    rewrite_variables(source)
    spare_host_loops(source)
    return SPACE.sub("", source.edited()).encode("latin-1")
