"""The model checks the promise of --elementwise."""

import unittest

from programs import build, pattern, place, run

SOURCE = "elementwise.cu"

BROKEN = {
    "sum": "x[0] is read, but the lane goes on to x[1] before it writes that slot",
    "store": "x[0] is read, but the lane writes to memory before",
    "atomic": "x[0] is read, but the lane writes to memory before",
    "shuffle": "x[0] is read, but the lane reaches __shfl_xor",
    "neighbour": "x[1] is read, but the lane goes on to x[0]",
    "pairing": "x[0] is read, and written to a fragment of another use or shape",
    "by_lane": "x[0] is given a value that depends on the lane or the index",
    "by_factor": "x[0] is given a value that depends on the lane or the index",
    "by_index": "x[0] is given a value that depends on its index",
    "by_address": "is given a value that follows a load whose address depends on the lane",
    "some_slots": "some slots of x are assigned, but not x[4]",
    "some_lanes": "some lanes assign to x, but not all",
}


class Promise(unittest.TestCase):
    def check(self, *built):
        program = build(SOURCE, *built, "--elementwise")
        result = run(program, "kept")
        self.assertEqual((result.stderr, result.returncode), ("", 0))
        # The run with one number in every slot must leave nothing behind.
        self.assertEqual(result.stdout, run(program, "kept", WAVEMMA_MODEL_CHECKS="0").stdout)
        for name, problem in BROKEN.items():
            with self.subTest(name):
                report = (
                    f"{place(SOURCE, name)}: error: ...{problem}...\n...\n...drop --elementwise"
                )
                self.assertRegex(run(program, name).stderr, rf"\A{pattern(report)}")

    def test_cdna(self):
        self.check("gfx942")

    def test_rdna_optimised(self):
        self.check("gfx1100", "-O2")
