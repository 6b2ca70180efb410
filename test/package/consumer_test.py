"""Users' projects, which get wavemma by find_package, FetchContent or add_subdirectory."""

import shutil

from scratch import LEVELS, ROOT
from trees import CMAKE, NO_PACKAGES, PackageTest, files


class ConsumerTest(PackageTest):
    def setUp(self):
        super().setUp()
        shutil.copy(ROOT / "samples/simple_gemm.cpp", self.folder / "gemm.hip")
        shutil.copy(ROOT / "samples/port_before.cu", self.folder / "warps.cu")
        shutil.copy(ROOT / "samples/sample.hpp", self.folder)

    def build_against_the_package(self, arguments):
        prefix = self.install(self.configure_headers())
        body = f"find_package(wavemma REQUIRED)\nwavemma_add_executable(program {arguments})"
        self.configure(body, f"-DCMAKE_PREFIX_PATH={prefix}", languages="NONE")
        self.build()
        return (self.folder / "build/program").read_bytes()


class FoundForModel(ConsumerTest):
    def test_a_kernel_that_assumes_32_lanes_runs(self):
        self.build_against_the_package("MODEL gfx942 WARP32 SOURCES warps.cu")
        self.assertIn("PASS", self.call("build/program"))

    def test_the_first_kernel_runs_without_cmake(self):
        script = self.install(self.configure_headers()) / "share/wavemma/scripts/try"
        self.assertIn("simple_gemm: PASS", self.call(script, "-O0", "--model", "gfx1100"))
        self.write("Exit.CU", 'int main(int count, char** words) { return *words[1] != "x"[0]; }')
        self.assertEqual(self.call(script, "Exit.CU", "-O0", "--", "y", succeeds=False), "")


class FoundForAmd(ConsumerTest):
    def test_cuda_source_with_its_device_code_optimised(self):
        self.write("levels.hip", LEVELS)
        sources = "SOURCES warps.cu levels.hip"
        program = self.build_against_the_package(f"TARGETS gfx942 WARP32 {sources}")
        self.assertTrue(b"amdgcn-amd-amdhsa--gfx942" in program)


class FoundForNvidia(ConsumerTest):
    def test_hip_source_and_our_mma_h(self):
        self.write("ours.cpp", "#include <mma.h>\nusing ours = wavemma::float16_t;\n")
        program = self.build_against_the_package("TARGETS sm_80 SOURCES gemm.hip ours.cpp")
        self.assertTrue(b"-arch sm_80" in program)


class Git(ConsumerTest):
    def test_fetch_content(self):
        self.need("git")
        # A repository of the files as they are now, committed or not.
        git = ("git", "--git-dir=remote.git", "-c", "user.name=t", "-c", "user.email=t@invalid")
        self.call(*git, "init", "--bare", "--initial-branch=main")
        git += (f"--work-tree={ROOT}", "-c", "commit.gpgsign=false")
        self.call(*git, "add", "CMakeLists.txt", "cmake", "library", "samples", "test", "tools")
        self.call(*git, "commit", "--no-verify", "-m", "All")

        url = (self.folder / "remote.git").as_uri()
        self.configure(f"""include(FetchContent)
            FetchContent_Declare(wavemma GIT_REPOSITORY "{url}" GIT_TAG main)
            FetchContent_MakeAvailable(wavemma)
            wavemma_add_executable(program MODEL gfx1201 SOURCES gemm.hip)""")
        self.build()
        self.assertIn("simple_gemm: PASS", self.call("build/program"))


class Subproject(PackageTest):
    def test_adds_no_work_and_changes_no_setting(self):
        body = f"""
            function(record file)
              get_cmake_property(names VARIABLES)
              list(FILTER names EXCLUDE REGEX "^(WAVEMMA_|wavemma_|CMAKE_CURRENT_|ARG|file$)")
              foreach(name IN LISTS names)
                file(APPEND ${{file}} "${{name}}=${{${{name}}}}\\n")
              endforeach()
              foreach(name COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
                get_directory_property(value ${{name}})
                file(APPEND ${{file}} "${{name}}=${{value}}\\n")
              endforeach()
            endfunction()
            enable_testing()
            record(before)
            add_subdirectory("{ROOT}" wavemma)
            record(after)
            foreach(name BUILDSYSTEM_TARGETS SUBDIRECTORIES TESTS)
              get_directory_property(value DIRECTORY "{ROOT}" ${{name}})
              file(APPEND work "${{value}}\\n")
            endforeach()"""
        self.configure(body, *NO_PACKAGES)
        before, after, work = (
            (self.folder / name).read_text().splitlines() for name in ("before", "after", "work")
        )
        self.assertIn("CMAKE_BUILD_TYPE=", before)
        self.assertEqual(set(before), set(after))
        self.assertEqual(work, ["wavemma", "", ""])
        self.call(CMAKE, "--install", "build", "--prefix", self.folder / "prefix", DESTDIR="")
        self.assertEqual(files(self.folder / "prefix"), set())

    def test_a_library_that_uses_it_can_be_installed(self):
        body = f"""add_subdirectory("{ROOT}" wavemma)
            add_library(mine INTERFACE)
            target_link_libraries(mine INTERFACE wavemma::wavemma wavemma::rocwmma)
            install(TARGETS mine EXPORT mine)
            install(EXPORT mine DESTINATION share/mine)"""
        self.configure(body, "-DWAVEMMA_INSTALL=ON", languages="NONE")
        prefix = self.install("build")
        shutil.rmtree(self.folder / "build")

        self.write("main.cpp", "#include <rocwmma/rocwmma-version.hpp>\nint main() {}\n")
        body = f"""find_package(wavemma REQUIRED)
            include("{prefix}/share/mine/mine.cmake")
            add_executable(program main.cpp)
            target_link_libraries(program PRIVATE mine)"""
        self.configure(body, f"-DCMAKE_PREFIX_PATH={prefix}")
        self.build()
