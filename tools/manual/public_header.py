"""Doxygen's input filter: prints a header as a user sees it. usage: public_header.py HEADER

What is in `detail` goes, as do the parameters that no caller passes. The rest becomes one Doxygen
group, which the header's opening comment describes. Lines keep their numbers, for Doxygen's errors.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "library/include/wavemma"

# Template arguments, nested up to four deep.
ARGUMENTS = r"<(?:[^<>;{]|" * 3 + r"<[^<>;{]*>" + r")*>" * 3
# Space, or the end of a macro's line.
GAP = r"[\s\\]*"

REWRITES = [
    (r"^namespace detail \{$.*?^\}  // namespace detail$", ""),
    (r"\[\[(?:maybe_unused|nodiscard)\]\] ?", ""),
    (r"(?<=[&\w] )/\*(\w+)\*/", r"\1"),
    (rf",?{GAP}detail::call_site \w+ = detail::call_site::here\(\)", ""),
    (rf",{GAP}detail::(?:if_fragments?|enable_if){ARGUMENTS} = 0", ""),
    (r"(^ *using \w+ =)(?! \w+;)[^;]*", r"\1 unspecified"),
    (r"(\bconstexpr \w+ \w+) =[^;]*", r"\1"),
    (r"\balignas\([^;]*\) ", ""),
    (rf"(?:typename )?\b(?:detail|copier)(?:::\w+(?:{ARGUMENTS})?)+", "unspecified"),
]


def group_of(header: Path) -> str:
    """The name of a header's group."""
    return re.sub(r"\W", "_", str(header.resolve().relative_to(INCLUDE)))


def rewrite(text: str, pattern: str, replacement: str) -> str:
    def on_as_many_lines(match: re.Match[str]) -> str:
        return match.expand(replacement) + "".join(re.findall(r" ?\\?\n", match[0]))

    return re.sub(pattern, on_as_many_lines, text, flags=re.MULTILINE | re.DOTALL)


def public_part(header: Path) -> str:
    opening, _, code = header.read_text(encoding="utf-8").partition("#pragma once")
    if "namespace wavemma::detail" in code and "namespace wavemma {" not in code:
        return ""
    for pattern, replacement in REWRITES:
        code = rewrite(code, pattern, replacement)

    # A group does not reach into a namespace that it encloses, so it is opened again inside.
    group = group_of(header)
    begin, end = rf"/** \addtogroup {group} */ /** @{{ */", "/** @} */"
    code = code.replace("namespace wavemma {", f"{end} namespace wavemma {{ {begin}")
    code = code.replace("}  // namespace wavemma", f"{end} }} {begin}")
    description = re.sub(r"^//", " *", opening, flags=re.MULTILINE)
    return f"/** \\addtogroup {group}\n{description} */ {begin}{code[1:]}{end}"


if __name__ == "__main__":
    print(public_part(Path(sys.argv[1])))
