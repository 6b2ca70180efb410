"""A sample without one of its barriers or waits is reported."""

import re
import unittest
from pathlib import Path

from programs import ROOT, SCRATCH, build, run

SAMPLES = ROOT / "samples"
STATEMENT = re.compile(r"(?<!= )\b(wm::synchronize_workgroup|__syncthreads|\w+\.wait)\(\);")


class Removals(unittest.TestCase):
    def check(self, name: str, model: str, text: str = "") -> None:
        text = text or (SAMPLES / name).read_text()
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

    def test_run_time_gemm(self):
        """The model compiles nothing at run time, so the kernel is lifted out of its string."""
        kernel = (SAMPLES / "run_time_gemm.cpp").read_text().split('R"(')[1].split(')";')[0]
        text = f"""#include "sample.hpp"
            {kernel}
            int main() {{
              const sample::matrix<f16> a(64, 200, 1), b(64, 200, 1);
              sample::matrix<float> d(64, 64);
              gemm<64, 64, 200, 128, 64><<<1, 128>>>(a.data(), b.data(), d.data());
            }}"""
        self.check("run_time_gemm.cpp", "sm_90a", text)

    def test_a_syncwarp_after_a_store_is_only_advised(self):
        source = Path(SCRATCH.name, "port_before.cu")
        source.write_text((SAMPLES / source.name).read_text().replace("__syncwarp();", ""))
        result = run(build(source, "sm_80", f"-I{SAMPLES}"), WAVEMMA_MODEL_ADVICE="1")
        self.assertRegex(result.stderr, r"port_before.cu:\d+: advice: .* no __syncwarp between")
        self.assertEqual(result.returncode, 0)

    def test_pipelined_gemm(self):
        self.check("pipelined_gemm.cpp", "sm_90a")
