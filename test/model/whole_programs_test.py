"""Each mistake in whole_programs.cpp gets one report, and its correct twin gets none."""

import os
import re
import unittest

from programs import build, pattern, place, run

SOURCE = "whole_programs.cpp"

MISTAKES = {
    "past_constant": "reads bytes 60 to 63 of the __constant__ variable table of 60 bytes",
    "variable_race": "of the __device__ variable total...wrote at {own}",
    "past_inline": "writes bytes 12 to 15 of the __device__ variable counts of 12 bytes",
    "inline_race": "of the __device__ variable counts...wrote at {own}",
    "registered_race": "of registered memory of 4096 bytes...wrote at {own}",
    "host_in_struct": "it is a host pointer",
    "host_in_list": "it is a host pointer",
    "host_in_table": "it is a host pointer",
    "narrow_fence": "wrote at {other}, with no fence and atomic between",
    "volatile_waves": "at {own}, with no barrier between",
    "volatile_exchange": "a volatile access reads...wave 0 wrote at {other}, with no barrier",
    "whole_grid": "has polled memory for 300 ms",
    "padded_tile": "load_matrix_sync reads byte...of shared memory, which nobody has written",
    "padded_matrix": "load_matrix_sync reads byte...of an allocation...which nobody has written",
    "padded_sum": "reads byte 64 of shared memory, which nobody has written",
    "large_scaled": "reads byte 28 of an allocation...which nobody has written",
    "large_unwritten": "reads byte 28 of an allocation of 272629760 bytes, which nobody has",
    "partly_filled_bytes": "whose x[...] in this lane was never filled",
    "unseen_loop": "without using memory or meeting another lane",
    "division": "divided by zero",
    "host_reads_device": "host code reads an allocation of 4096 bytes from hipMalloc",
    "early_result": "host code reads memory that a kernel at {produce} may still be writing",
    "early_refill": "host code writes memory that a copy may still be reading",
    "two_streams": "reads memory that a kernel at {produce} may still be writing in another stream",
    "two_writers": "writes memory that a kernel at {produce} may still be writing in another",
    "late_fill": "a fill writes memory that a kernel at {produce} may still be writing in another",
    "default_stream": "a copy reads memory that a kernel at {produce} may still be writing in",
}

# The runs that acquit the padding must not add to these results again.
OUTPUTS = {"padded_tile": "2\n", "padded_sum": "96\n"}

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
        return run(program, name, wrong, **{**settings, **environment})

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
                self.assert_clean(self.launch(name, 0), OUTPUTS.get(name, ""))

    def test_before_a_variable(self):
        self.assert_report("past_constant", -1, "reads bytes -4 to -1 of the __constant__")
        self.assert_report("past_inline", -1, "writes bytes -4 to -1 of the __device__")

    def test_workgroups_that_share_padding_or_a_sum(self):
        for name in ("padded_matrix", "padded_sum"):
            self.assert_clean(self.launch(name, 0, OMP_NUM_THREADS="4"), OUTPUTS.get(name, ""))
            self.assertIn("nobody has written", self.launch(name, 1, OMP_NUM_THREADS="4").stderr)

    def test_a_volatile_write_that_comes_after_its_read(self):
        write, read = (place(SOURCE, f"{side}volatile_exchange") for side in ("with ", ""))
        report = f"{write}: error: a volatile access writes...wave 0 read at {read}"
        self.assertRegex(self.launch("volatile_exchange", 2).stderr, pattern(report))

    def test_padding_that_only_a_maximum_or_a_message_shows(self):
        for wrong in (2, 3):
            self.assert_report("padded_tile", wrong, MISTAKES["padded_tile"])

    def test_a_workgroup_that_runs_again_prints_once(self):
        self.assert_clean(self.launch("padded_tile", 4), "2\n" * 3)

    def test_a_store_that_cannot_be_undone_happens_once(self):
        for kind in (0, 1):
            self.assert_clean(self.launch("counted_once", kind), "1\n")

    def test_flags_whose_waves_do_more_than_wait(self):
        self.assert_clean(self.launch("volatile_flags", 0), "1\n")
        self.assert_clean(self.launch("allocating_flags", 0))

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

    def test_vectors_need_their_own_alignment(self):
        self.assert_clean(self.launch("misaligned_load", 0))
        self.assert_clean(self.launch("copied_pair", 0))
        self.assert_clean(self.launch("local_vector", 0))
        if "clang" in os.environ.get("CXX", ""):
            self.skipTest("clang does not check a struct's alignment")
        self.assert_report("misaligned_load", 1, "reads 16 bytes at 0x...8, which is not aligned")

    def test_volatile_accesses_are_not_in_lockstep(self):
        self.assertIn("of the same wave", self.launch("lockstep", 0).stderr)
