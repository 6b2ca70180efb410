"""Each source gets the warps and layouts that it was written for."""

import os
import re

from scratch import ScratchTest

SMOKE = os.environ.get("WAVEMMA_TEST_LEVEL", "smoke") == "smoke"

# It comes before the includes, which therefore cannot have made the choice.
REPORT = """#if defined(WAVEMMA_NVIDIA_LAYOUTS)
the_mode_is layouts WAVEMMA_WARP32
#elif defined(CUDART_VERSION)
the_mode_is cuda WAVEMMA_WARP32
#else
the_mode_is plain WAVEMMA_WARP32
#endif
"""
MMA = 'void f() { asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%2},{%3},{%0,%1};"'
MMA += ': "+d"(x), "+d"(y) : "d"(a), "d"(b)); }'

# A name, its includes, the options, and the mode.
CASES = (
    ("a.cpp", "hip/hip_runtime.h", "", "plain 0"),
    ("a.cpp", "wavemma/version.hpp mma.h", "", "layouts 1"),
    ("a.cu", "", "", "cuda 1"),
    ("a.cpp", "inner.h", "", "plain 1"),
    ("a.cpp", "hip/hip_runtime.h", "--warp32", "plain 1"),
    ("a.cpp", "mma.h", "--elementwise", "plain 1"),
    ("a.cpp", "mma.h", "--no-warp32", "plain 0"),
    ("a.cpp", "mma.h", "-DWAVEMMA_WARP32=0", "plain 0"),
    ("a.cpp", "product.h", "--elementwise", "layouts 1"),
    ("a.cpp", "cuda_runtime.h wavemma/numeric/types.hpp", "", "plain 0"),
    ("a.cu", "hip/hip_runtime.h", "", "plain 0"),
    ("a.cu", "rocwmma/rocwmma-version.hpp", "", "plain 0"),
    ("a.cu", "wavemma/version.hpp", "", "cuda 0"),
)


class Modes:
    def setUp(self):
        super().setUp()
        self.write("inner.h", "#include <cuda_fp16.h>\n")
        self.write("product.h", MMA)

    def test_the_table(self):
        for name, headers, option, expected in CASES[:3] if SMOKE else CASES:
            with self.subTest(name=name, headers=headers, option=option):
                self.write(name, REPORT + "".join(f"#include <{h}>\n" for h in headers.split()))
                output = self.cxx(self.place, "gfx942", "-I.", "-E", name, *option.split())
                self.assertEqual(set(re.findall("the_mode_is (.*)", output)), {expected})

    def test_wave64_on_rdna_is_refused_with_the_cure(self):
        self.write("a.cu", "")
        output = self.cxx(self.place, "gfx1100-w64", "-E", "a.cu", succeeds=False)
        self.assertRegex(output, r"\Awavemma-cxx: error: a.cu .*drop -w64.*--no-warp32.*\n\Z")
        self.cxx(self.place, "gfx1100-w64", "-E", "a.cu", "--no-warp32")

    def test_sources_of_one_command_may_differ(self):
        if SMOKE:
            self.skipTest("above the smoke level")
        self.write("a.cu", "static_assert(WAVEMMA_WARP32 == 1);\nint main() {}")
        self.write("b.cpp", "static_assert(WAVEMMA_WARP32 == 0);")
        self.cxx(
            self.place, "gfx942", "-O0", "-Wall", "-Werror", "a.cu", "b.cpp", "-lm", "-o", "program"
        )


class Model(Modes, ScratchTest):
    place = "--model"


class Amd(Modes, ScratchTest):
    place = "--target"
