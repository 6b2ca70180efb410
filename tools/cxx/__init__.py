"""The modules behind wavemma-cxx."""

import re
from pathlib import Path

# The source tree, or share/wavemma of an installed one, which is laid out alike.
ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "library"


def version() -> str:
    header = (LIBRARY / "include/wavemma/version.hpp").read_text()
    return ".".join(re.findall(r"#define WAVEMMA_VERSION_[A-Z]+ (\d+)", header))


class UserError(Exception):
    """A mistake in the command line, the source or the set-up, reported in one line."""
