"""C++ that only nvcc accepts means the same on AMD and on the model."""

import re
import unittest

from scratch import ROOT, ScratchTest

from cxx.dialect import rewrite_dialect

MARKER = f'# 1 "{ROOT}/library/runtime/cuda_on_hip/wavemma_cuda/barrier.hpp"\n# 1 "a.cu"\n'
DROP = "if (done) { b.arrive_and_drop(); "
LOAD = "template <int N> int load(int);"
DEVICE, HOST = "__attribute__((device)) ", "__attribute__((host)) "

# A source, and what it becomes.
CHANGED = (
    ("struct float4; void f(struct float4* p);", "; void f(float4* p);"),
    ("using row = struct int2; struct int2 v{1};", "using row = int2; int2 v{1};"),
    (DROP + "break; }", DROP + "if (::wavemma::detail::opaque_true()) break; }"),
    (DROP + "return; } else f();", DROP + "if (::wavemma::detail::opaque_true()) return; } f();"),
    ("#pragma unroll\nif (n) {}", "//#pragma unroll\nif (n) {}"),
    ("#pragma unroll\n#pragma unroll 2\nfor", "//#pragma unroll\n#pragma unroll 2\nfor"),
    ("void f(half __restrict__ a[], half __restrict__* b);", "void f(half a[], half* b);"),
    ("half const __restrict (*rows)[8];", "half const (*rows)[8];"),
    (DEVICE + "constexpr int f();", HOST + DEVICE + "constexpr int f();"),
    (f"constexpr {DEVICE}bool operator==(T);", f"constexpr {HOST}{DEVICE}bool operator==(T);"),
    (LOAD + "t.load<f<2>>(1);", LOAD + "t.template load<f<2>>(1);"),
    (LOAD + "t->load<N / 2>();", LOAD + "t->template load<N / 2>();"),
)
UNCHANGED = (
    "namespace own { struct float4; struct alignas(16) float4 {}; struct float4* p; }",
    "int f() { b.arrive_and_drop(); return 1; }",
    "for (;;) " + DROP + "return; } else f();",
    "void f(int* const __restrict__ a, int& __restrict__ b) __restrict__ noexcept;",
    "template <class T> struct plain<T __restrict__>;",
    f"{DEVICE}constexpr int n = f(); {DEVICE}int g(); {DEVICE}{HOST}constexpr int h();",
    "#pragma unroll 4\n\nfor (;;) {}",
    LOAD + "if (t.load < 1 && n > (2)) f(t.size < 1, n > (2), t.load << 1);",
    LOAD + "t.template load<1>(2);",
)

PROGRAM = """#include <algorithm>
#include <cstdint>
#include <cuda_bf16.h>
extern "C" __device__ uint32_t __nvvm_get_smem_pointer(void*);
struct __builtin_align__(16) options { int count; };
static_assert(alignof(options) == 16);
__device__ constexpr int twice(int n) { return 2 * n; }
struct shape { static constexpr int size = twice(2); };
constexpr int elements = twice(shape::size);
template <class T> struct tile { template <int N> __device__ T load(T x) { return N * x; } };

template <class T>
__global__ void __maxnreg__(64) kernel(const __grid_constant__ options given, T* out) {
  __shared__ int staged;
  register int count = given.count + elements;
  const dim3 narrowed{count, 1, 1};
  struct uint4 zeros[2] = {0}, first = {count}, copy{first};
#pragma unroll
  if (count < 0) __brkpt();
  static_assert(std::is_same_v<decltype(min(threadIdx.x, count)), unsigned>);
  T __restrict__* result = out;
  tile<T> own;
  *result = own.load<2>(narrowed.x) + zeros[1].w + copy.x + __nvvm_get_smem_pointer(&staged);
}
void host(cudaEvent_t* event, float* out) {
  static_assert(min(2.5F, 3.0F) == 2.5F && max(-1, 3U) == ~0U);
  using namespace std;
  *out = max(*out, 1.0F) + min(1, 2);
  static_assert(std::is_same_v<decltype(max(__half(), *out)), float>);
  static_assert(std::is_same_v<decltype(min(1.0, __nv_bfloat16())), double>);
  cudaEventCreate(event, cudaEventDisableTiming);
  kernel<<<1, 1>>>(options{int(rsqrtf(4) + rsqrt(4))}, out);
}
"""

# main's status has a bit for each value that is wrong.
VECTORS = """#include <cuda_bf16.h>
#include <cuda_fp8.h>
#define BOTH __host__ __device__ inline
BOTH int3 operator*(int3 a, float s) { return make_int3(a.x * s, a.y * s, a.z * s); }
BOTH void operator+=(float2& a, float2 b) { a.x -= b.x; }
template <class V, class = decltype(V::w)> BOTH V operator+(V a, int n) { return {a.x + n}; }
template <class T> BOTH T first(int n) { return T{n}; }

constexpr int2 pairs[2] = {1, 2, 3};
static_assert(pairs[1].x == 3 && pairs[1].y == 0 && std::is_aggregate_v<uchar1>);
static_assert(alignof(double4) == 16 && alignof(float4) == 16 && alignof(short4) == 8);
static_assert(std::is_same_v<decltype(__half22float2(__half2())), float2>);
static_assert(std::is_same_v<decltype(__bfloat1622float2(__nv_bfloat162())), float2>);

__global__ void kernel(int* out) {
  const auto [x, y, z, w] = first<int4>(7);
  *out = (100 * x) + w;
}
int main() {
  float2 sum = {1};
  sum += sum;
  return ((int3{10, 20} * 0.5).y != 10) | (sum.x != 0) << 1 | ((int4{1, 2} + 1).y != 0) << 2 |
         (first<double4>(5).y != 0) << 3;
}
"""
HIP = "#include <hip/hip_runtime.h>\n"
LATE = "#include <wavemma/wavemma.hpp>\n"


class Pass(unittest.TestCase):
    def rewritten(self, text):
        return rewrite_dialect((MARKER + text).encode()).decode().removeprefix(MARKER)

    def test_what_only_nvcc_accepts_is_rewritten(self):
        for text, expected in CHANGED:
            self.assertEqual(self.rewritten(text).replace(" ", ""), expected.replace(" ", ""))

    def test_the_rest_is_left_alone(self):
        for text in UNCHANGED:
            self.assertEqual(self.rewritten(text), text)


def mix(test, kind):
    """Each source keeps its own meaning of a shared template."""
    test.write("half.h", "template <class T> T halved(T v) { return v * 0.5; }")
    cuda = """int2 operator*(int2 a, float s) { return {int(a.x * s)}; }
        int f(float4, char4);
        int main() { return halved(int2{8}).x != 4 || f({1}, {0, 2}) != 3; }"""
    hip = "int f(float4 a, char4 b) { return (a + a.x + b.y).w + halved(int2{8, 8}).x; }"
    test.write("a.cu", '#include "half.h"\n' + cuda)
    test.write("b.cpp", HIP + '#include "half.h"\n' + hip)
    test.cxx(kind, "gfx942", "-O0", "b.cpp", "a.cu", "-o", "program")
    test.call("./program")


class Model(ScratchTest):
    def test_vectors_pass_to_a_hip_source(self):
        mix(self, "--model")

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

    def test_vectors_are_cudas(self):
        self.assertIn("store i32 700,", self.code(VECTORS))
        self.write("late.cpp", LATE + VECTORS)
        self.cxx("--target", "gfx942", "late.cpp", "-o", "program")
        self.call("./program")

    def test_hips_private_macros_are_not_the_programs(self):
        text = """enum { MASK2, HW_ID, XCC_ID, MAYBE_UNDEF, ADDRESS_SPACE_CONSTANT };
            static_assert(MASK1 == 5);"""
        self.write("a.cu", text)
        self.cxx("--target", "gfx942", "-DMASK1=5", "-fsyntax-only", "a.cu")

    def test_a_vector_is_copied_whole(self):
        self.write("a.cu", "__global__ void f(float4* a) { a[threadIdx.x] = a[threadIdx.x + 64]; }")
        code = self.cxx("--target", "gfx942", "--offload-device-only", "-S", "-o", "-", "a.cu")
        self.assertEqual(
            re.findall(r"global_(?:load|store)\w+", code),
            ["global_load_dwordx4", "global_store_dwordx4"],
        )

    def test_vectors_pass_to_a_hip_source(self):
        mix(self, "--target")

    def test_a_struct_with_two_layouts_is_refused(self):
        shared = "struct body { char kind; double4 place; };"
        self.write("a.cu", shared + "int main() {}")
        self.write("b.cpp", HIP + shared)
        self.cxx("--target", "gfx942", "a.cu", "b.cpp", "-o", "program")
        self.assertIn("aligns to 16 bytes and HIP to 32", self.call("./program", succeeds=False))

    def with_a_bare_include_path(self, text, *flags, **options):
        self.write("a.cu", text)
        folders = (f"-I{ROOT}/library/{f}" for f in ("include", "compat", "runtime/cuda_on_hip"))
        flags += ("-std=c++17", "--offload-arch=gfx942", "-w", "-O0", "-xhip", "a.cu", "-oprogram")
        return self.call(self.cxx("--find", "hip").strip(), *folders, *flags, **options)

    def test_vectors_are_cudas_with_a_bare_include_path(self):
        self.with_a_bare_include_path(VECTORS + "#include <rocwmma/rocwmma.hpp>")
        self.call("./program")
        for first in (LATE, "#include <wavemma/gemm.hpp>\n"):
            flags = ("-E", "--offload-host-only")
            output = self.with_a_bare_include_path(first + VECTORS, *flags, succeeds=False)
            self.assertIn("include CUDA's headers before wavemma's", output)

    def test_a_hip_source_keeps_hips_vectors(self):
        text = HIP + "int main() { return (int4(7) + 1).w != (HIP_VERSION_MAJOR < 7 ? 8 : 1); }"
        forced = ("-DWAVEMMA_WARP32=1", "-include", "wavemma_cuda/warp32.hpp")
        self.with_a_bare_include_path(text, *forced)
        self.call("./program")
        self.write("a.cu", "#include <cuda_runtime.h>\n" + text)
        self.cxx("--target", "gfx942", "a.cu", "-o", "program")
        self.call("./program")
