"""Checks which types scripts/run asks CMake for, with a lib.sh that stops there."""

import re
import shutil
import subprocess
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


def types_for(*flags):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lib.sh").write_text(LIBRARY)
        script = shutil.copy(ROOT / "scripts/run", folder)
        options = subprocess.check_output(["bash", script, *flags], text=True)
    return set(re.search(r"-DWAVEMMA_BENCH_TYPES=(.*)", options)[1].split(";")) - {""}


class RunScript(unittest.TestCase):
    def test_only_the_type_flags_count(self):
        self.assertEqual(types_for(), {"f16"})
        self.assertEqual(types_for("--csv", "i8"), {"f16"})
        flags = ["--type=I8, u8\r", "--json", "f64", "--type", "bf16", "f32,i8"]
        self.assertEqual(types_for(*flags), {"i8", "u8", "bf16", "f32"})

    def test_help_and_mistakes_wait_for_no_kernels(self):
        self.assertEqual(types_for("--help"), set())
        self.assertEqual(types_for("--type", "f17"), set())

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
                self.assertEqual(types_for("--type", name), {own}, name)


if __name__ == "__main__":
    unittest.main()
