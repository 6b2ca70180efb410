"""C++ that only nvcc accepts means the same on AMD and on the model."""

import unittest

from scratch import ROOT, ScratchTest

from cxx.dialect import rewrite_dialect

MARKER = '# 1 "a.cu"\n'
LOAD = "template <int N> int load(int);"

# A source, and what it becomes. P stands for the function that pads a list.
CHANGED = (
    ("float4 v{1};", "float4 v{P<float4>(1)};"),
    ("int3 a = {f(1, 2), 3,}, b{4};", "int3 a = {P<int3>(f(1, 2), 3),}, b{P<int3>(4)};"),
    ("f(uint2{n});", "f(uint2{P<uint2>(n)});"),
    ("float4 a[2][3] = {{0.0f}};", "float4 a[2][3] = {};"),
    ("#pragma unroll\nif (n) {}", "//#pragma unroll\nif (n) {}"),
    ("#pragma unroll\n#pragma unroll 2\nfor", "//#pragma unroll\n#pragma unroll 2\nfor"),
    (LOAD + "t.load<f<2>>(1);", LOAD + "t.template load<f<2>>(1);"),
    (LOAD + "t->load<N / 2>();", LOAD + "t->template load<N / 2>();"),
)
UNCHANGED = (
    "float4 a{}, b{1, 2, 3, 4}, *c{nullptr}, d[] = {b};",
    "float4 f(int n) { return g(n); } int a, b{1};",
    "auto f() -> float2 { return v; }",
    "void f(float4 a, int b = {1});",
    "std::vector<float4> a{3}, b{4};",
    "#pragma unroll 4\n\nfor (;;) {}",
    LOAD + "if (t.load < 1 && n > (2)) f(t.size < 1, n > (2), t.load << 1);",
    LOAD + "t.template load<1>(2);",
)

PROGRAM = """#include <algorithm>
#include <cstdint>
extern "C" __device__ uint32_t __nvvm_get_smem_pointer(void*);
struct __builtin_align__(16) options { int count; };
static_assert(alignof(options) == 16);
template <class T> struct tile { template <int N> __device__ T load(T x) { return N * x; } };

template <class T>
__global__ void __maxnreg__(64) kernel(const __grid_constant__ options given, T* out) {
  __shared__ int staged;
  register int count = given.count;
  const dim3 narrowed{count, 1, 1};
  uint4 zeros[2] = {0}, first = {count}, copy{first};
#pragma unroll
  if (count < 0) __brkpt();
  static_assert(std::is_same_v<decltype(min(threadIdx.x, count)), unsigned>);
  tile<T> own;
  *out = own.load<2>(narrowed.x) + zeros[1].w + copy.x + __nvvm_get_smem_pointer(&staged);
}
void host(cudaEvent_t* event, float* out) {
  static_assert(min(2.5F, 3.0F) == 2.5F && max(-1, 3U) == ~0U);
  using namespace std;
  *out = max(*out, 1.0F) + min(1, 2);
  cudaEventCreate(event, cudaEventDisableTiming);
  kernel<<<1, 1>>>(options{int(rsqrtf(4) + rsqrt(4))}, out);
}
"""

# main's status has a bit for each value that is wrong.
VECTORS = """#include <cuda_fp8.h>
using row = float4;
template <class T> __host__ __device__ T first(int n) { T v{n}; return v; }
__global__ void kernel(int* out) {
  const auto v = first<int4>(7);
  *out = (100 * v.x) + v.w;
}
int main() {
  const row v{2};
  const row spread = (3 * v) + 1;
  return (v.x != 2 || v.w != 0) | (first<int3>(5).z != 0) << 1 | (first<uchar2>(5).y != 0) << 2 |
         (first<int1>(5).x != 5 || first<double4>(5).y != 0) << 3 |
         (spread.x != 7 || spread.w != 1) << 4;
}
"""


class Pass(unittest.TestCase):
    def rewritten(self, text):
        result = rewrite_dialect((MARKER + text).encode()).decode().removeprefix(MARKER)
        return result.replace("::wavemma::detail::zero_padded", "P")

    def test_what_only_nvcc_accepts_is_rewritten(self):
        for text, expected in CHANGED:
            self.assertEqual(self.rewritten(text).replace(" ", ""), expected.replace(" ", ""))

    def test_the_rest_is_left_alone(self):
        for text in UNCHANGED:
            self.assertEqual(self.rewritten(text), text)


class Model(ScratchTest):
    def test_it_compiles(self):
        self.write("a.cu", PROGRAM)
        self.cxx("--model", "gfx942", "-fsyntax-only", "a.cu")

    def test_vectors_are_cudas(self):
        self.write("a.cu", VECTORS)
        self.cxx("--model", "gfx942", "-O0", "-w", "a.cu", "-o", "program")
        self.call("./program")


class Amd(ScratchTest):
    def test_it_compiles(self):
        self.write("a.cu", PROGRAM)
        self.cxx("--target", "gfx942", "-c", "a.cu")

    def code(self, text):
        self.write("a.cu", text)
        flags = ("--offload-device-only", "-S", "-emit-llvm", "-o", "-")
        return self.cxx("--target", "gfx942", *flags, "a.cu")

    def test_pointers_of_any_types_may_alias(self):
        code = self.code("__global__ void f(float* a, int* b) { *a = 1, *b = 2, a[1] = *a; }")
        self.assertRegex(code, "load (float|i32), ptr addrspace.1.")

    def test_a_short_list_ends_in_zeros(self):
        code = self.code("__global__ void f(int* a) { int4 v{7}; *a = (100 * v.x) + v.w; }")
        self.assertIn("store i32 700,", code)

    def test_vectors_are_cudas(self):
        self.assertIn("store i32 700,", self.code(VECTORS))
        # Unoptimised, a HIP source's copy of the constructor could take the place of ours.
        self.write("b.cpp", "#include <hip/hip_runtime.h>\nfloat4 all() { return float4(2); }")
        self.cxx("--target", "gfx942", "-O0", "b.cpp", "a.cu", "-o", "program")
        self.call("./program")

    def test_a_complex_number_from_one_part_is_real(self):
        kernel = "__global__ void f(int* a) { cuComplex z{7}; *a = (100 * z.x) + z.y; }"
        self.assertIn("store i32 700,", self.code("#include <cuComplex.h>\n" + kernel))

    def test_other_short_lists_of_an_alias_do_not_compile(self):
        self.write("a.cu", "using row = int4;\nrow a{1, 2};\nrow b = {1};")
        flags = ("--offload-host-only", "-fsyntax-only")
        output = self.cxx("--target", "gfx942", *flags, "a.cu", succeeds=False)
        self.assertRegex(output, r"(?s)a.cu:2:\d+: error.*a.cu:3:\d+: error")

    def run_with_a_bare_include_path(self, text, *flags):
        self.write("a.cu", text)
        folders = (f"-I{ROOT}/library/{f}" for f in ("include", "compat", "runtime/cuda_on_hip"))
        flags += ("-std=c++17", "--offload-arch=gfx942", "-w", "-O0")
        self.call(self.cxx("--find", "hip").strip(), *folders, *flags, "-xhip", "a.cu", "-oprogram")
        self.call("./program")

    def test_vectors_are_cudas_with_a_bare_include_path(self):
        self.run_with_a_bare_include_path("#include <cuda_runtime.h>\n" + VECTORS)

    def test_a_hip_source_keeps_hips_vectors(self):
        text = """#include <hip/hip_runtime.h>
            int main() { return int4(7).w != (HIP_VERSION_MAJOR < 7 ? 7 : 0); }"""
        forced = ("-DWAVEMMA_WARP32=1", "-include", "wavemma_cuda/warp32.hpp")
        self.run_with_a_bare_include_path(text, *forced)
        self.write("a.cu", "#include <cuda_runtime.h>\n" + text)
        self.cxx("--target", "gfx942", "a.cu", "-o", "program")
        self.call("./program")

    def test_one_part_may_be_in_parentheses_in_cpp_20(self):
        self.write("a.cu", "int main() { return int4(7).w; }")
        self.cxx("--target", "gfx942", "-std=c++20", "a.cu", "-o", "program")
        self.call("./program")
