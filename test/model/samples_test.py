"""A sample without one of its barriers or waits is reported."""

import re
import unittest
from pathlib import Path

from programs import ROOT, SCRATCH, build, run

SAMPLES = ROOT / "samples"
STATEMENT = re.compile(r"(wm::synchronize_workgroup|__syncthreads|\w+\.wait)\(\);")


class Removals(unittest.TestCase):
    def check(self, name: str, model: str) -> None:
        text = (SAMPLES / name).read_text()
        statements = list(STATEMENT.finditer(text))
        self.assertTrue(statements)
        for found in statements:
            with self.subTest(found[0]):
                source = Path(SCRATCH.name, f"{found.start()}-{name}")
                source.write_text(text[: found.start()] + text[found.end() :])
                result = run(build(source, model, f"-I{SAMPLES}"))
                self.assertRegex(result.stderr, rf"{re.escape(name)}:\d+: error: ")

    def test_convolution(self):
        self.check("convolution.cpp", "gfx1201")

    def test_flash_attention(self):
        self.check("flash_attention.cpp", "gfx942")

    def test_pipelined_gemm(self):
        self.check("pipelined_gemm.cpp", "sm_90a")
