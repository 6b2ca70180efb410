"""Builds that users have and the other tests lack: a debug build, and each version of HIP."""

from __future__ import annotations

import os
import unittest
from pathlib import Path

from build_test import STRICT
from scratch import LEVELS, ROOT, ScratchTest

KITS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wavemma", "hip")
OLDEST = KITS / "clang-19/bin/hipcc"
HIP_7 = KITS / "clang-22-hip-7/bin/hipcc"

GEMM = """#include <hip/hip_runtime.h>
#include <wavemma/gemm.hpp>
namespace wm = wavemma;
hipError_t multiply(wm::matrix_view<const wm::float16_t> a,
                    wm::matrix_view<const wm::float16_t, wm::col_major> b,
                    wm::matrix_view<float> d) {
  return wm::gemm(1, a, b, 0, d, d);
}
"""


class DebugBuild(ScratchTest):
    def test_the_gemm_compiles(self) -> None:
        self.write("gemm.cpp", GEMM)
        self.cxx("--target", "gfx942", *STRICT, "-O0", "-c", "gemm.cpp")


class HipTest(ScratchTest):
    hipcc: Path

    def compile(self, target: str, source: str | Path, *flags: str) -> None:
        with self.subTest(source=source, target=target):
            self.cxx("--target", target, "--compiler", self.hipcc, *STRICT, source, *flags)

    def parse(self, target: str, source: str | Path, *flags: str) -> None:
        self.compile(target, source, "-fsyntax-only", *flags)

    def check_version_and_hipblas(self, major: int) -> None:
        self.write("version.cpp", f"static_assert(HIP_VERSION_MAJOR == {major});")
        self.parse("gfx942", "version.cpp", "-include", "hip/hip_version.h")
        bench = ROOT / "tools/bench"
        self.parse("gfx942", bench / "hip/blas_hipblas.cpp", f"-I{bench}", "--offload-host-only")


@unittest.skipUnless(OLDEST.exists(), "run scripts/hip-toolchain --clang 19")
class Hip6(HipTest):
    hipcc = OLDEST

    def test_hipblas(self) -> None:
        self.check_version_and_hipblas(6)

    def test_the_oldest_clang_takes_a_debug_build(self) -> None:
        self.write("levels.cpp", LEVELS)
        self.parse("gfx942", "levels.cpp", "-O0")
        configuration = f"--config={ROOT}/cmake/optimise_device.cfg"
        clang = self.hipcc.with_name("clang++")
        self.call(clang, configuration, "--offload-arch=gfx942", "-xhip", "-E", "levels.cpp")


@unittest.skipUnless(HIP_7.exists(), "run scripts/hip-toolchain --hip 7")
class Hip7(HipTest):
    hipcc = HIP_7

    def test_hipblas(self) -> None:
        self.check_version_and_hipblas(7)

    def test_the_native_api(self) -> None:
        self.compile("gfx942,gfx1201", ROOT / "samples/simple_gemm.cpp", "-o", "program")
        self.write("gemm.cpp", GEMM)
        self.parse("gfx950", "gemm.cpp")

    def test_the_other_spellings(self) -> None:
        self.parse("gfx1100-w64", ROOT / "test/compat/rocwmma_test.cpp")
        self.parse("gfx1201", ROOT / "test/runtime/cuda_names_test.cpp")
        self.parse("gfx942", ROOT / "test/compat/nvcuda_test.cpp")
        self.parse("gfx942", ROOT / "test/compat/warp32_test.cpp", "--warp32")
