"""Each mistake in mistakes.cpp gets its report, and its correct twin gets none."""

import itertools
import unittest

from programs import build, pattern, place, run

OUTSIDE = "pass bounds{rows, cols}"
BARRIER = "Call __syncthreads()"
BRANCH = "Move the call out of the branch"
UNFILLED = "Call fill_fragment"
SUMMARY = "wavemma model: faults reported: {}; repeats not shown: {}\n"

# The problem, part of the cure, and the wave and lane if they are not 0.
# fmt: off
MISTAKES = {
    "load_past_end": ("load_matrix_sync reads bytes 32258 to 32769 of an allocation of 32768 bytes"
                      " (16 x 16 elements, ldm 16)", OUTSIDE, 1),
    "store_past_end": ("store_matrix_sync writes bytes 65344 to 65599 of an allocation of 65536"
                       " bytes (4 x 16...", OUTSIDE),
    "before_start": ("...reads from 2 bytes before an allocation of 32768 bytes", "negative"),
    "past_static_shared": ("...bytes 4 to 1027 of...shared memory of 1024 bytes...", OUTSIDE),
    "past_outer_shared": ("...bytes 4 to 1027 of...shared memory of 1024 bytes...", OUTSIDE),
    "past_dynamic_shared": ("...to 16387 of...shared memory of 16384 bytes...", OUTSIDE),
    "after_free": ("...32768 bytes at 0x... after it was freed", "only after its last kernel"),
    "host_pointer": ("...reads through 0x...a host pointer...", "hipMalloc"),
    "broken_promise": ("...promised 16-byte alignment...is 0x...8 and rows are 32...", "Align"),
    "broken_row_promise": ("...promised 16-byte alignment...rows are 40 bytes apart", "pad ldm"),
    "odd_pointer": ("...pointer 0x...2, which is not aligned to its 4-byte elements", "Align"),
    "overlapping_rows": ("...has ldm 15, less than the 16...rows overlap", "from one row"),
    "pointer_by_lane": ("...lane 0 has pointer 0x...00,...lane 5 has pointer 0x...02,...",
                        "the wave's index", 0, 5),
    "ldm_by_lane": ("...lane 0 has...ldm 16...lane 7 has...ldm 32...", "the wave's index", 0, 7),
    "multiply_in_branch": ("only 9 of the wave's {lanes} lanes reached mma_sync; lane 9 is at"
                           " __syncthreads, {other}", BRANCH),
    "lanes_skip_barrier": ("only...reached __syncthreads; lane 3 is at __syncthreads, {other}",
                           BRANCH),
    "overwritten_while_read": ("...writes byte...which wave 0 read at...", BARRIER, 2),
    "shared_word": ("...writes byte 28 of shared memory, which wave 0 wrote...", BARRIER, 1),
    "store_unfilled": ("store_matrix_sync uses a fragment, which was never filled", UNFILLED),
    "element_unfilled": ("x[1] is computed with, but was never filled", UNFILLED),
    "partly_filled": ("...a fragment, whose x[2] in this lane was never filled", UNFILLED, 0, 6),
    "past_elements": ("x[...] is outside the ... elements of x", "num_elements"),
    "unfenced_flag": ("...which wave 1 wrote at {other}, with no barrier between", BARRIER),
    "outside_tile": ("...outside its shared_tile: 16 x 16 at (16, 32) in 32 x 32", "fragments"),
    "local_tile": ("...shared_tile at 0x..., which is not shared memory", "__shared__"),
    "tile_race": ("...reads byte...which wave 0 wrote at {other}, with no barrier...", BARRIER, 1),
    "copy_not_awaited": ("...the copy started at {other} has not finished writing", "wait()"),
    "copy_restarted": ("tile_copy::start uses...the copy started at {other}...", "wait()"),
    "copy_not_started": ("tile_copy::wait has no copy to wait for", "start()"),
    "copy_over_readers": ("...reads byte...which wave 0 wrote at...", BARRIER, 1),
    "copy_past_end": ("tile_copy::start reads bytes 30720 to 32831 of an allocation...", OUTSIDE),
    "too_few_threads": ("...declared for ... threads, but the block has {threads}", "Threads"),
    "stage_before_wait": ("pipeline::tile gives a stage before its wait...", "wait()"),
    "too_many_pushes": ("pipeline::push would overwrite a stage that is in use", "depth"),
    "too_many_waits": ("pipeline::wait has no push to wait for", "push()"),
    "stale_stage": ("...reads a tile after its release at...", "after its last use", 1),
}
# fmt: on


class Mistakes:
    flags = ()
    has_hooks = True

    def launch(self, *cases, blocks=1, **environment):
        return run(build("mistakes.cpp", self.model, *self.flags), blocks, *cases, **environment)

    def assert_clean(self, result):
        self.assertEqual((result.stderr, result.returncode), ("", 0))
        self.assertEqual(set(result.stdout.split()), {"hipSuccess"})

    def assert_report(self, result, mark, problem, cure, wave=0, lane=0, block=0):
        other = "{other}" in problem and place("mistakes.cpp", f"with {mark}")
        problem = problem.format(lanes=self.lanes, threads=2 * self.lanes, other=other)
        expected = (
            f"{place('mistakes.cpp', mark)}: error: {problem}\n"
            f"  in workgroup ({block}, 0, 0), wave {wave}, lane {lane} (model of {self.model})\n"
            f"  ...{cure}...\n{SUMMARY.format(1, 0)}"
        )
        self.assertRegex(result.stderr, rf"\A{pattern(expected)}\Z")
        self.assertEqual((result.stdout, result.returncode), ("hipErrorLaunchFailure\n", 1))

    def check(self, name, *report):
        with self.subTest(name):
            self.assert_report(self.launch(name, 1), name, *report)
            self.assert_clean(self.launch(name, 0))

    def test_mistakes(self):
        for name, report in MISTAKES.items():
            self.check(name, *report)

    def test_races_in_both_orders(self):
        uses = list(enumerate(["read", "write", "add"]))
        for (i, first), (j, second) in itertools.product(uses, uses):
            with self.subTest(first=first, second=second):
                self.assert_clean(self.launch("two_waves", 100 * i + 10 + j))
                result = self.launch("two_waves", 100 * i + j)
                if first == second != "write":
                    self.assert_clean(result)
                    continue
                does = "reads" if second == "read" else "writes"
                did = "read" if first == "read" else "wrote"
                problem = f"...{does} byte...wave 0 {did} at {place('mistakes.cpp', first)},..."
                self.assert_report(result, second, problem, BARRIER, 1)

    def test_right_kernels_that_look_wrong(self):
        cases = ("pattern_as_data", -2, "pattern_as_data", -86, "same_values", 0)
        self.assert_clean(self.launch(*cases, blocks=64, OMP_NUM_THREADS="2"))

    def test_what_needs_the_compilers_hooks(self):
        if not self.has_hooks:
            self.skipTest("another sanitizer has them")
        self.check("scaled_unfilled", "an element-wise operation uses...never filled", UNFILLED)
        self.check("saturating_cast", "a cast of 3e+09 overflows its integer type", "saturates")
        self.assert_clean(self.launch("endless_wait", 0))
        result = self.launch("endless_wait", 1, WAVEMMA_MODEL_WAIT_MS="50")
        self.assert_report(result, "endless_wait", "...polled memory for 50 ms...", "Nobody")
        self.assert_clean(self.launch("relay", 1, blocks=300, OMP_NUM_THREADS="2"))
        result = self.launch("relay", 0, blocks=300, OMP_NUM_THREADS="2")
        self.assertIn("wrote at mistakes.cpp", result.stderr)

    def test_barriers_that_a_gpu_passes(self):
        cases = ("early_return", self.lanes, "early_return", 7, "different_barriers", 0)
        self.assert_clean(self.launch(*cases))

    def test_unfilled_operands(self):
        self.assert_clean(self.launch("multiply_unfilled", 0))
        for bit, name in enumerate("abc"):
            problem = f"mma_sync uses {name}, which was never filled"
            result = self.launch("multiply_unfilled", 1 << bit)
            self.assert_report(result, "multiply_unfilled", problem, UNFILLED)

    def test_names_the_workgroup(self):
        result = self.launch("load_past_end", 1, blocks=5)
        self.assert_report(result, "load_past_end", *MISTAKES["load_past_end"], block=4)

    def test_a_failure_ends_a_workgroup_that_waits_for_it(self):
        options = {"blocks": 2, "OMP_NUM_THREADS": "2"}
        self.assert_clean(self.launch("awaited_failure", 0, **options))
        result = self.launch("awaited_failure", 1, **options)
        self.assert_report(result, "awaited_failure", "...rows overlap", "ldm", block=1)

    def test_repeats_are_folded(self):
        result = self.launch(*["after_free", 1] * 3, "odd_pointer", 1, "odd_pointer", 0)
        self.assertEqual(result.stderr.count("error:"), 2)
        self.assertIn(SUMMARY.format(2, 2), result.stderr)
        self.assertEqual(result.stdout.split(), ["hipErrorLaunchFailure"] * 4 + ["hipSuccess"])
        self.assertEqual(result.returncode, 1)

    def test_a_failed_launch_leaves_nothing_behind(self):
        for name in MISTAKES:
            with self.subTest(name):
                result = self.launch(name, 1, name, 0, "stale_stage", 0, "copy_not_awaited", 0)
                self.assertEqual(result.stdout.split()[1:], ["hipSuccess"] * 3)

    def test_checks_can_be_switched_off(self):
        harmless = ["overlapping_rows", "host_pointer", "lanes_skip_barrier"]
        harmless += ["tile_race", "copy_not_awaited", "store_unfilled", "stage_before_wait"]
        cases = [word for name in harmless for word in (name, 1)]
        for word in ("0", "OFF"):
            self.assert_clean(self.launch(*cases, WAVEMMA_MODEL_CHECKS=word))

    def test_half_a_multiply_is_reported_even_so(self):
        name = "multiply_in_branch"
        self.assert_report(self.launch(name, 1, WAVEMMA_MODEL_CHECKS="0"), name, *MISTAKES[name])

    def test_bad_settings(self):
        for name, value in (("CHECKS", "maybe"), ("ADVICE", "2"), ("STACK_KIB", "1M")):
            result = self.launch("deep_stack", 0, **{f"WAVEMMA_MODEL_{name}": value})
            self.assertIn(f'WAVEMMA_MODEL_{name} is "{value}"; it must be', result.stderr)
            self.assertEqual(result.returncode, 1)

    def test_stack_overflow(self):
        result = self.launch("deep_stack", 1)
        expected = (
            f"{place('cases.hpp', 'launch')}: error: ...overflowed its stack of 512 KiB\n"
            "  in workgroup (0, 0, 0), wave 0, lane 2...\n...WAVEMMA_MODEL_STACK_KIB"
        )
        self.assertRegex(result.stderr, pattern(expected))
        self.assertEqual(result.returncode, 1)
        self.assert_clean(self.launch("deep_stack", 1, WAVEMMA_MODEL_STACK_KIB="2048"))


class Amd(Mistakes, unittest.TestCase):
    model = "gfx942"
    lanes = 64

    def test_kernels_that_assume_32_lanes(self):
        cure = "seems to assume 32 lanes...--warp32"
        self.check("warps_of_32", "...lane 0 has pointer...lane 32 has pointer...", cure, 0, 32)
        self.check("branch_by_warp", "only 32 of the wave's 64 lanes reached...", cure)

    def test_offsets_have_32_bits(self):
        self.check("huge_span", "...; one fragment must span less than 4 GiB", "negative")

    def test_static_shared_memory_counts_with_dynamic(self):
        self.check("large_static_shared", "...has 66560 bytes...the GPU has 65536", "smaller")


class Nvidia(Mistakes, unittest.TestCase):
    model = "sm_80"
    lanes = 32

    def test_kernels_may_assume_32_lanes(self):
        self.assert_clean(self.launch("warps_of_32", 1, "branch_by_warp", 1))

    def test_static_shared_memory_has_its_own_limit(self):
        self.check("large_static_shared", "...declares 50176 bytes...allows 49152", "dynamic")


class Optimised(Amd):
    flags = ("-O2",)
