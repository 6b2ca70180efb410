"""The pass that turns inline PTX into C++, for AMD GPUs and for the model."""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from hashlib import sha256

from .. import UserError
from ..compilers import link, run
from ..tokens import NEXT_PASS, Source
from .statements import Statement, candidates, is_blank, is_ptx, statement_at
from .syntax import Refusal, quoted, without_comments

#: What a source with PTX needs before it is preprocessed.
PTX_FLAGS = ["-include", "wavemma_ptx/instructions.hpp"]

_MATRIX = re.compile(r"\b(?:mma|ldmatrix|stmatrix|movmatrix)\.")
_REFUSALS = re.compile(r"struct (wavemma_ptx_(model|device|host)) \{")
_REFUSAL = "wavemma_refusal_"
_REPORTED = re.compile(rb"attribute(?: error)?: wavemma-cxx: (.*)")
_CURE = "On AMD GPUs and the model, write it in C++; docs/inline-ptx.md lists the PTX that works"


def _statements(source: Source) -> Iterator[Statement]:
    """Those that are PTX, and the empty ones that only pin a value in one of its registers."""
    end = 0
    for found in candidates(source):
        is_pin = is_blank(found.template) and source.is_own(found.start)
        if found.start < end or not (is_pin or is_ptx(found.template)):
            continue
        statement = statement_at(source, found)
        constraints = [operand.constraint for operand in statement.operands] if statement else []
        if statement and (not is_pin or any(re.fullmatch("[=+]?[hrlfd]", c) for c in constraints)):
            end = statement.end
            yield statement


def has_ptx(source: Source, is_cuda: bool) -> bool:
    """Outside CUDA code, an empty statement means what the compiler takes it to."""
    if is_cuda:
        return any(_statements(source))
    return any(
        is_ptx(found.template) and statement_at(source, found) for found in candidates(source)
    )


def has_ptx_fragments(source: Source) -> bool:
    return any(_MATRIX.search(without_comments(found.template)) for found in _statements(source))


def _repin(source: Source, statement: Statement, for_amd: bool) -> None:
    """AMD's r is a scalar register, and the host's f and d are not what PTX's are."""
    letters, register = ("hrlfd", "v") if for_amd else ("hlfd", "g")
    for constraint, _, literal in statement.operands:
        if re.fullmatch(f"[=+]?[{letters}]", constraint):
            source.replace(literal.start, literal.end, f'"{constraint[:-1]}{register}"')


def _rewrite_pass(text: str, has_warps: bool) -> str:
    # Most builds have no PTX, and need not wait for the table.
    from .translate import PTX, translate

    source = Source(text)
    if not (holder := _REFUSALS.search(text)):
        return text
    refusals = {}
    for statement in _statements(source):
        if is_blank(statement.template):
            _repin(source, statement, holder[2] == "device")
            continue
        try:
            if not has_warps and (found := _MATRIX.search(without_comments(statement.template))):
                cause = f"PTX's {quoted(found[0][:-1])} needs 32-lane warps"
                raise Refusal(cause, "Build without --no-warp32")
            code = translate(statement)
        except Refusal as refusal:
            file, line = source.line_of(statement.start)
            message = f"{file}:{line}: {refusal.args[0]}. {(*refusal.args, _CURE)[1]}"
            name = _REFUSAL + sha256(message.encode()).hexdigest()[:16]
            refusals[name] = message
            operands = ", ".join(operand.expression for operand in statement.operands)
            code = f"{{ {PTX}ignore({operands}); {PTX}{holder[1]}::{name}(); }}"
        source.replace(statement.start, statement.end, code)

    side = "" if holder[2] == "model" else "device, "
    for name, message in refusals.items():
        attributes = f'__attribute__(({side}error("wavemma-cxx: {message}")))'
        source.insert(holder.end(), f"{attributes} static void {name}(); ")
    return source.edited()


def rewrite_ptx(text: bytes, has_warps: bool) -> bytes:
    """`text` was preprocessed with PTX_FLAGS. `has_warps` says that a warp has 32 lanes."""
    passes = NEXT_PASS.split(text.decode("latin-1"))
    return "".join(_rewrite_pass(each, has_warps) for each in passes).encode("latin-1")


def compile_translated(
    command: list[str], texts: Iterable[bytes], has_objects: bool = False
) -> None:
    """Runs the compiler on `texts`. A refusal that it reaches, however often, is one message."""
    if not any(_REFUSAL.encode() in text for text in texts):
        (link if has_objects else run)(command)
        return
    result = subprocess.run(command, stderr=subprocess.PIPE)
    if result.returncode != 0 and (reports := _REPORTED.findall(result.stderr)):
        lines = dict.fromkeys(report.decode(errors="replace") for report in reports)
        raise UserError("\nwavemma-cxx: error: ".join(lines))
    sys.stderr.buffer.write(result.stderr)
    result.check_returncode()
