"""Compiles a source with the watch. The pass knows no types, so its edits may not compile."""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Callable

from ..ptx import compile_translated
from . import watch_meetings

_ERROR = re.compile(rb"error: .*\n.*|note: in instantiation .*\n.*")


def _warn(path: str, what: str) -> None:
    print(
        f"wavemma-cxx: warning: {path}: lanes that meet at _sync calls in different branches "
        f"will not be reported {what}",
        file=sys.stderr,
    )


def compile_watched(
    path: str, text: bytes, links_device_code: bool, command: Callable[[bytes], list[str]]
) -> None:
    """Tries again without the helpers that the errors name, and then without the watch."""
    spared: set[str] = set()
    for _ in range(3):
        watched = watch_meetings(text, links_device_code, spared)
        if watched.text == text:
            break
        result = subprocess.run(command(watched.text), stderr=subprocess.PIPE)
        if result.returncode == 0:
            sys.stderr.buffer.write(result.stderr)
            if spared:
                _warn(path, _through(spared))
            return
        errors = b"\n".join(_ERROR.findall(result.stderr)).decode("latin-1")
        if not (named := watched.helpers.intersection(re.findall(r"\w+", errors))):
            break
        spared |= named
    # Any error here is the program's own.
    compile_translated(command(text), [text])
    if watched.text != text:
        _warn(path, "in this source, which does not compile with the check")
    elif spared:
        _warn(path, _through(spared))


def _through(names: set[str]) -> str:
    listed = ", ".join(f"'{name}'" for name in sorted(names))
    return f"through {listed}. Give each a name that no other function has"
