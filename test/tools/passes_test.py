"""Host code on the model gets the host's side of `#ifdef __CUDA_ARCH__`, or is refused."""

import re
import unittest

from scratch import ScratchTest

from cxx.passes import join_passes

# SIDE is 1 for the device and 2 for the host. A source, and the needs that are refused in it.
CASES = (
    ("constexpr int n = SIDE; int f() { return n; }", ["'n'"]),
    ("constexpr int n = SIDE; const int m{n}; int f() { return m; }", ["'m'"]),
    ("enum { a, b = SIDE }; int f() { return b; }", ["'b'"]),
    ("using row = array<int, SIDE>; int f(row& r) { return r.size(); }", ["'row'"]),
    ("template <class T = int> struct s { int a; int n = SIDE; }; void f() { g(s<>()); }", ["'s'"]),
    ("struct s { static const int n = SIDE; }; void f() { int n = s::n; }", ["'n'"]),
    ("int g(int a = SIDE); int f() { return g(); }", ["'g'"]),
    ("int f(int a = SIDE) { return a; }", ["its default arguments or initialisers"]),
    ("struct s { s() : a{1}, b{SIDE} {} };", ["its default arguments or initialisers"]),
    ("constexpr int g() { return SIDE; } void f() { if constexpr (g() > 1) h(); }", ["'g'"]),
    ("constexpr int g() { return SIDE; } void f() { h<g()>(); }", ["'g'"]),
    ("constexpr int g() { return SIDE; } void f() { int a[g()]; }", ["'g'"]),
    ("void f() { constexpr int n = SIDE; each([] DEVICE { return n; }); }", ["'n'"]),
    ("constexpr int g() { return SIDE; } void f() { for (; i < g();) a[g()] = 1; }", []),
    ("constexpr int n = SIDE; DEVICE int f() { return n; } int g(int n) { return n; }", []),
    ("constexpr int n = SIDE; void f() { each([] DEVICE { return n; }); }", []),
    ("struct s { static const int n = SIDE, m = 1; }; int f() { return s::m; }", []),
)

LAMBDAS = """#include <cstdio>
#ifdef __CUDA_ARCH__
#define SIDE 1
__device__ int overload() { return 1; }
#else
#define SIDE 2
int overload() { return 2; }
#endif
struct pair { int a, b; __host__ __device__ pair() : a{0}, b{0} { a = SIDE; } };
template <class F> __global__ void show(F f) { printf("%d", f()); }
auto make() { return [] __host__ __device__ { return SIDE; }; }
int main() {
  struct local { __host__ __device__ int operator()() const { return SIDE; } };
  const auto first = [] __device__() { return SIDE; }; const auto second = make();
  show<<<1, 1>>>(first), show<<<1, 1>>>(second), show<<<1, 1>>>(local());
  cudaDeviceSynchronize();
  printf(" %d%d%d%d%d", SIDE, second(), local()(), pair().a, overload());
}
"""


class Refusals(unittest.TestCase):
    def test_host_code_never_gets_a_devices_declaration(self):
        for text, needs in CASES:
            marked = '# 1 "a.cu"\n' + text.replace("DEVICE", "__wavemma_device__")
            readings = (marked.replace("SIDE", side).encode() for side in "12")
            joined = join_passes(*readings, lambda _file, _lines: False).decode()
            self.assertEqual(re.findall(r'refuse_host_side\("(.*?)"', joined), needs, text)


class Model(ScratchTest):
    def test_a_function_in_a_host_function_chooses_its_own_side(self):
        self.write("a.cu", LAMBDAS)
        self.cxx("--model", "gfx942", "-O0", "-Wall", "-Werror", "a.cu", "-o", "program")
        self.assertEqual(self.call("./program"), "111 22222")
