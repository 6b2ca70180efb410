"""Rewrites AMD's matrix builtins as calls of the model, which finds them in the table by name."""

from __future__ import annotations

import re

from .launches import MODEL
from .tokens import Source

MATRIX_BUILTIN = re.compile(r"__builtin_amdgcn_((?:mfma|wmma)_\w+)\s*\(")


def rewrite_matrix_builtins(source: Source) -> None:
    for call in source.own_matches(MATRIX_BUILTIN):
        site = "::wavemma::detail::call_site::here()"
        text = f' {MODEL}::matrix_builtin([] {{ return "{call[1]}"; }}, {site},'
        source.replace(*call.span(), text)
