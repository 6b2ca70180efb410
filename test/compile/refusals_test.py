"""Each mistake in the refusals files gives exactly one error, and each message has a mistake."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "library" / "include"
SOURCE = Path(__file__).with_name("refusals.cpp")
GEMM_SOURCE = Path(__file__).with_name("gemm_refusals.cpp")
WARP32_SOURCE = Path(__file__).with_name("warp32_refusals.cpp")
ROCWMMA_SOURCE = Path(__file__).with_name("rocwmma_refusals.cpp")
FAST_MATH_SOURCE = Path(__file__).with_name("fast_math_refusals.cpp")
WAVEMMA_CXX = ROOT / "tools" / "wavemma-cxx"
HOST_COMPILER = os.environ.get("CXX", "g++")
UNKNOWN_TARGET = "wavemma: unknown target"
WIDE_WAVES = "wavemma: a program with 32-lane warps needs"


def expected(source):
    return re.findall(r"^// error: (.*)", source.read_text(), re.MULTILINE)


def errors_of(*command):
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "LC_ALL": "C"}
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
    return re.findall(r"^\S.*?: (?:fatal |catastrophic )?error\b.*", result.stderr, re.MULTILINE)


def host_flags():
    is_clang = b"clang" in subprocess.check_output([HOST_COMPILER, "--version"])
    return ["-std=c++17", f"-I{INCLUDE}", "-fsyntax-only", *["-ferror-limit=0"] * is_clang]


class Refusals(unittest.TestCase):
    def check(self, source, *command):
        """One compile serves all cases: the errors must pair off with them, leaving none over."""
        errors = errors_of(*command, source)
        missing = []
        for message in expected(source):
            if own := [e for e in errors if re.search(rf'[:"] ?{re.escape(message)}', e)]:
                errors.remove(own[0])
            else:
                missing.append(f"no error: {message}")
        if missing or errors:
            self.fail("\n".join(["not one error for each mistake:", *missing, *errors]))

    def test_hip(self):
        flags = ["--offload-device-only", "-fsyntax-only", "-ferror-limit=0"]
        for source in SOURCE, GEMM_SOURCE:
            self.check(source, WAVEMMA_CXX, "--target", "gfx942", *flags)
        modes = ["--warp32", "--elementwise"]
        self.check(WARP32_SOURCE, WAVEMMA_CXX, "--target", "gfx942", *modes, *flags)

        # wavemma-cxx would refuse this itself.
        hipcc = subprocess.check_output([WAVEMMA_CXX, "--find", "hip"], text=True).strip()
        wide = ["--offload-arch=gfx1100", "-mwavefrontsize64", "-DWAVEMMA_WARP32=1", "-std=c++17"]
        header = INCLUDE / "wavemma" / "target" / "mirror.hpp"
        (error,) = errors_of(hipcc, *wide, *flags, f"-I{INCLUDE}", "-xhip", header)
        self.assertIn(WIDE_WAVES, error)

    def test_fast_math(self):
        command = [WAVEMMA_CXX, "--target", "gfx942", "-fsyntax-only", "-ffast-math"]
        self.check(FAST_MATH_SOURCE, *command, "--offload-device-only")
        self.assertEqual(errors_of(*command, "-fno-finite-math-only", FAST_MATH_SOURCE), [])
        self.assertEqual(errors_of(*command, "-Werror", SOURCE.with_name("residual.cpp")), [])

    def test_cuda(self):
        flags = ["-ptx", "-Xcudafe=--error_limit=1000"]
        for source in SOURCE, GEMM_SOURCE:
            self.check(source, WAVEMMA_CXX, "--target", "sm_80", *flags)

    def test_host(self):
        self.check(SOURCE, HOST_COMPILER, *host_flags())

        header = INCLUDE / "wavemma" / "target" / "target.hpp"
        flags = [*host_flags(), '-DWAVEMMA_MODEL="mi300"', "-xc++"]
        (error,) = errors_of(HOST_COMPILER, *flags, header)
        self.assertIn(UNKNOWN_TARGET, error)

    def test_model(self):
        for source in GEMM_SOURCE, ROCWMMA_SOURCE:
            self.check(source, WAVEMMA_CXX, "--model", "gfx942", *host_flags())

    def test_coverage(self):
        messages = [
            "".join(re.findall(r'"(.*)"', literals))
            for header in INCLUDE.rglob("*.hpp")
            for literals in re.findall(
                r'static_assert\([^";]*((?:"[^"]*"\s*)+)\);', header.read_text()
            )
        ]
        self.assertGreater(len(messages), 30)
        covered = (
            *expected(SOURCE),
            *expected(GEMM_SOURCE),
            *expected(WARP32_SOURCE),
            *expected(FAST_MATH_SOURCE),
            UNKNOWN_TARGET,
            WIDE_WAVES,
        )
        self.assertEqual([message for message in messages if not message.startswith(covered)], [])
