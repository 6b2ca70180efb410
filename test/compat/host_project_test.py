"""The peers' headers in other people's builds."""

import os
from pathlib import Path

from scratch import ROOT, ScratchTest

GUEST = Path(__file__).with_name("guest.cpp")
CMAKE = os.environ.get("CMAKE", "cmake")
SMOKE = os.environ.get("WAVEMMA_TEST_LEVEL", "smoke") == "smoke"
STRICT = ("-Wall", "-Wextra", "-Werror")


def without_half(vendor):
    return f"-D__{vendor}_NO_HALF_CONVERSIONS__", f"-D__{vendor}_NO_HALF_OPERATORS__"


class Guest:
    """Each compiler is slow, so one command tries several habits."""

    newest = "-std=c++23"

    def test_two_units_link(self):
        flags = (*self.place, *STRICT, "-O0", GUEST)
        self.cxx(*flags, *without_half("HIP"), self.newest, "-c", "-o", "other.o")
        self.cxx(*flags, "-DWITH_MAIN", "-DHIP_NO_HALF", "other.o", "-o", "program")

    def test_nvcuda(self):
        flags = ("-DWITH_NVCUDA", *without_half("CUDA"), "-std=c++20", "-fsyntax-only")
        self.cxx(*self.place, *STRICT, GUEST, *flags)


class Model(Guest, ScratchTest):
    place = ("--model", "gfx1100")


class Amd(Guest, ScratchTest):
    # gfx1030 has no matrix units.
    place = ("--target", "gfx1030") if SMOKE else ("--target", "gfx1030", "--target", "gfx942")

    def test_what_mirroring_cannot_serve_is_refused(self):
        self.write("groups.cu", "auto launch = hipLaunchByPtr;\n")
        flags = ("--warp32", "-fsyntax-only", "--offload-device-only", "groups.cu")
        self.assertIn("poisoned", self.cxx("--target", "gfx942", *flags, succeeds=False))
        self.assertIn("drop -w64", self.cxx("--target", "gfx1100-w64", *flags, succeeds=False))


class Nvidia(Guest, ScratchTest):
    place = ("--target", "sm_80")
    newest = "-std=c++20"  # nvcc knows no later one.


class Package(ScratchTest):
    def configure(self, *options, **expectation):
        self.write("main.cpp", "#include <rocwmma/rocwmma-version.hpp>\nint main() {}\n")
        self.write(
            "CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.25)
                project(consumer LANGUAGES CXX)
                add_subdirectory("{ROOT}" wavemma)
                find_package(rocwmma 1.6 REQUIRED PATHS "{ROOT}" NO_DEFAULT_PATH)
                add_executable(program main.cpp)
                target_link_libraries(program PRIVATE roc::rocwmma)""",
        )
        return self.call(CMAKE, "-S.", "-Bbuild", *options, **expectation)

    def test_is_found_only_on_request(self):
        self.assertIn("rocwmma-config.cmake", self.configure(succeeds=False))
        self.configure(f"-Drocwmma_DIR={ROOT}/cmake/rocwmma")
        self.call(CMAKE, "--build", "build")
