"""Rewrites `kernel<<<config>>>(arguments)` as a call of the model's `launch`."""

from __future__ import annotations

import re

from .tokens import Source, Token

MODEL = "::wavemma::detail::model"

_OPEN = re.compile(r"<\s*<\s*<")
_CLOSE = re.compile(r"(>\s*>\s*>)\s*\(")
_BEFORE_CONDITION = {"if", "constexpr", "for", "while", "switch"}
_BEFORE_EXPRESSION = {"return", "else", "do", "co_return"}


def _template_arguments(source: Source, closer: Token) -> int:
    """Where the template arguments that end at `closer` open."""
    depth, start = 1, closer.start
    for token in source.before(closer.start):
        if token.text == ";" or (depth <= 0 and token.text in ("{}", "?", ":", ">")):
            break
        depth += (token.text == ">") - (token.text == "<")
        # A launch is never compared, so a further `<` shows that the last was less-than.
        if token.text == "<" and depth <= 0:
            start = token.start
    return start


def _ends_operand(source: Source, token: Token) -> bool:
    if token.text == "()":
        is_cast = source.code[token.start + 1 : token.end - 1].strip() == "void"
        return not is_cast and source.previous(token.start).text not in _BEFORE_CONDITION
    return token.text in ("[]", ">") or (token.is_name and token.text not in _BEFORE_EXPRESSION)


def _callee(source: Source, end: int) -> int:
    """Where the postfix expression that ends at `end` starts."""
    start = end
    while _ends_operand(source, token := source.previous(start)):
        start = _template_arguments(source, token) if token.text == ">" else token.start
        if token.is_name:
            link = source.previous(start)
            if link.text == "template":
                link = source.previous(link.start)
            if link.text not in ("::", ".", "->"):
                break
            start = link.start
    return start


def _closer(source: Source, start: int) -> re.Match[str] | None:
    """The last `>>>(` of this launch: an earlier one closes templates in the configuration."""
    closer = None
    for token in source.after(start):
        if token.text == ";" or _OPEN.match(source.code, token.start):
            break
        closer = _CLOSE.match(source.code, token.start) or closer
    return closer


def rewrite_launches(source: Source) -> None:
    for opener in _OPEN.finditer(source.code):
        if source.previous(opener.start()).text == "operator":
            continue
        start, closer = _callee(source, opener.start()), _closer(source, opener.end())
        if start == opener.start() or closer is None:
            raise source.error(opener.start(), "expected kernel<<<grid, block>>>(arguments)")
        # The first lambda gives the model the kernel's address where it has exactly one. The
        # second calls it by name, so overloads, deduction and default arguments work.
        pick = f"wavemma_pick({source.one_line(start, opener.start())})"
        source.insert(
            start,
            f" {MODEL}::launch([&](auto wavemma_pick) -> decltype({pick}) {{ return {pick}; }}, "
            "[&](auto&... wavemma_args) { ",
        )
        source.replace(*opener.span(), f"(wavemma_args...); }}, {MODEL}::launch_config(")
        source.replace(*closer.span(1), "))")
