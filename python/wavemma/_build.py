"""Compiles a kernel into a shared library, and keeps it for later processes."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .tools.cxx import UserError
from .tools.cxx.compilers import cuda_compiler, hip_compiler, host_compiler

_HOME = Path(__file__).resolve().parent


class Kernel(NamedTuple):
    """A source in kernels/, and the macros that choose its types."""

    source: str
    macros: tuple[str, ...]


def kernel(source: str, **macros: object) -> Kernel:
    """A macro whose value is None stays undefined."""
    return Kernel(source, tuple(f"{k}={v}" for k, v in macros.items() if v is not None))


class Target(NamedTuple):
    gpu: str
    is_model: bool = False

    def __str__(self) -> str:
        return f"the CPU model of {self.gpu}" if self.is_model else self.gpu


def cache_folder() -> Path:
    if chosen := os.environ.get("WAVEMMA_CACHE_DIR"):
        return Path(chosen).expanduser().resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wavemma", "kernels")


@cache
def _sources_digest() -> str:
    """Of contents, not of paths or times, so that installations of one version share a cache."""
    digest = hashlib.sha256()
    for folder in ("kernels", "library", "tools/cxx"):
        for path in sorted((_HOME / folder).rglob("[!.]*")):
            if path.is_file() and path.parent.name != "__pycache__" and path.name != "tidy.py":
                digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


@cache
def _version_of(*compiler: str) -> bytes:
    return subprocess.run([*compiler, "--version"], capture_output=True, check=False).stdout


def _flags(made: Kernel, target: Target) -> list[str]:
    if target.is_model:
        # The model's checks know only its own allocations, and would report every tensor.
        place = ["--model", target.gpu, "-O1", "-DWAVEMMA_MODEL_UNCHECKED"]
    else:
        place = ["--target", target.gpu, "-O3"]
    # Hidden, or the libraries of one process would share their inline variables.
    return [
        *place,
        *("-shared", "-fPIC", "-fvisibility=hidden"),
        *(f"-D{macro}" for macro in made.macros),
        *shlex.split(os.environ.get("WAVEMMA_CXXFLAGS", "")),
    ]


def _compile(source: str, flags: list[str], library: Path) -> None:
    """The caller holds the lock. The library appears whole, or not at all."""
    prefix = f"{library.stem}.draft-"
    for killed in library.parent.glob(f"{prefix}*"):
        shutil.rmtree(killed, ignore_errors=True)
    # A folder of its own, as a killed build's compiler may still be writing.
    with TemporaryDirectory(prefix=prefix, dir=library.parent) as folder:
        draft = Path(folder, library.name)
        command = [sys.executable, str(_HOME / "tools/wavemma-cxx"), *flags]
        command += [str(_HOME / "kernels" / f"{source}.hip"), "-o", str(draft)]
        done = subprocess.run(command, capture_output=True, errors="replace", check=False)
        if done.returncode != 0:
            raise RuntimeError(
                f"wavemma: this failed:\n{shlex.join(command)}\n{done.stdout}{done.stderr}"
            )
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(library)


def build(made: Kernel, target: Target) -> Path:
    """The path of the kernel's library. Of several processes that want it, one compiles."""
    on_gpu = cuda_compiler if target.gpu.startswith("sm_") else hip_compiler
    try:
        compiler = host_compiler() if target.is_model else on_gpu()
    except UserError as error:
        raise RuntimeError(f"wavemma cannot compile for {target}: {error}") from None
    flags = _flags(made, target)
    identity = repr((made.source, flags, _version_of(*compiler), _sources_digest()))
    digest = hashlib.sha256(identity.encode()).hexdigest()[:24]
    library = cache_folder() / f"{made.source}-{digest}.so"
    if library.exists():
        return library
    try:
        library.parent.mkdir(parents=True, exist_ok=True)
        # The system drops this lock when its process dies.
        with library.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not library.exists():
                what = f"{made.source} ({', '.join(made.macros)})"
                print(f"wavemma: compiling {what} for {target}", file=sys.stderr, flush=True)
                _compile(made.source, flags, library)
    except OSError as error:
        raise RuntimeError(
            f"wavemma cannot keep its kernels in {library.parent}: {error}. "
            "Set WAVEMMA_CACHE_DIR to another folder."
        ) from error
    return library
