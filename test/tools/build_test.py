"""wavemma-cxx with the real compilers."""

import shutil

from scratch import LEVELS, ScratchTest

from cxx.gpus import compiler_knows

STRICT = ("-Wall", "-Wextra", "-Werror")

# Saved as an editor on Windows might: a BOM, CRLF, and comments in two encodings.
PROGRAM = b"""\xef\xbb\xbf// caf\xc3\xa9, caf\xe9, k<<<1, 1>>>()
#include <hip/hip_runtime.h>
#include <cstdio>
#include "my offset.hpp"
int host_value();
template <class T>
__global__ void reverse(T* data) {
  __shared__ alignas(16) T first[4];
  extern __shared__ T second[];
  first[threadIdx.x] = data[threadIdx.x];
  second[threadIdx.x] = offset;
  __syncthreads();
  data[threadIdx.x] = first[3 - threadIdx.x] + second[3 - threadIdx.x];
}
int main() {
  int values[4] = {1, 2, 3, host_value()};
  int* data = nullptr;
  if (hipMalloc(&data, sizeof values) != hipSuccess) return 1;
  if (hipMemcpy(data, values, sizeof values, hipMemcpyHostToDevice) != hipSuccess) return 1;
  reverse<<<1, 4, sizeof values>>>(data);
  if (hipMemcpy(values, data, sizeof values, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  std::printf("<<<%d %d %d %d>>>", values[0], values[1], values[2], values[3]);
}
""".replace(b"\n", b"\r\n")

# It keeps 64 registers of A, in a kernel that may have 64 in all. With few in each GROUP, ptxas
# spills them and says C7512. With all in one, it gives another reason for serializing wgmma.
CROWDED = """__global__ void __launch_bounds__(1024) k(float4* out, uint4* in, long b, int n) {
  float4 d{};
  uint4 a[16];
  for (int i = 0; i < 16; ++i) a[i] = in[i + threadIdx.x];
  while (n-- > 0) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      if (i % GROUP == 0) asm volatile("wgmma.fence.sync.aligned;");
      asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                   "{%0, %1, %2, %3}, {%4, %5, %6, %7}, %8, 1, 1, 1, 0;"
                   : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)
                   : "r"(a[i].x), "r"(a[i].y), "r"(a[i].z), "r"(a[i].w), "l"(b));
      if ((i + 1) % GROUP == 0) {
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
      }
    }
  }
  *out = d;
}
"""


class ProgramTest(ScratchTest):
    def setUp(self):
        super().setUp()
        self.write("my kernel.cu", PROGRAM)
        self.write("my offset.hpp", "constexpr int offset = 10;\n")
        self.write("host.cpp", "int host_value() { return 4; }\n")

    def check_links_with_an_object(self, *targets):
        self.cxx(*targets, *STRICT, "-c", "host.cpp")
        self.cxx(*targets, *STRICT, "my kernel.cu", "host.o", "-o", "program")
        return (self.folder / "program").read_bytes()


class Model(ProgramTest):
    def model(self, *arguments, **options):
        return self.cxx("--model", "gfx942", *arguments, **options)

    def test_several_sources_make_a_program_that_gdb_can_follow(self):
        self.model(*STRICT, "-g", "-O0", "-o", "program", "my kernel.cu", "host.cpp")
        self.assertEqual(self.call("./program"), "<<<14 13 12 11>>>")
        if not shutil.which("gdb"):
            self.skipTest("no gdb")
        line = self.call("gdb", "-nx", "-batch", "-ex", "info line reverse<int>", "program")
        self.assertRegex(line, r'Line [78] of "(\./)?my kernel\.cu"')

    def test_files_of_different_models_do_not_run(self):
        self.cxx("--model", "gfx1100", "-c", "host.cpp")
        self.write("main.cpp", "int main() {}")
        self.model("main.cpp", "host.o", "-o", "program")
        self.assertIn("models of gfx942 and gfx1100", self.call("./program", succeeds=False))

    def test_default_outputs_and_dependencies(self):
        self.model("-c", "-MD", "-O0", "my kernel.cu")
        self.assertTrue((self.folder / "my kernel.o").exists())
        rule = (self.folder / "my kernel.d").read_text()
        self.assertTrue(rule.startswith(r"my\ kernel.o: my\ kernel.cu"), rule)
        self.assertIn(r"my\ offset.hpp", rule)

    def test_stops_early(self):
        self.assertIn("model::launch_config(", self.model("-E", "my kernel.cu"))
        self.assertIn("host_value", self.model("-S", "host.cpp", "-o", "-"))

    def test_a_report_names_the_header_that_has_the_kernel(self):
        self.write("kernel.cuh", "__global__ void overrun(int* p) {\n  p[1] = 1;\n}\n")
        main = "int main() { int* p; cudaMalloc(&p, 4); overrun<<<1, 1>>>(p); }"
        self.write("a.cu", '#include "kernel.cuh"\n' + main)
        self.cxx("--model", "gfx942", "-O1", "a.cu", "-o", "program")
        self.assertIn("kernel.cuh:2: error", self.call("./program", succeeds=False))

    def test_diagnostics_keep_their_lines(self):
        self.write("bad.hip", PROGRAM + b"void f() { reverse\n<<<1,\n1>>>((int*)0);\nmistake; }")
        output = self.model("-fsyntax-only", "bad.hip", succeeds=False)
        self.assertRegex(output, r"bad\.hip:27:\d+: error: .*mistake")
        self.assertEqual(output.count("error:"), 1)


class Amd(ProgramTest):
    def test_one_program_holds_each_target(self):
        program = self.check_links_with_an_object("--target", "gfx90a", "--target", "gfx1100")
        for target in (b"gfx90a", b"gfx1100"):
            self.assertTrue(b"amdgcn-amd-amdhsa--" + target in program, target)

    def test_only_the_host_code_of_a_debug_build_is_unoptimised(self):
        self.write("levels.cpp", LEVELS)
        for flags in (["-O0"], ["-O0", "-Os", "-DOWN"]):
            self.cxx("--target", "gfx942", *STRICT, "-nogpuinc", "-E", "levels.cpp", *flags)

    def test_the_compiler_judges_an_unlisted_name(self):
        output = self.cxx("--target", "gfx492", "host.cpp", succeeds=False)
        self.assertRegex(output, r"\Awavemma-cxx: .*did you mean gfx942\?\n\Z")
        self.assertTrue(compiler_knows("gfx942"))


class Nvidia(ProgramTest):
    def test_one_program_holds_each_target(self):
        program = self.check_links_with_an_object("--target=sm_80", "--target=sm_90a", "-fopenmp")
        for target in (b"sm_80", b"sm_90a"):
            self.assertTrue(b"-arch " + target in program, target)

    def test_the_compiler_judges_an_unlisted_name(self):
        self.assertIn("unknown target", self.cxx("--target", "sm_99", "host.cpp", succeeds=False))
        self.assertTrue(compiler_knows("sm_80"))

    def test_spills_around_wgmma_are_refused(self):
        self.write("a.cu", CROWDED)
        build = ("--target", "sm_90a", "-cubin", "a.cu")
        self.assertIn("(C75", self.cxx(*build, "-DGROUP=16"))
        self.assertTrue((self.folder / "a.cubin").exists())
        self.assertIn("smaller tiles", self.cxx(*build, "-DGROUP=2", succeeds=False))
        self.assertFalse((self.folder / "a.cubin").exists())

    def test_host_warnings_can_be_errors(self):
        self.write("bad.cpp", "void f(int parameter) {}")
        output = self.cxx("--target", "sm_80", *STRICT, "-c", "bad.cpp", succeeds=False)
        self.assertIn("unused-parameter", output)
