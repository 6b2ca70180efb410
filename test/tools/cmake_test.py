"""wavemma as a subproject of a user's CMake build."""

import os

from build_test import ProgramTest
from scratch import ROOT

CMAKE = os.environ.get("CMAKE", "cmake")


class ConsumerTest(ProgramTest):
    def configure(self, place, **options):
        self.write(
            "CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.25)
                project(consumer LANGUAGES CXX)
                add_subdirectory("{ROOT}" wavemma)
                wavemma_add_executable(program {place} SOURCES "my kernel.cu" host.cpp)""",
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
        self.assertIn("Unknown target 'mi300'", self.configure("TARGETS mi300", succeeds=False))


class Amd(ConsumerTest):
    def test_enables_hip_by_itself(self):
        self.configure("TARGETS gfx1201")
        self.build()
        self.assertTrue(
            b"amdgcn-amd-amdhsa--gfx1201" in (self.folder / "build/program").read_bytes()
        )
