"""The modules behind wavemma-cxx."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[2] / "library"


class UserError(Exception):
    """A mistake in the command line, the source or the set-up, reported in one line."""
