"""Runs clang-tidy on a build for one model: python3 -m cxx.tidy BUILD MODEL FILE...

clang-tidy needs comments and macros, so it cannot read what the compiler does. It reads the
original files through an overlay, in which the same pass has rewritten each one unpreprocessed.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from . import LIBRARY
from .arguments import parse, words
from .model import mode_on_model, model_flags
from .rewrite import rewrite

# Checked in place of a source that uses it.
_PTX_HEADER = LIBRARY / "runtime/cuda_on_hip/wavemma_ptx/instructions.hpp"


def _write_overlay(files: list[Path], scratch: Path) -> Path:
    roots = []
    for index, file in enumerate(files):
        copy = scratch / str(index)
        copy.write_bytes(rewrite(file.read_bytes(), shared_keyword="__shared__"))
        roots.append({"type": "file", "name": str(file), "external-contents": str(copy)})
    overlay = scratch / "overlay.json"
    overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": roots}))
    return overlay


def main(build: str, model: str, *names: str) -> int:
    files = [Path(name).resolve() for name in names]
    database = json.loads(Path(build, "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}

    for name, file in zip(names, files):
        if file.suffix == ".cpp" and file not in commands:
            print(f"not checked, as the model's build does not compile it: {name}")

    with TemporaryDirectory(prefix="wavemma-") as scratch:
        overlay = _write_overlay(files, Path(scratch))

        def passes(source: Path) -> bool:
            command = commands[source]
            flags = [word for word in shlex.split(command)[1:] if word != str(source)]
            if "runtime/model" in command:  # CMake's database lacks the launcher's flags.
                request = parse(["--model", model, *flags])
                command_line = ["g++", *model_flags(request), *request.preprocessor_flags]
                mode = mode_on_model(request, command_line, str(source))
                if mode.ptx:
                    print(f"not checked, as its inline PTX needs preprocessing: {source}")
                    source, mode = _PTX_HEADER, mode._replace(ptx=False)
                    request = parse(["--model", model, *request.preprocessor_flags])
                flags = [*model_flags(request), *mode.flags, *words(request.arguments)]
                flags += ["-xc++-header"] if source == _PTX_HEADER else []
            tidy = ["clang-tidy-22", "--quiet", f"--vfsoverlay={overlay}", str(source), "--"]
            result = subprocess.run([*tidy, *flags], capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout, result.stderr, flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = list(pool.map(passes, commands))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
