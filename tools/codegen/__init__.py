"""Counts the instructions that the HIP compiler makes of wavemma's calls."""


class ReportError(Exception):
    """Something that the user can put right, said in one line."""
