"""The model under the sanitizers and gdb, and the output that docs/debugging.md shows."""

import re
import unittest

import mistakes_test
from programs import HERE, ROOT, build, pattern, place, run


class Sanitizers(mistakes_test.Amd):
    """Every report and every correct twin again, and then what only the sanitizers see."""

    flags = ("-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    has_hooks = False

    def test_plain_accesses(self):
        for name, report in {
            "plain_global": "use-after-poison",
            "plain_dynamic_shared": "use-after-poison",
            "plain_freed": "use-after-poison",
            "plain_static_shared": "index 64 out of bounds",
        }.items():
            with self.subTest(name):
                self.assert_clean(self.launch(name, 0))
                result = self.launch(name, 1)
                self.assertIn(report, result.stderr)
                self.assertIn(place("mistakes.cpp", name), result.stderr)
                self.assertNotEqual(result.returncode, 0)


class NvidiaSanitizers(mistakes_test.Nvidia):
    flags = Sanitizers.flags
    has_hooks = False


class Debugger(unittest.TestCase):
    def test_stops_in_a_lane(self):
        lines = (HERE / "example.cpp").read_text().splitlines()
        line = next(i for i, text in enumerate(lines, 1) if "mma_sync" in text)
        commands = [
            f"break example.cpp:{line} if threadIdx.x == 70",
            "run with-barrier",
            "print threadIdx",
            "backtrace",
            "next",
            "print threadIdx.x",
            "delete",
            "continue",
        ]
        options = [word for command in commands for word in ("-ex", command)]
        result = run("gdb", "-nx", "-batch", *options, build("example.cpp", "gfx942", "-g"))
        output = result.stdout + result.stderr
        self.assertIn("$1 = {x = 70, y = 0, z = 0}", output)
        self.assertRegex(
            output, pattern(f"#0  ...square...(...with_barrier=true) at example.cpp:{line}")
        )
        self.assertRegex(output, pattern("#... in wavemma::detail::model::workgroup::enter"))
        self.assertNotIn("corrupt stack", output)
        self.assertRegex(output, pattern(f"\n{line + 1}\t...store_matrix_sync...\n$2 = 70"))
        self.assertIn("exited normally", output)


class Documentation(unittest.TestCase):
    def setUp(self):
        self.page = (ROOT / "docs" / "debugging.md").read_text()

    def shown(self, command):
        return re.search(rf"\$ {re.escape(command)}\n(.*?)```", self.page, re.DOTALL)[1]

    def test_line_numbers(self):
        first, last = map(int, re.search(r"lines (\d+) to (\d+)", self.page).groups())
        lines = (HERE / "example.cpp").read_text().splitlines(keepends=True)
        self.assertIn(f"example.cpp\n{''.join(lines[first - 1 : last])}```", self.page)

    def test_report(self):
        self.assertEqual(run(build("example.cpp", "gfx942")).stderr, self.shown("./example"))

    def test_advice(self):
        result = run(build("example.cpp", "gfx942"), "with-barrier", WAVEMMA_MODEL_ADVICE="1")
        self.assertEqual(result.stderr, self.shown("WAVEMMA_MODEL_ADVICE=1 ./example with-barrier"))
