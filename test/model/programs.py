"""Builds the programs of this folder for a model, and runs them."""

import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SCRATCH = tempfile.TemporaryDirectory(prefix="wavemma-")


@functools.cache
def build(source, model, *flags):
    """Unoptimised unless the flags say otherwise, since that compiles fastest."""
    program = Path(tempfile.mkdtemp(dir=SCRATCH.name), "program")
    command = [ROOT / "tools" / "wavemma-cxx", "--model", model, source, "-o", program]
    subprocess.run([*command, "-Wall", "-Wextra", "-Werror", "-O0", *flags], cwd=HERE, check=True)
    return program


def run(*command, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("WAVEMMA_MODEL_")}
    return subprocess.run(
        list(map(str, command)),
        cwd=HERE,
        env={**inherited, **environment},
        capture_output=True,
        text=True,
        timeout=120,  # Only so that a hang is a failure.
    )


def place(source, mark):
    """The "file:line" that ends in the comment `mark`."""
    lines = (HERE / source).read_text().splitlines()
    (line,) = (i for i, text in enumerate(lines, 1) if text.endswith(f"// {mark}"))
    return f"{source}:{line}"


def pattern(text):
    """A regular expression for `text`, in which ... stands for anything within a line."""
    return ".*".join(map(re.escape, text.split("...")))
