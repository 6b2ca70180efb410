"""The model reports each mistake of twins.cpp at its lines, and none of their right twins."""

import re
import unittest

from programs import HERE, build, place, run
from twins import ALL_RIGHT, TWINS


class Twins(unittest.TestCase):
    flags: tuple[str, ...] = ()

    def launch(self, *cases: object, threads: int = 1):
        program = build("twins.cpp", "sm_90", *self.flags)
        return run(program, 2, *cases, OMP_NUM_THREADS=str(threads))

    def test_every_case_is_listed(self):
        names = re.findall(r"^CASE\((\w+)", (HERE / "twins.cpp").read_text(), re.MULTILINE)
        self.assertEqual(names, list(TWINS))

    def test_right_twins(self):
        for threads in (1, 2):
            result = self.launch(*ALL_RIGHT, threads=threads)
            self.assertEqual((result.stderr, result.returncode), ("", 0))
            self.assertEqual(result.stdout.split(), ["hipSuccess"] * len(TWINS))

    def test_wrong_twins(self):
        source = (HERE / "twins.cpp").read_text()
        for name, (_, words) in TWINS.items():
            with self.subTest(name):
                result = self.launch(name, 1)
                report = result.stderr.partition("\n")[0]
                self.assertIn(words, report)
                marks = [name, *([f"with {name}"] if f"// with {name}\n" in source else [])]
                lines = {place("twins.cpp", mark) for mark in marks}
                self.assertEqual(set(re.findall(r"twins\.cpp:\d+", report)), lines, report)
                self.assertEqual(result.returncode, 1)


class Optimised(Twins):
    flags = ("-O2",)
