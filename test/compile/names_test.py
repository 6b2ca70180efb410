"""A program's macros and functions do not clash with the library's names."""

import re
import tempfile
import unittest
from pathlib import Path

from compiled import HERE, output

from codegen.compiler import WAVEMMA_CXX
from cxx.compilers import hip_compiler

HEADERS = HERE.parents[1] / "library/include/wavemma"
WINDOWS = Path("/usr/share/mingw-w64/include")
POSIX = "complex.h ctype.h fcntl.h signal.h sys/param.h sys/stat.h sys/sysmacros.h termios.h"


def library_code():
    """Without comments, strings and the lines that only name files or macros."""
    text = "".join(path.read_text() for path in sorted(HEADERS.rglob("*.hpp")))
    return re.sub(
        r'//.*|"(\\.|[^"\\\n])*"|^ *# *(include|pragma|undef|if|elif).*', "", text, flags=re.M
    )


def library_words():
    return set(re.findall(r"(?<![\w'])[A-Za-z]\w*", library_code()))


def listed(name, pattern):
    return re.findall(pattern, (HEADERS / "support" / name).read_text())


HIDDEN = set(listed("hide_macros.hpp", r"#undef (\w+)"))


def macros_of(headers, *flags):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "headers.c")
        source.write_text("".join(f"#include <{header}>\n" for header in headers))
        listing = output(hip_compiler()[0], "-E", "-dM", "-w", *flags, source)
    # One that stands for itself does no harm, nor one with arguments whose name is never called.
    called = set(re.findall(r"(\w+)\(", library_code()))
    found = re.findall(r"^#define (\w+)\b(?! \1$)(\(?)", listing, re.MULTILINE)
    return {name for name, takes_arguments in found if not takes_arguments or name in called}


def compile_after(prelude, *flags):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "names.cpp")
        source.write_text(f"#include <hip/hip_fp16.h>\n#include <hip/hip_runtime.h>\n{prelude}\n")
        output(WAVEMMA_CXX, *flags, f"-I{HERE}", "-fsyntax-only", source)


def traps():
    """A global template for each free function, which fails the build if a call considers it."""
    declared = r"^(?:WAVEMMA_(?:DEVICE|HOST_DEVICE|CONSTEXPR)|inline|constexpr) [^=(\n]*?\b(\w+)\("
    names = set(re.findall(declared, library_code(), re.MULTILINE)) - {"decltype", "operator"}
    assert len(names) > 200
    return "template <class...> struct unqualified_call;\n" + "".join(
        f"template <class... T> struct trap_{name} {{ using type = typename "
        f"unqualified_call<T...>::type; }};\n"
        f"template <class... T> typename trap_{name}<T...>::type {name}(T&&...);\n"
        for name in sorted(names)
    )


class Macros(unittest.TestCase):
    def test_each_is_brought_back(self):
        self.assertEqual(set(listed("hide_macros.hpp", r'push_macro\("(\w+)')), HIDDEN)
        self.assertEqual(set(listed("restore_macros.hpp", r'pop_macro\("(\w+)')), HIDDEN)

    def test_names_in_capitals_are_hidden(self):
        capitals = {word for word in library_words() if word.isupper()}
        own = ("WAVEMMA_", "HIP_", "CUDART_")
        self.assertEqual({word for word in capitals if not word.startswith(own)} - HIDDEN, set())

    def test_those_of_posix_are_hidden(self):
        self.assertEqual((library_words() & macros_of(POSIX.split())) - HIDDEN, set())

    @unittest.skipUnless(WINDOWS.is_dir(), "needs mingw-w64-common")
    def test_those_of_windows_are_hidden(self):
        macros = macros_of(["windows.h"], "--target=x86_64-w64-mingw32", f"-isystem{WINDOWS}")
        self.assertIn("near", macros)
        self.assertEqual((library_words() & macros) - HIDDEN, set())

    def test_the_headers_compile_with_all_of_them(self):
        defined = "".join(f"#define {name} 7 +\n" for name in HIDDEN)
        kept = "".join(f"static_assert({name} 1 == 8);\n" for name in HIDDEN)
        compile_after(f"{defined}#include <wavemma/gemm.hpp>\n{kept}", "--target", "gfx942")


class Functions(unittest.TestCase):
    def check(self, *flags):
        compile_after(f'#include <wavemma/gemm.hpp>\n{traps()}#include "lookup.cpp"', *flags)

    def test_amd(self):
        self.check("--target", "gfx950")

    def test_model(self):
        self.check("--model", "sm_90a")
