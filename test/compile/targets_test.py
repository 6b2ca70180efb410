"""Targets that the other programs are not built for still compile."""

import os
import re
import unittest
from pathlib import Path
from unittest import mock

from compiled import (
    HERE,
    amd_kernels,
    amd_names,
    nvidia_kernels,
    output,
    rows_of,
    same_instruction,
)

from codegen.assembly import MATRIX
from codegen.compiler import WAVEMMA_CXX

AMD_FAMILIES = ["gfx9-4-generic", "gfx1100-w64", "gfx1201-w64", "gfx1250", "gfx1030", "gfx906"]
AMD_FAMILIES += ["gfx1170", "gfx1171-w64"]  # From clang 23 on.
HAS_MATRIX_UNITS = r"gfx(908|90a|94|95|9-4-|11|12)"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CLANG_19 = CACHE / "wavemma" / "hip" / "clang-19" / "bin" / "hipcc"


def by_row(kernels):
    """The kernels of routes.cpp that are for a row, whose index is in their mangled names."""
    return {row[1]: k for name, k in kernels.items() if (row := re.search(r"plainILi(\d+)E", name))}


def check_one_product(test, names):
    test.assertIn("gfx942", names)
    for target in filter(re.compile("gfx(9|11|12)").match, names):
        with test.subTest(target=target):
            kernel = amd_kernels("one_product.cpp", target)["one_product"]
            test.assertEqual(kernel.scratch, 0)
            expected = 1 if re.match(HAS_MATRIX_UNITS, target) else 0
            test.assertEqual(len(kernel.matching(MATRIX)), expected)


class Amd(unittest.TestCase):
    def test_routes(self):
        names = amd_names()
        for target in AMD_FAMILIES:
            if target.removesuffix("-w64") not in names:
                print(f"{target} was left out: this compiler does not know it")
                continue
            with self.subTest(target=target):
                kernels = amd_kernels("routes.cpp", target)
                rows = rows_of(target)
                self.assertGreater(len(kernels), len(rows))
                self.assertEqual(set(by_row(kernels)), set(rows))
                self.assertEqual([name for name, k in kernels.items() if k.scratch], [])
                for row, kernel in by_row(kernels).items():
                    (line,) = kernel.matching(MATRIX)
                    self.assertTrue(same_instruction(rows[row], line.split()[0]), (rows[row], line))

    def test_variants(self):
        for target in ["gfx90a", "gfx1100", "gfx1201"]:
            with self.subTest(target=target):
                output(WAVEMMA_CXX, "--target", target, "-fsyntax-only", HERE / "variants.cpp")

    def test_names(self):
        self.assertIn("gfx11-generic", amd_names())
        check_one_product(self, amd_names())


@unittest.skipUnless(CLANG_19.exists(), "run scripts/hip-toolchain --clang 19")
@mock.patch.dict(os.environ, HIPCXX=str(CLANG_19))
class OldestClang(unittest.TestCase):
    def test_names(self):
        # The generic targets need a code object version that clang 19 calls unfinished.
        check_one_product(self, [name for name in amd_names() if "generic" not in name])


class Nvidia(unittest.TestCase):
    def test_variants_without_tma(self):
        output(WAVEMMA_CXX, "--target", "sm_90", "-ptx", "-o", os.devnull, HERE / "variants.cpp")

    def test_routes(self):
        for target in ["sm_75", "sm_89"]:
            with self.subTest(target=target):
                kernels, frames = nvidia_kernels("routes.cpp", target)
                rows = rows_of(target)
                self.assertGreater(len(kernels), len(rows))
                self.assertEqual(frames, dict.fromkeys(kernels, 0))
                issued = {
                    row: re.findall(r"mma\.sync\.aligned\.(\S+)", ptx)
                    for row, ptx in by_row(kernels).items()
                }
                self.assertEqual(issued, {row: [name] for row, name in rows.items()})

    def test_names(self):
        for target in ["sm_86", "sm_100", "sm_120"]:
            with self.subTest(target=target):
                kernels, frames = nvidia_kernels("one_product.cpp", target)
                self.assertEqual(frames, {"one_product": 0})
                self.assertEqual(kernels["one_product"].count("mma.sync"), 2)
