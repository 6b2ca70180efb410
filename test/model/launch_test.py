"""Launches beyond the modelled GPU's limits, and incomplete waves."""

import unittest

from programs import build, pattern, place, run

CONFIGURATION = "hipErrorInvalidConfiguration"


class Launches(unittest.TestCase):
    def check(self, built, good, bad, error, report, mark="launch"):
        program = build("launch.cpp", *built)
        result = run(program, *good)
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("hipSuccess\n", "", 0))
        result = run(program, *bad)
        self.assertRegex(result.stderr, pattern(f"{place('launch.cpp', mark)}: error: {report}"))
        self.assertEqual((result.stdout, result.returncode), (error + "\n", 1))

    def test_threads(self):
        report = "a block of 1088 x 1 x 1 threads; the GPU takes 1 to 1024"
        self.check(["gfx942"], (1, 1024, 0), (1, 1088, 0), CONFIGURATION, report)

    def test_warp32_keeps_the_limit_for_a_kernel_with_no_matrix_call(self):
        report = "...1 to 1024...\n...\n  Change the block's size."
        self.check(["gfx942", "--warp32"], (1, 1024, 0), (1, 1056, 0), CONFIGURATION, report)

    def test_launch_bounds(self):
        report = "a block of 129 threads, for a kernel with __launch_bounds__(128)"
        good, bad = (3, 128, 0, "bounded"), (3, 129, 0, "bounded")
        self.check(["gfx942"], good, bad, CONFIGURATION, report)

    def test_empty_grid(self):
        self.check(["gfx942"], (1, 64, 0), (0, 64, 0), CONFIGURATION, "a grid of 0 x 1 x 1 blocks")

    def test_shared_memory(self):
        report = "65537 bytes of dynamic shared memory; this kernel may have 65536"
        self.check(["gfx942"], (1, 64, 65536), (1, 64, 65537), "hipErrorInvalidValue", report)

    def test_shared_memory_that_was_not_asked_for(self):
        report = "49153 bytes...may have 49152\n...\n...hipFuncSetAttribute"
        built = ["sm_90", "--warp32"]
        self.check(built, (1, 32, 49152), (1, 32, 49153), "hipErrorInvalidValue", report)

    def test_static_and_dynamic_shared_memory_count_together(self):
        good, bad = (1, 32, 8192, "both"), (1, 32, 8193, "both")
        report = "...8193 dynamic bytes...this kernel may have 49152"
        self.check(["sm_90", "--warp32"], good, bad, "hipErrorLaunchFailure", report, "static")

    def test_host_pointer_as_an_argument(self):
        good, bad = (1, 64, 0, "device"), (1, 64, 0, "host")
        report = "a plain access writes...it is a host pointer"
        self.check(["gfx942"], good, bad, "hipErrorLaunchFailure", report, "set")

    def test_a_stale_address_that_nothing_follows(self):
        result = run(build("launch.cpp", "gfx942"), 1, 64, 0, "stale")
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("hipSuccess\n", "", 0))

    def test_incomplete_waves(self):
        for threads, cure in ((96, "--warp32"), (100, "a multiple of the wave size")):
            report = (
                f"...whole wave of 64 lanes, but this wave has {threads - 64}...\n"
                f"  in workgroup (0, 0, 0), wave 1, lane 0...\n...{cure}"
            )
            bad = (1, threads, 0)
            self.check(["gfx942"], (1, 128, 0), bad, "hipErrorLaunchFailure", report, "collective")

    def test_with_checks_off_only_hip_refuses(self):
        result = run(build("launch.cpp", "gfx942"), 1, 1088, 0, WAVEMMA_MODEL_CHECKS="0")
        self.assertEqual((result.stdout.strip(), result.stderr), (CONFIGURATION, ""))
        self.assertEqual(result.returncode, 0)
