"""Each mistake in whole_programs.cpp gets one report, and its correct twin gets none."""

import re
import unittest

from programs import build, pattern, place, run

SOURCE = "whole_programs.cpp"

MISTAKES = {
    "past_constant": "reads bytes 64 to 67 of the __constant__ variable table of 64 bytes",
    "variable_race": "of the __device__ variable total...wrote at {own}",
    "registered_race": "of registered memory of 4096 bytes...wrote at {own}",
    "host_in_struct": "it is a host pointer",
    "host_in_table": "it is a host pointer",
    "narrow_fence": "wrote at {other}, with no fence and atomic between",
    "volatile_waves": "at {own}, with no barrier between",
    "whole_grid": "has polled memory for 300 ms",
    "padded_tile": "load_matrix_sync reads byte...of shared memory, which nobody has written",
    "large_unwritten": "reads byte 28 of an allocation of 272629760 bytes, which nobody has",
    "partly_filled_bytes": "whose x[...] in this lane was never filled",
    "unseen_loop": "without using memory or meeting another lane",
    "division": "divided by zero",
    "host_reads_device": "host code reads an allocation of 4096 bytes from hipMalloc",
    "early_result": "host code reads memory that a kernel at {produce} may still be writing",
    "early_refill": "host code writes memory that a copy may still be reading",
    "two_streams": "reads memory that a kernel at {produce} may still be writing in another stream",
    "default_stream": "a copy reads memory that a kernel at {produce} may still be writing in",
}

DOUBTS = {
    "subnormal": "mma_sync multiplies a subnormal f16, which gfx90a takes for zero",
    "no_syncwarp": "with no __syncwarp between",
    "absent_lane": "reads a lane that takes no part",
    "unwritten_copy": "a copy reads device memory that nobody has written",
}


class Programs:
    def launch(self, name, wrong, **environment):
        program = build(SOURCE, *self.built)
        settings = {"OMP_NUM_THREADS": "1", "WAVEMMA_MODEL_WAIT_MS": "300" if wrong else "5000"}
        return run(program, name, wrong, **settings, **environment)

    def assert_clean(self, result, output=""):
        self.assertEqual((result.stdout, result.stderr, result.returncode), (output, "", 0))

    def assert_report(self, name, wrong, problem):
        result = self.launch(name, wrong)
        problem = problem.format(
            own=place(SOURCE, name),
            other="{other}" in problem and place(SOURCE, f"with {name}"),
            produce=place(SOURCE, "produce"),
        )
        self.assertRegex(
            result.stderr, rf"\A{pattern(f'{place(SOURCE, name)}: error: ...{problem}')}"
        )
        self.assertEqual((result.stderr.count("error:"), result.returncode), (1, 1))

    def test_mistakes(self):
        for name, problem in MISTAKES.items():
            with self.subTest(name):
                self.assert_report(name, 1, problem)
                # The runs that acquit the padding must not add to the result again.
                self.assert_clean(self.launch(name, 0), "2\n" if name == "padded_tile" else "")

    def test_padding_that_only_a_maximum_or_a_message_shows(self):
        for wrong in (2, 3):
            self.assert_report("padded_tile", wrong, MISTAKES["padded_tile"])

    def test_data_with_a_new_variables_bytes(self):
        for byte in (0xFE, 0xFF):
            self.assert_clean(self.launch("copied_pattern", byte))

    def test_doubts_are_advice(self):
        self.assert_clean(self.launch("doubtful", 1))
        self.assertNotIn(": advice:", self.launch("doubtful", 0, WAVEMMA_MODEL_ADVICE="1").stderr)
        result = self.launch("doubtful", 1, WAVEMMA_MODEL_ADVICE="1")
        found = dict(re.findall(r"^(\S+): advice: (.*)", result.stderr, re.MULTILINE))
        self.assertEqual(list(found), [place(SOURCE, mark) for mark in DOUBTS])
        for mark, words in DOUBTS.items():
            self.assertIn(words, found[place(SOURCE, mark)])
        self.assertEqual(result.returncode, 0)


class Amd(Programs, unittest.TestCase):
    built = ("gfx942",)

    def test_volatile_accesses_are_in_lockstep(self):
        for checks in ("0", "1"):
            self.assert_clean(self.launch("lockstep", 0, WAVEMMA_MODEL_CHECKS=checks), "128\n")


class Nvidia(Programs, unittest.TestCase):
    built = ("sm_80", "-O2")

    def test_volatile_accesses_are_not_in_lockstep(self):
        self.assertIn("of the same wave", self.launch("lockstep", 0).stderr)
