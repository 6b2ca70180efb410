"""Installed trees, and projects that use them, all outside the source tree."""

import os
import shutil
from pathlib import Path

from scratch import ROOT, ScratchTest

CMAKE = os.environ["CMAKE"]
BUILD = Path(os.environ["BUILD"])
VERSION = os.environ["VERSION"]
SCRIPTS = {"wavemma-cxx", "wavemma-plot"}
TOOLS = SCRIPTS | {"wavemma-bench", "wavemma-layout"}

# With these, a REQUIRED package is an error, and any other is missing.
NO_PACKAGES = [
    f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
    for name in ("Boost", "CLI11", "GTest", "OpenMP", "Python3", "nlohmann_json")
]

# Prints the version, and needs a plain C++ compiler only.
HOST_PROGRAM = """#include <wavemma/wavemma.hpp>
#include <cstdio>
#if WAVEMMA_VERSION < 100
#error
#endif
int main() { std::printf("%s %d", WAVEMMA_VERSION_STRING, WAVEMMA_VERSION); }
"""
HOST_OUTPUT = f"{VERSION} {int(''.join(part.zfill(2) for part in VERSION.split('.')))}"


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {str(path.relative_to(folder)) for path in paths}


class PackageTest(ScratchTest):
    def need(self, *programs):
        for program in programs:
            if not shutil.which(program):
                self.skipTest(f"no {program}")

    def configure_headers(self, *options):
        build = self.folder / "headers"
        preset = ("--preset", "headers", "-S", ROOT, "-B", build)
        self.call(CMAKE, *preset, *NO_PACKAGES, *options, CXX="/missing")
        return build

    def install(self, build):
        """Installs, and then moves the tree."""
        self.call(CMAKE, "--install", build, "--prefix", self.folder / "first", DESTDIR="")
        (self.folder / "moved to").mkdir()
        return (self.folder / "first").rename(self.folder / "moved to/my prefix")

    def configure(self, body, *options, languages="CXX", **expectation):
        # An old project: the package must bring the policies that it needs.
        head = (
            f"cmake_minimum_required(VERSION 3.14)\nproject(user VERSION 7 LANGUAGES {languages})"
        )
        self.write("CMakeLists.txt", f"{head}\n{body}\n")
        return self.call(CMAKE, "-S.", "-Bbuild", *options, **expectation)

    def build(self):
        self.call(CMAKE, "--build", "build")

    def check_tree(self, prefix, tools):
        self.assertEqual({path.name for path in prefix.iterdir()}, {"bin", "include", "share"})
        self.assertEqual(files(prefix / "include"), files(ROOT / "library/include"))
        self.assertEqual(files(prefix / "bin"), tools)
        licence = prefix / "share/doc/wavemma/copyright"
        self.assertEqual(licence.read_bytes(), (ROOT / "LICENSE").read_bytes())
        for tool in tools:
            self.assertEqual(self.call(prefix / "bin" / tool, "--version"), f"{tool} {VERSION}\n")
        for name in files(prefix):
            path = prefix / name
            self.assertNotIn("__pycache__", name)
            self.assertTrue(path.exists() and path.resolve().is_relative_to(prefix.resolve()), name)
            if name.endswith((".cmake", ".pc")):
                self.assertNotIn(f'"{ROOT}/', path.read_text(), name)

    def check_validates_a_gemm(self, prefix):
        command = ("--type", os.environ["BENCH_TYPE"], "--size", "37x21x70", "--iterations", "1")
        output = self.call(prefix / "bin/wavemma-bench", *command, succeeds=None)
        if "no GPU found" in output:
            self.skipTest("the installed wavemma-bench is for a GPU")
        self.assertRegex(output, r"37x21x70.*PASS")
