"""Lets one program for the model have sources of several modes.

A GPU's compiler gives each source its own code. On the model the linker keeps one copy of each
inline function, which may be another mode's. So the names of the library's code and constants get
the mode as a suffix. Its variables, such as the allocations and the last error, stay shared.
"""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from tempfile import NamedTemporaryFile

from . import UserError
from .compilers import output, run

_SYMBOL = re.compile(r"^\w+ .{7} (\S+)\t\w+ +(?:\.hidden )?(\S+)$", re.MULTILINE)
_VARIABLES = re.compile(r"\.t?(bss|data)(?!\.rel\.ro)")

# Mangled names: in the library's namespaces, or made from types that depend on the mode.
_IN_LIBRARY = re.compile(
    r"""_ZZ*N[KRO]*(7wavemma|6nvcuda|7rocwmma|18cooperative_groups|4cuda)
      | _ZZ*N?K?(St|Sa|9__gnu_cxx).*7wavemma
      | _Z.*7wavemma.*8fragmentI
      | __(t|ub)san_""",
    re.VERBOSE,
)
_TEMPLATES_STATIC = re.compile(r"_Z(GV)?ZN7wavemma6detail\d+[a-z_]+I")
_GLOBAL = re.compile(r"_ZZ*(\d+)(?=__|wavemma_|hip|cuda|cublas|atomic)")


def _depends_on_mode(name: str, section: str, library_words: set[str]) -> bool:
    if _VARIABLES.match(section):
        return bool(_TEMPLATES_STATIC.match(name))
    if found := _GLOBAL.match(name):
        word = name[found.end() : found.end() + int(found[1])]
        if word in library_words:
            return True
    # A hook that this source does not define is a sanitizer's.
    return bool(_IN_LIBRARY.match(name)) and not (name[1] == "_" and section == "*UND*")


def add_suffix(object_file: Path, suffix: str, library_words: set[str]) -> None:
    """`library_words` tell the runtime's global functions from the program's."""
    if not shutil.which("objdump") or not shutil.which("objcopy"):
        raise UserError(
            "the CPU model needs objdump and objcopy for CUDA sources: install binutils"
        )
    table = output(["objdump", "-t", str(object_file)]).decode("latin-1")
    names = {
        n for section, n in _SYMBOL.findall(table) if _depends_on_mode(n, section, library_words)
    }
    if names:
        with NamedTemporaryFile("w", encoding="latin-1", prefix="wavemma-") as renames:
            renames.writelines(f"{name} {name}.{suffix}\n" for name in sorted(names))
            renames.flush()
            run(["objcopy", f"--redefine-syms={renames.name}", str(object_file)])
