"""Rewrites `__shared__` declarations as thread_local references into the model's memory."""

from __future__ import annotations

import re
from itertools import takewhile

from .launches import MODEL
from .tokens import Source, Token

_ATTRIBUTES = ("alignas", "__attribute__", "__attribute")
_CLASS_KEYS = ("struct", "union", "class")
_BRACE = re.compile("[{}]")
_NAMESPACE = re.compile(r'\b(?:namespace\b\s*([\w:]*)|(extern)\s*"+)\s*$')


def _declaration(source: Source, marker: re.Match[str]) -> list[Token]:
    """The tokens around `marker`, up to and with the semicolon. Each attribute is one token."""
    head = list(takewhile(lambda t: t.text not in (";", ":", "{}"), source.before(marker.start())))
    tokens: list[Token] = []
    for token in source.after(head[-1].start if head else marker.start()):
        if token.text == "()" and tokens and tokens[-1].text in (*_ATTRIBUTES, "decltype"):
            keyword = tokens.pop()
            tokens.append(Token(keyword.text + "()", keyword.start, token.end))
        elif source.code.startswith("[[", token.start):
            tokens.append(token._replace(text="[[]]"))
        else:
            tokens.append(token)
        if token.text == ";":
            return tokens
    raise source.error(marker.start(), "expected a declaration such as __shared__ float tile[64];")


def _names(source: Source, tokens: list[Token]) -> list[Token]:
    """The names declared. No declarator holds a bare `>` or braces, so the type takes those."""
    names: list[Token] = []
    name = None
    for token in tokens:
        if token.text in (">", "{}"):
            names, name = [], None
        elif token.text in (",", ";") and name:
            names.append(name)
        elif token.text == "()":
            inner = list(source.after(token.start + 1))
            if inner and inner[0].text == "*":
                name = next((t for t in reversed(inner) if t.is_name), name)
        elif token.is_name:
            name = token
    return names


class _Scopes:
    """Remembers which scope has which names. It reads the code once, so ask in order."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._position = 0
        self._braces: list[int] = []
        self._declared: set[tuple[str, ...]] = set()

    def declare(self, name: Token) -> bool:
        """False if the scope has this name already. A reopened namespace is the same scope."""
        for brace in _BRACE.finditer(self._code, self._position, name.start):
            if brace[0] == "{":
                self._braces.append(brace.start())
            elif self._braces:
                self._braces.pop()
        self._position = name.start
        path: list[str] = []
        for start in self._braces:
            namespace = _NAMESPACE.search(self._code, max(0, start - 200), start)
            if not namespace:
                path.append(str(start))
            elif not namespace[2]:
                path += namespace[1].split("::")
        is_new = (*path, name.text) not in self._declared
        self._declared.add((*path, name.text))
        return is_new


def _rewrite_static(source: Source, tokens: list[Token], marker: re.Match[str]) -> None:
    """The declaration becomes a typedef, which spares this pass from reading its type."""
    names = _names(source, tokens)
    for previous, token in zip([tokens[0], *tokens], tokens):
        # The model aligns every variable for any tile.
        text = source.code[token.start : token.end]
        aligns = token.text in ("alignas()", "[[]]") or re.match("__attribute.*aligned", text)
        if token.text in ("static", "inline") or (aligns and previous.text not in _CLASS_KEYS):
            source.replace(token.start, token.end)
    source.replace(*marker.span(), "typedef")
    for name, start, end in names:
        source.replace(start, end, f"wavemma_type_{name}")
        source.insert(
            tokens[-1].end,
            f" static thread_local auto& {name} = "
            f"{MODEL}::shared_storage<wavemma_type_{name}>([] {{}}); [[maybe_unused]] const "
            f"{MODEL}::shared_variable wavemma_shared_{name}{{{name}}};",
        )


def _rewrite_dynamic(
    source: Source, tokens: list[Token], marker: re.Match[str], scopes: _Scopes
) -> None:
    names = _names(source, tokens)
    if not names or any(next(source.after(name.end)).text != "[]" for name in names):
        raise source.error(marker.start(), "extern __shared__ must declare an array: T name[];")

    new = [name for name in names if scopes.declare(name)]
    if not new:
        source.replace(tokens[0].start, tokens[-1].end)
        return
    source.insert(tokens[0].start, "[[maybe_unused]] static thread_local ")
    for token in tokens:
        if token in names:
            repeat = "" if token in new else f"_{token.start}"
            source.replace(token.start, token.end, f"(&{token.text}{repeat})")
        elif token.text in (",", ";") and token.start > names[0].start:
            source.insert(token.start, f" = {MODEL}::dynamic_shared{{}}")
        elif token.text in ("extern", "[[]]", marker[0]) or token.text.startswith(
            ('"', *(attribute + "()" for attribute in _ATTRIBUTES))
        ):
            source.replace(token.start, token.end)


def rewrite_shared(source: Source, keyword: str) -> None:
    scopes = _Scopes(source.code)
    for marker in re.finditer(rf"{keyword}\b(?<!\w{keyword})", source.code):
        tokens = _declaration(source, marker)
        if any(token.text == "extern" for token in tokens):
            _rewrite_dynamic(source, tokens, marker, scopes)
        else:
            _rewrite_static(source, tokens, marker)
