"""A test case that works in an empty folder, whose path has a space in it."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WAVEMMA_CXX = ROOT / "tools" / "wavemma-cxx"

# Compiles only if the device pass alone is optimised or, with OWN, if both are as -Os asks.
LEVELS = """#if defined(OWN) ? !defined(__OPTIMIZE_SIZE__) : \\
    defined(__OPTIMIZE__) != defined(__HIP_DEVICE_COMPILE__)
#error wrong level of optimisation
#endif
"""


class ScratchTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="wavemma test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def call(self, *command, succeeds=True, **environment):
        """Returns stdout and stderr together. With `succeeds=None`, any exit status will do."""
        result = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        self.assertIn(succeeds, (result.returncode == 0, None), result.stdout)
        return result.stdout

    def cxx(self, *arguments, **options):
        return self.call(WAVEMMA_CXX, *arguments, **options)
