"""Each source gets the warps and layouts that it was written for."""

import os
import re

from scratch import ScratchTest

LEVEL = os.environ.get("WAVEMMA_TEST_LEVEL", "smoke")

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
        for name, headers, option, expected in CASES[: {"smoke": 3, "regression": 8}.get(LEVEL)]:
            with self.subTest(name=name, headers=headers, option=option):
                self.write(name, REPORT + "".join(f"#include <{h}>\n" for h in headers.split()))
                output = self.cxx(self.place, "gfx942", "-I.", "-E", name, *option.split())
                self.assertEqual(set(re.findall("the_mode_is (.*)", output)), {expected})

    def test_wave64_on_rdna_is_refused_with_the_cure(self):
        self.write("a.cu", "")
        output = self.cxx(self.place, "gfx1100-w64", "-E", "a.cu", succeeds=False)
        self.assertRegex(output, r"\Awavemma-cxx: error: a.cu .*drop -w64.*--no-warp32.*\n\Z")
        self.cxx(self.place, "gfx1100-w64", "-E", "a.cu", "--no-warp32")


# Row r of the product holds 16 (r + 1). Each thread adds one of the first sums, and 1.
PRODUCT = """
static __global__ void multiply(int* out) {
  __shared__ _Float16 rows[256];
  __shared__ float sums[256];
  for (int i = threadIdx.x; i < 256; i += warpSize) rows[i] = i / 16 + 1;
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  load_matrix_sync(a, reinterpret_cast<__half*>(rows), 16);
  fill_fragment(b, 1);
  fill_fragment(c, 0);
  mma_sync(c, a, b, c);
  store_matrix_sync(sums, c, 16, mem_row_major);
  __syncthreads();
  atomicAdd(out, sums[threadIdx.x] + __shfl_xor(1, 1));
}
void NAME(int* out) {
  hipDeviceProp_t device;
  (void)hipGetDeviceProperties(&device, 0);
  multiply<<<1, device.warpSize>>>(out);
}
"""
ELSEWHERE = "__global__ void count(int*); void elsewhere(int* out) { count<<<1, 64>>>(out); }"
MAIN = """#include <cuda_runtime.h>
#include <cstdio>
void native(int*), ported(int*), elsewhere(int*);
__global__ void count(int* out) { atomicAdd(out, __popc(__ballot_sync(~0U, 1))); }
int main(int arguments, char**) {
  int *out, sums[4];
  cudaMalloc(&out, sizeof sums);
  cudaMemset(out, 0, sizeof sums);
  if (arguments > 1) elsewhere(out);
  native(out), ported(out + 1), count<<<1, 64>>>(out + 2), native(out + 3);
  cudaMemcpy(sums, out, sizeof sums, cudaMemcpyDeviceToHost);
  std::printf("%d %d %d %d", sums[0], sums[1], sums[2], sums[3]);
}
"""


class Model(Modes, ScratchTest):
    place = "--model"

    def test_one_program_runs_kernels_of_three_modes(self):
        if LEVEL == "smoke":
            self.skipTest("above the smoke level")
        native = (
            "#include <hip/hip_fp16.h>\n#include <wavemma/wavemma.hpp>\nusing namespace wavemma;"
        )
        self.write("native.cpp", native + PRODUCT.replace("NAME", "native") + ELSEWHERE)
        ported = "#include <mma.h>\nusing namespace nvcuda::wmma;"
        self.write("ported.cu", ported + PRODUCT.replace("NAME", "ported"))
        self.write("main.cu", MAIN)
        # Unoptimised, every call goes through the linker.
        self.cxx("--model", "gfx942", "-O0", "-c", "native.cpp", "ported.cu", "main.cu")
        for objects in ("native.o ported.o main.o", "ported.o main.o native.o"):
            self.cxx("--model", "gfx942", *objects.split(), "-o", "program")
            self.assertEqual(self.call("./program"), "2624 800 2048 2624")
        self.assertIn("from its own source", self.call("./program", "elsewhere", succeeds=False))


class Amd(Modes, ScratchTest):
    place = "--target"

    def test_sources_of_one_command_may_differ(self):
        if LEVEL == "smoke":
            self.skipTest("above the smoke level")
        self.write("a.cu", "static_assert(WAVEMMA_WARP32 == 1);\nint main() {}")
        self.write("b.cpp", "static_assert(WAVEMMA_WARP32 == 0);")
        self.cxx(
            self.place, "gfx942", "-O0", "-Wall", "-Werror", "a.cu", "b.cpp", "-lm", "-o", "program"
        )
