"""wavemma as a subproject of a user's CMake build."""

import os
import unittest

from build_test import CROWDED, ProgramTest
from scratch import LEVELS, ROOT

CMAKE = os.environ.get("CMAKE", "cmake")


class ConsumerTest(ProgramTest):
    def configure(self, place, more="", **options):
        self.write(
            "CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.25)
                project(consumer LANGUAGES CXX)
                add_subdirectory("{ROOT}" wavemma)
                wavemma_add_executable(program {place} SOURCES "my kernel.cu" host.cpp)
                {more}""",
        )
        return self.call(CMAKE, "-S.", "-Bbuild", **options)

    def build(self):
        self.call(CMAKE, "--build", "build")


class Model(ConsumerTest):
    def test_builds_and_follows_headers(self):
        self.configure("MODEL GFX1201")
        self.build()
        self.assertEqual(self.call("build/program"), "<<<14 13 12 11>>>")
        self.write("my offset.hpp", "constexpr int offset = 20;\n")
        self.build()
        self.assertEqual(self.call("build/program"), "<<<24 23 22 21>>>")

    def test_leaves_the_parent_alone(self):
        self.configure("MODEL gfx942")
        self.assertIn(
            "CMAKE_BUILD_TYPE:STRING=\n", (self.folder / "build/CMakeCache.txt").read_text()
        )
        self.assertFalse((self.folder / "build/wavemma/test").exists())

    def test_refuses_an_unknown_target(self):
        for place, message in (
            ("TARGETS mi300", "unknown target 'mi300'"),
            ("TARGETS gfx492", "did you mean gfx942?"),
            ("MODEL gfx492", "did you mean gfx942?"),
            ("TARGETS gfx942 amdgcnspirv", "amdgcnspirv is not supported"),
        ):
            output = self.configure(place, succeeds=False)
            self.assertIn(message, output)
            self.assertEqual(output.count("CMake Error"), 1)


class Nvidia(ConsumerTest):
    def test_spills_around_wgmma_are_refused(self):
        self.write("my kernel.cu", "#define GROUP 2\n" + CROWDED)
        self.configure("TARGETS sm_90a")
        self.assertIn("smaller tiles", self.call(CMAKE, "--build", "build", succeeds=False))
        self.assertFalse(list(self.folder.glob("build/**/my*.o")))


class Amd(ConsumerTest):
    def test_enables_hip_by_itself_and_optimises_device_code(self):
        self.write("host.cpp", LEVELS + "int host_value() { return 4; }\n")
        self.write("levels.hip", LEVELS)
        more = """add_library(plain OBJECT levels.hip)
                  add_library(own OBJECT levels.hip)
                  target_compile_options(own PRIVATE -Os -DOWN)
                  target_link_libraries(plain wavemma::wavemma)
                  target_link_libraries(own wavemma::wavemma)"""
        self.configure("TARGETS gfx1201", more=more)
        self.build()
        self.assertTrue(
            b"amdgcn-amd-amdhsa--gfx1201" in (self.folder / "build/program").read_bytes()
        )

    @unittest.skipIf(os.environ.get("WAVEMMA_TEST_LEVEL", "smoke") == "smoke", "above this level")
    def test_each_source_gets_its_mode_and_follows_its_headers(self):
        self.write("my kernel.cu", "static_assert(WAVEMMA_WARP32 == 1 && cudaSuccess == 0);\n")
        self.write("host.cpp", '#include "my offset.hpp"\nint main() {}\n')
        self.write("my offset.hpp", "static_assert(WAVEMMA_WARP32 == 0);\n")
        self.configure("TARGETS gfx942")
        self.build()
        self.write("my offset.hpp", "#include <cuda.h>\nstatic_assert(!WAVEMMA_WARP32);\n")
        self.assertIn("static assertion", self.call(CMAKE, "--build", "build", succeeds=False))
