"""What cmake --install gives, after the tree has moved."""

import os
import shlex

from trees import (
    BUILD,
    HOST_OUTPUT,
    HOST_PROGRAM,
    NO_PACKAGES,
    SCRIPTS,
    TOOLS,
    VERSION,
    PackageTest,
)


class Tools(PackageTest):
    def test_they_run(self):
        prefix = self.install(BUILD)
        self.check_tree(prefix, TOOLS)
        fragment = ("--target", "gfx942", "--use", "a", "--shape", "16x16x16", "--type", "f16")
        self.assertIn("gfx942", self.call(prefix / "bin/wavemma-layout", *fragment))
        self.check_validates_a_gemm(prefix)


class Headers(PackageTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.install(self.configure_headers())
        self.search = f"-DCMAKE_PREFIX_PATH={self.prefix}"

    def test_contents(self):
        self.check_tree(self.prefix, SCRIPTS)

    def test_the_library_needs_nothing_and_brings_no_vendor_names(self):
        names = ("wavemma_compat/nvcuda.hpp", "hip/detail/names.hpp", "wavemma_cuda/names.hpp")
        guards = "".join(f"#if __has_include(<{name}>)\n#error {name}\n#endif\n" for name in names)
        self.write("main.cpp", guards + HOST_PROGRAM)
        body = f"""set(CMAKE_CXX_STANDARD 11)
                   find_package(wavemma {VERSION} EXACT REQUIRED)
                   find_package(wavemma REQUIRED)
                   add_executable(program main.cpp)
                   target_link_libraries(program PRIVATE wavemma::wavemma)"""
        self.configure(body, self.search, *NO_PACKAGES)
        self.build()
        self.assertEqual(self.call("build/program"), HOST_OUTPUT)

    def test_a_later_version_is_refused(self):
        body = f"find_package(wavemma {VERSION}.1 REQUIRED)"
        output = self.configure(body, self.search, languages="NONE", succeeds=False)
        self.assertIn(f"version: {VERSION}", output)

    def test_rocwmma_is_replaced_only_on_request(self):
        self.write("real/lib/cmake/rocwmma/rocwmma-config.cmake", 'message("the real one")')
        search = f"{self.search};{self.folder}/real"
        body = "find_package(wavemma REQUIRED)\nfind_package(rocwmma REQUIRED)"
        self.assertIn("the real one", self.configure(body, search))

        self.write("main.cpp", "#include <rocwmma/rocwmma-version.hpp>\n" + HOST_PROGRAM)
        body = """find_package(rocwmma 2 REQUIRED)
                  add_executable(program main.cpp)
                  target_link_libraries(program PRIVATE roc::rocwmma)"""
        self.configure(body, f"-Drocwmma_DIR={self.prefix}/share/wavemma/cmake/rocwmma")
        self.build()

    def test_the_model_names_the_package_that_it_lacks(self):
        body = "find_package(wavemma)\nwavemma_add_executable(program MODEL gfx942 SOURCES a.cpp)"
        output = self.configure(body, self.search, *NO_PACKAGES, succeeds=False)
        self.assertIn("libboost-context-dev", output)


class PkgConfig(PackageTest):
    def test_flags_follow_the_tree(self):
        self.need("pkg-config")
        folders = ("-DCMAKE_INSTALL_DATADIR=data/deep", "-DCMAKE_INSTALL_INCLUDEDIR=inc")
        prefix = self.install(self.configure_headers(*folders))
        self.assertIn(VERSION, self.call(prefix / "bin/wavemma-cxx", "--version"))

        def ask(question):
            search = prefix / "data/deep/pkgconfig"
            return shlex.split(self.call("pkg-config", question, "wavemma", PKG_CONFIG_PATH=search))

        self.assertEqual(ask("--modversion"), [VERSION])
        self.assertEqual(ask("--libs"), [])
        self.write("main.cpp", "#include <rocwmma/rocwmma-version.hpp>\n" + HOST_PROGRAM)
        flags = ("-std=c++17", *ask("--cflags"), "-I", *ask("--variable=compatdir"))
        self.call(os.environ["CXX"], *flags, "main.cpp", "-o", "program")
        self.assertEqual(self.call("./program"), HOST_OUTPUT)
