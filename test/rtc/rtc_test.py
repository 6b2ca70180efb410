"""The headers compile under hipRTC and NVRTC, given only our include folders. No GPU is needed."""

import ctypes
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARY = HERE.parents[1] / "library"
OPTIONS = ["-std=c++17", f"-I{LIBRARY / 'include'}", f"-I{LIBRARY / 'compat'}"]
SOURCES = ["native.hip", "rocwmma.hip", "nvcuda.cu"]


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


class Checks:
    """The two libraries have the same calls, but for a prefix."""

    def setUp(self):
        path = os.environ["RTC_LIBRARY"]
        if not Path(path).is_file():
            self.skipTest(f"lib{self.prefix}.so was not found")
        self.library = ctypes.CDLL(path)

    def call(self, name, *arguments):
        return getattr(self.library, self.prefix + name)(*arguments)

    def fetch(self, program, what):
        size = ctypes.c_size_t()
        self.assertEqual(self.call(f"Get{what}Size", program, ctypes.byref(size)), 0)
        buffer = ctypes.create_string_buffer(size.value + 1)
        self.assertEqual(self.call(f"Get{what}", program, buffer), 0)
        return buffer.raw[: size.value]

    def compile(self, source, target, *extra):
        """The code, or None, and the compiler's messages."""
        program = ctypes.c_void_p()
        created = self.call("CreateProgram", ctypes.byref(program), source, b"x.cu", 0, None, None)
        self.assertEqual(created, 0)
        words = [f"--gpu-architecture={target}", *OPTIONS, *self.options, *extra]
        options = (ctypes.c_char_p * len(words))(*map(os.fsencode, words))
        failed = self.call("CompileProgram", program, len(words), options)
        log = self.fetch(program, "ProgramLog").rstrip(b"\0").decode()
        return None if failed else self.fetch(program, self.code), log

    def check(self, name, target, instruction, *extra):
        """Compiles with no warning, and finds `instruction` in every kernel."""
        with self.subTest(source=name, target=target, extra=extra):
            source = (HERE / name).read_bytes()
            code, log = self.compile(source, target, *extra)
            self.assertFalse(log, log)
            _, *parts = self.split(code)
            self.assertEqual(len(parts) // 2, source.count(b"__global__"))
            for kernel, text in zip(parts[::2], parts[1::2]):
                self.assertTrue(re.search(instruction, text), f"{kernel} has no {instruction}")

    def test_the_gemm_is_refused(self):
        code, log = self.compile(b"#include <wavemma/gemm.hpp>", self.target)
        self.assertIsNone(code)
        self.assertIn("gemm.hpp is host code", log)


class Hip(Checks, unittest.TestCase):
    prefix, code, target, options = "hiprtc", "Code", "gfx942", ("-Wall", "-Wextra")

    def split(self, code):
        objdump = output(os.environ["HIPCXX"], "-print-prog-name=llvm-objdump").strip()
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(code)
            return re.split(r"<(\w+)>:", output(objdump, "-d", file.name))

    def test_headers(self):
        for name in SOURCES:
            self.check(name, "gfx942", "v_mfma_", "-DWAVEMMA_WARP32=0")
            self.check(name, "gfx1201", "v_wmma_")
        self.check("native.hip", "gfx1100", "v_wmma_")

    def test_warps_that_cannot_be_mirrored_are_refused(self):
        code, log = self.compile(b"#include <mma.h>", "gfx942")
        self.assertIsNone(code)
        self.assertIn("pass -DWAVEMMA_WARP32=0", log)


class Cuda(Checks, unittest.TestCase):
    # With a real architecture, NVRTC also assembles the PTX.
    prefix, code, target, options = "nvrtc", "PTX", "sm_90a", ("-default-device",)

    def split(self, code):
        return re.split(r"\.entry (\w+)", code.decode())

    def test_headers(self):
        self.check("native.hip", "sm_90a", r"mma\.sync|wgmma\.mma_async")
        for name in SOURCES:
            self.check(name, "sm_80", r"mma\.sync")

    def test_beside_cuda_headers(self):
        self.check("nvcuda.cu", "sm_90a", r"mma\.sync", f"-I{os.environ['CUDA_HEADERS']}")


if __name__ == "__main__":
    unittest.main()
