"""Sources that the host's compiler would refuse or misread."""

import subprocess
import unittest
from pathlib import Path

from programs import ROOT, SCRATCH, build, run


def compile_text(name: str, text: str, *flags: str) -> subprocess.CompletedProcess[str]:
    source = Path(SCRATCH.name, name)
    source.write_text(text)
    return run(ROOT / "tools" / "wavemma-cxx", "--model", "gfx942", "-O0", source, *flags)


class Cdna(unittest.TestCase):
    built: tuple[str, ...] = ("gfx942",)

    def test_builtins_and_sides(self):
        result = run(build("language.cu", *self.built, "--no-warp32"))
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("", "", 0))


class Rdna(Cdna):
    built = ("gfx1100", "-DRDNA3")


class Scaled(unittest.TestCase):
    def test_builtins_with_more_arguments(self):
        for model in ("gfx950", "gfx1250"):
            result = run(build("scaled_builtins.cpp", model, f"-D{model.upper()}"))
            self.assertEqual((result.stdout, result.stderr, result.returncode), ("", "", 0))


class Names(unittest.TestCase):
    def test_a_programs_own_printf_is_kept(self):
        source = Path(SCRATCH.name, "logger.cpp")
        source.write_text("""#include <hip/hip_runtime.h>
            #include <cstdio>
            struct logger {
              void printf(const char* text) { std::printf("[%s]", text); }
              void greet() { printf("hello"); }
            };
            int main() { logger().greet(); }""")
        self.assertEqual(run(build(source, "gfx942")).stdout, "[hello]")


class Refusals(unittest.TestCase):
    def test_gcc_is_not_given_clangs_vectors(self):
        text = "\ntypedef float quad __attribute__((ext_vector_type(4)));\n"
        result = compile_text("vector.cpp", text, "--compiler", "g++", "-fsyntax-only")
        self.assertIn("vector.cpp:2: g++ ignores ext_vector_type", result.stderr)
        self.assertNotEqual(result.returncode, 0)

    def test_a_symbol_given_by_its_address(self):
        text = "void f(const void* symbol, int x) { hipMemcpyToSymbol(symbol, &x, 4); }\n"
        result = compile_text("symbol.cpp", text, "-fsyntax-only")
        self.assertIn("Pass the variable itself", result.stderr)

    def test_another_targets_builtin(self):
        text = "void f(int x) { __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(x, x, x); }\n"
        result = compile_text("wmma.cpp", text, "-fsyntax-only")
        self.assertIn("The model of this target lacks this builtin", result.stderr)

    def test_host_branch_that_needs_the_hosts_declarations(self):
        text = """#include <cuda_runtime.h>
            #ifndef __CUDA_ARCH__
            int helper();
            #endif
            __host__ __device__ void f() {
            #ifndef __CUDA_ARCH__
              helper();
            #endif
            }
            #ifdef __CUDA_ARCH__
            __host__ __device__ int side() { return 1; }
            #else
            __host__ __device__ int side() { return 2; }
            #endif
            int main() { printf("%d", side()), f(); }"""
        source = Path(SCRATCH.name, "sides.cu")
        source.write_text(text)
        result = run(build(source, "gfx942"))
        self.assertIn("sides.cu:5: error: the model cannot run this function", result.stderr)
        self.assertEqual((result.stdout, result.returncode), ("2", 1))
