"""A program of CUDA and HIP sources is right, or is refused with the cure."""

from __future__ import annotations

import os

from scratch import ScratchTest

# Stands in for the runtime of a 64-lane GPU, and prints each launch's kernel and block.
RUNTIME = """#include <cstdio>
#include <map>
#include <string>
#include <utility>
struct dim3 { unsigned x, y, z; };
static auto& names() { static std::map<const void*, std::string> all; return all; }
static dim3 pushed;
static int error;
extern "C" {
void __hipRegisterFunction(void*, const void* kernel, char*, const char* name) {
  names().emplace(kernel, name);
}
int __hipPushCallConfiguration(dim3, dim3 block) { return pushed = block, 0; }
int __hipPopCallConfiguration(dim3*, dim3* block, size_t* bytes, void** stream) {
  return *block = pushed, *bytes = 0, *stream = nullptr, 0;
}
int hipFuncGetAttributes(void*, const void* kernel) {
  return names().count(kernel) ? 0 : error = 98;
}
int hipLaunchKernel(const void* kernel, dim3, dim3 block) {
  if (!names().count(kernel)) return error = 98;
  std::printf("%s %u\\n", names()[kernel].c_str(), block.x);
  return 0;
}
int hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block) {
  return hipLaunchKernel(kernel, grid, block);
}
int hipPeekAtLastError() { return error; }
int hipGetLastError() { return std::exchange(error, 0); }
int hipGetDevice(int* device) { return *device = 0; }
int hipDeviceGetAttribute(int* value) { return *value = 64, 0; }
}
"""
HIP = "#include <hip/hip_runtime.h>\n"
KERNELS = 'extern "C" __global__ void ported(), native();\n'
PORTED = """extern "C" __global__ void ported() {}
int from_cuda(const void* kernel) { return cudaLaunchKernel(kernel, 1, 32, nullptr); }
"""
TEMPLATE = "template <class T> __global__ void size(T* out) { *out = warpSize; }\n"
MAIN = """int from_cuda(const void*);
int main(int, char** words) {
  switch (words[1][0]) {
    case 'c': ported<<<1, 32>>>(); hipLaunchKernelGGL(ported, 1, 32, 0, nullptr); break;
    case 'a': from_cuda((void*)ported), from_cuda((void*)native); break;
    case 'r': (void)hipLaunchKernel((void*)ported, 1, 32, nullptr, 0, nullptr);
  }
  return hipGetLastError();
}
"""

# The kernel is reached through an inline function, a static one, a constructor and a table.
LAUNCHERS = """#include <cstdio>
static __global__ void size() { if (threadIdx.x == 0) printf("size %d\\n", int(warpSize)); }
static void start() { size<<<1, 32>>>(); }
inline void launch() { size<<<1, 32>>>(); }
inline int launches = 0;
struct task {
  task() { ++launches; }
  virtual void run() { start(); }
};
template <class T> void twice(T* job) { launch(), job->run(); }
"""


def write_launchers(test: ScratchTest) -> None:
    """main uses a CUDA source's, a HIP source's, and one that the first instantiates for it."""
    uses = '#include "launchers.hpp"\nvoid {}() {{ task job; twice(&job); }}\n'
    instance = "template <int> void once() { launch(); }\ntemplate void once<1>();"
    test.write("launchers.hpp", LAUNCHERS)
    test.write("a.cu", uses.format("a") + instance)
    test.write("b.cpp", HIP + uses.format("b"))
    main = "int main() { a(), b(), once<1>(); return launches - 2; }"
    test.write(
        "main.cpp", f"void a(), b(); template <int> void once(); extern int launches; {main}"
    )


class Launches(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("runtime.cpp", RUNTIME)
        self.call(os.environ.get("CXX", "g++"), "-shared", "-fPIC", "runtime.cpp", "-oruntime.so")
        self.write("ported.cu", KERNELS + PORTED)
        self.write("native.cpp", HIP + 'extern "C" __global__ void native() {}')
        self.write("main.cpp", HIP + KERNELS + MAIN)

    def build(self, *arguments: str) -> None:
        self.cxx("--target", "gfx942", *arguments)

    def launched(self, case: str, succeeds: bool = True, **environment: str) -> str:
        preload = {"LD_PRELOAD": "./runtime.so"}
        return str(self.call("./program", case, succeeds=succeeds, **preload, **environment))

    def test_a_kernel_gets_its_own_warps_or_is_refused(self) -> None:
        self.build("-fPIC", "-c", "ported.cu", "native.cpp", "main.cpp")
        self.build("-shared", "ported.o", "-o", "ported.so")
        self.build("-shared", "native.o", "-o", "native.so")
        for others in ("ported.o native.o", "ported.o ./native.so", "./ported.so ./native.so"):
            self.build("main.o", *others.split(), "-o", "program")
            with self.subTest("chevrons", others=others):
                self.assertEqual(self.launched("c"), "ported 64\nported 64\n")
            with self.subTest("cudaLaunchKernel", others=others):
                self.assertEqual(self.launched("a"), "ported 64\nnative 32\n")
            with self.subTest("hipLaunchKernel", others=others):
                self.assertRegex(self.launched("r"), r"\Awavemma: .*Launch it with <<<")
                self.assertEqual(self.launched("r", False, HIP_ENABLE_DEFERRED_LOADING="0"), "")

    def test_a_template_in_two_modes_is_refused(self) -> None:
        self.write("ported.cu", TEMPLATE + "void ported() { size<<<1, 1>>>((int*)nullptr); }")
        self.write("native.cpp", HIP + TEMPLATE + "void native() { size<<<1, 1>>>((int*)0); }")
        self.write("main.cpp", "int main() {}")
        self.build("-fPIC", "-c", "ported.cu", "native.cpp", "main.cpp")
        for library, source in (("ported", "ported"), ("again", "ported"), ("native", "native")):
            self.build("-shared", f"{source}.o", "-o", f"{library}.so")
        for others in (
            *("ported.o native.o", "native.o ported.o"),
            *("ported.o ./native.so", "native.o ./ported.so", "./ported.so ./native.so"),
            *("ported.o ./again.so", "./ported.so ./again.so"),
        ):
            with self.subTest(others):
                self.build("main.o", "-Wl,--no-as-needed", *others.split(), "-o", "program")
                output = self.launched("", succeeds="native" not in others)
                if "native" in others:
                    self.assertRegex(output, r"size<int>\(int\*\).*Make it static.*--warp32")

    def test_an_inline_launcher_gives_each_source_its_own_kernel(self) -> None:
        write_launchers(self)
        self.build("-O0", "-fPIC", "-c", "a.cu", "b.cpp", "main.cpp")
        self.build("-O0", "-fPIC", "-shared", "a.cu", "-o", "a.so")
        for others in ("a.o b.o", "b.o a.o", "b.o ./a.so"):
            with self.subTest(others):
                self.build("main.o", *others.split(), "-o", "program")
                self.assertEqual(self.launched("").split()[1::2], ["64", "64", "32", "32", "64"])


FRAGMENT = "#include <mma.h>\n"
FRAGMENT += "using sums = nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float>;\n"


class Fragments:
    """The functions are the host's, so that no target needs -fgpu-rdc."""

    def check_they_pass_only_within_a_mode(self, function: str, body: str, call: str) -> None:
        self.write("callee.cu", FRAGMENT + function + body)
        self.write("caller.cu", f"{FRAGMENT}{function}; int main() {{ {call}; }}")
        build = (self.place, "gfx942", "-O0")
        self.cxx(*build, "-c", "callee.cu", "caller.cu")
        self.cxx(*build, "caller.o", "callee.o", "-o", "program")
        for option in ("--elementwise", "--no-warp32"):
            with self.subTest(option):
                self.cxx(*build, option, "-c", "callee.cu")
                output = self.cxx(*build, "caller.o", "callee.o", "-o", "program", succeeds=False)
                self.assertRegex(output, "error: a fragment cannot pass.*include <mma.h> in both")

    def test_an_argument(self) -> None:
        self.check_they_pass_only_within_a_mode("void take(sums*)", "{}", "take(nullptr)")

    def test_a_result(self) -> None:
        self.check_they_pass_only_within_a_mode("sums* give()", "{ return nullptr; }", "give()")


class Model(Fragments, ScratchTest):
    place = "--model"

    def test_a_template_in_two_modes_is_refused(self) -> None:
        launch = "__device__ int out; int main() { size<<<1, 1>>>(&out); }"
        self.write("a.cu", TEMPLATE + launch)
        self.write("b.cpp", HIP + TEMPLATE + "auto* kept = size<int>;")
        self.cxx("--model", "gfx942", "-O0", "b.cpp", "a.cu", "-o", "program")
        self.assertIn("make it static", self.call("./program", succeeds=False))

    def test_an_inline_launcher_gives_each_source_its_own_kernel(self) -> None:
        write_launchers(self)
        self.cxx("--model", "gfx942", "-O0", "-c", "a.cu", "b.cpp", "main.cpp")
        for others in ("a.o b.o", "b.o a.o"):
            with self.subTest(others):
                self.cxx("--model", "gfx942", "main.o", *others.split(), "-o", "program")
                sizes = self.call("./program").split()[1::2]
                self.assertEqual(sizes, ["32", "32", "64", "64", "32"])

    def test_a_member(self) -> None:
        shared = """#include <wavemma/wavemma.hpp>
            struct tile { wavemma::fragment<wavemma::accumulator, 16, 16, 16, float> sums; };
            __device__ void store(float* out, tile& t)"""
        caller = """;
            __device__ float sums[256];
            __global__ void f() {
              tile t;
              load_matrix_sync(t.sums, sums, 16, wavemma::mem_row_major);
              store(sums, t);
            }
            int main() { f<<<1, 32>>>(); }"""
        body = "{ store_matrix_sync(out, t.sums, 16, wavemma::mem_row_major); }"
        self.write("a.cu", f"#include <mma.h>\n{shared}{caller}")
        self.write("b.cpp", HIP + shared + body)
        self.cxx("--model", "gfx1201", "-O0", "a.cu", "b.cpp", "-o", "program")
        output = self.call("./program", succeeds=False)
        self.assertRegex(output, "b.cpp:4: error: store_matrix_sync .* fragments differ")


class Amd(Fragments, ScratchTest):
    place = "--target"

    def outcome(self, target: str, cuda: str, hip: str, *flags: str, succeeds: bool) -> str:
        self.write("a.cu", cuda)
        self.write("b.cpp", hip + "\nint main() {}")
        self.cxx("--target", target, "-Wall", "-Werror", *flags, "a.cu", "b.cpp", "-o", "program")
        return str(self.call("./program", succeeds=succeeds))

    def test_linked_device_code_has_one_kind_of_warp(self) -> None:
        cuda = "__device__ int place() { return threadIdx.x; }"
        hip = HIP + "__device__ int place(); __global__ void f(int* out) { *out = place(); }"
        self.assertIn("--warp32", self.outcome("gfx942", cuda, hip, "-fgpu-rdc", succeeds=False))
        self.outcome("gfx942", cuda, hip, "-fgpu-rdc", "--warp32", succeeds=True)
        self.outcome("gfx942", cuda, HIP, "-fgpu-rdc", succeeds=True)

    def test_kernels_that_the_linker_registers_are_refused(self) -> None:
        self.write("a.cu", "__global__ void f() {}\nint main() { f<<<1, 32>>>(); }")
        self.write("runtime.cpp", RUNTIME)
        self.call(os.environ.get("CXX", "g++"), "-shared", "-fPIC", "runtime.cpp", "-oruntime.so")
        flags = ("-fgpu-rdc", "--offload-new-driver")
        self.cxx("--target", "gfx942", *flags, "a.cu", "-o", "program")
        output = self.call("./program", succeeds=False, LD_PRELOAD="./runtime.so")
        self.assertIn("--no-offload-new-driver", output)

    def test_linked_device_code_has_one_kind_of_fragment(self) -> None:
        shared = """#include <wavemma/fragment/fragment.hpp>
            struct tile { wavemma::fragment<wavemma::accumulator, 16, 16, 16, float> sums; };
            __device__ void take(tile&)"""
        cuda, hip = f"#include <mma.h>\n{shared} {{}}", f"{HIP}{shared};"
        self.assertIn("<mma.h>", self.outcome("gfx1201", cuda, hip, "-fgpu-rdc", succeeds=False))
