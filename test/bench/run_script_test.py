"""Checks which kernels scripts/run asks CMake for, with a lib.sh that stops there.

Usage: run_script_test.py PROGRAM, which is any build of wavemma-bench.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = """set -euo pipefail
root=.
need_build_tools() { :; }
usable_gpus() { echo gfx942; }
configure() { printf '%s\\n' "$@"; exit; }
"""


def kernels_for(*flags):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lib.sh").write_text(LIBRARY)
        script = shutil.copy(ROOT / "scripts/run", folder)
        options = subprocess.check_output(["bash", script, *flags], text=True)
    return set(re.search(r"-DWAVEMMA_BENCH_TYPES=(.*)", options)[1].split(";")) - {""}


def kernels_needed(*flags):
    """By the benchmark's own reading of the flags."""
    kernels = set()
    listing = subprocess.check_output([PROGRAM, "--list", *flags], text=True)
    for types, a, b, d in re.findall(r"(\w+ +\w+) +([rc])([rc])([rc]) ", listing):
        layouts = a + b if d == "r" else (b + a).translate(str.maketrans("rc", "cr"))
        kernels.add("-".join([*types.split(), layouts]))
    assert kernels, listing
    return kernels


class RunScript(unittest.TestCase):
    def test_it_builds_what_the_flags_need_and_no_more(self):
        self.assertEqual(kernels_for(), {"f16-f32-rc"})
        self.assertEqual(kernels_for("--csv", "i8"), {"f16-f32-rc"})
        layouts = ["rrr", "rrc", "rcr", "rcc", "crr", "crc", "ccr", "ccc", "NN", "NT", "TN", "TT"]
        families = ["decode", "middle", "prefill", "backward", "cubes", "batched", "Thin", "all"]
        for flags in [
            ["--type=I8, u8\r", "--seed", "64", "--type", "bf16", "f32,f64"],
            ["--type=half,bf16", "--output-type", "SAME", "--layout=all"],
            ["--type=fp8", "--output-type=bfloat16"],
            ["--type=i8", "--output-type=int"],
            ["--suite"],
            ["--suite", "--type=f16,i8", "--random=9"],
            ["--suite=decode,thin", "--output-type=float"],
            *(["--layout", layout] for layout in layouts),
            *(["--suite", family] for family in families),
            *(["--suite", family, "--random=30"] for family in families),
        ]:
            self.assertEqual(kernels_for(*flags), kernels_needed(*flags), flags)

    def test_help_and_mistakes_wait_for_no_kernels(self):
        for flag in "--help", "--list", "--type=f17", "--output-type=i32", "--suite=wide":
            self.assertEqual(kernels_for(flag), set(), flag)

    def test_it_knows_every_name_that_the_benchmark_does(self):
        formats = (ROOT / "library/include/wavemma/numeric/format.hpp").read_text()
        own_names = dict(re.findall(r'case format::(\w+): return {"(\w+)"', formats))
        rows = re.findall(
            r"{format::(\w+), {(.*?)}}", (ROOT / "tools/common/words.cpp").read_text()
        )
        others = {own_names[key]: re.findall(r'"(\w+)"', names) for key, names in rows}
        table = (ROOT / "tools/bench/host/element.cpp").read_text()
        types = set(re.findall(r"describe<element::(\w+)>", table)) - {"i32"}
        self.assertGreaterEqual(len(types), 11)
        for own in types:
            for name in (own, *others[own], others[own][0] + "_t"):
                self.assertEqual(kernels_for("--type", name), kernels_needed("--type", own), name)


if __name__ == "__main__":
    PROGRAM = sys.argv[1]
    unittest.main(argv=sys.argv[:1])
