"""The advice on the kernels of accesses.cpp, against counts worked out from the layouts."""

import re
import unittest

from programs import build, run


def shared(width, cycles, conflicts):
    return f"shared, {width} bytes a lane: {cycles} cycles, {conflicts} of them bank conflicts"


def traffic(width, used, fetched):
    return f"global, {width} bytes a lane: {used} bytes used of {fetched} fetched"


class Advice(unittest.TestCase):
    def rows(self, model, *cases, blocks=1, **environment):
        program = build("accesses.cpp", model)
        result = run(program, blocks, *cases, **{"WAVEMMA_MODEL_ADVICE": "1", **environment})
        self.assertEqual(result.returncode, 0, result.stderr)
        return re.findall(r"^accesses\.cpp:\d+ +\w+ +(\d+)  (.*)$", result.stderr, re.MULTILINE)

    def check(self, model, costs):
        for case, cost in costs.items():
            with self.subTest(case):
                self.assertEqual(self.rows(model, *case.split()), [("1", cost)])

    def test_nvidia(self):
        costs = {
            # ldmatrix.x4: four phases of 8 rows of 16 bytes. The banks repeat every 128 bytes.
            "operand 16": shared(16, 8, 4),
            "operand 24": shared(16, 4, 0),
            "operand 64": shared(16, 32, 28),
            "operand 0": shared(16, 4, 0),
            "operand_by_cols 64": shared(16, 32, 28),
            "narrow_operand 64": shared(16, 16, 14),
            "tile_64 1": shared(16, 8, 0),
            # Four instructions, each of two phases of 4 rows of 32 bytes.
            "sums 16": shared(8, 16, 8),
            "sums 24": shared(8, 8, 0),
            "store_sums 32": shared(8, 32, 24),
            # Eight instructions, each of 8 words from every other column.
            "sums_by_cols 16": shared(4, 32, 24),
            "sums_by_cols 20": shared(4, 8, 0),
            # A row is one sector of 32 bytes, or two if it is shifted.
            "global 64": traffic(4, 512, 512),
            "shifted_global 64": traffic(2, 512, 1024),
            "global 0": traffic(4, 32, 32),
            "multiply_f16 0": "native: m16n8k16.row.col.f32.f16.f16.f32",
            "multiply_f32 0": "emulated: m16n8k8.row.col.f64.f64.f64.f64",
        }
        self.check("sm_90", costs)

    def test_amd(self):
        costs = {
            # Four phases of 16 rows of 8 bytes.
            "operand 16": shared(8, 16, 12),
            "operand 20": shared(8, 4, 0),
            "operand 64": shared(8, 64, 60),
            # Eight phases. A read takes 16 bytes of rows 0-3 and the next 16 of rows 4-7; a write
            # takes the same 16 of rows 0-7.
            "wide_operand 32": shared(16, 16, 8),
            "wide_operand 48": shared(16, 8, 0),
            "wide_operand 64": shared(16, 32, 24),
            "store_wide 48": shared(16, 16, 8),
            "store_wide 64": shared(16, 64, 56),
            "tile_64 1": shared(16, 8, 0),
            # A row is a quarter of a line.
            "global 16": traffic(8, 512, 512),
            "global 64": traffic(8, 512, 2048),
            "multiply_f32 0": "native: mfma_f32_16x16x4f32",
        }
        self.check("gfx942", costs)

    def test_sums_over_workgroups_and_launches(self):
        rows = self.rows("gfx942", "operand", 16, "operand", 20, blocks=3, WAVEMMA_MODEL_CHECKS="0")
        self.assertEqual(rows, [("6", shared(8, 60, 36))])

    def test_only_on_request(self):
        self.assertEqual(self.rows("gfx942", "operand", 16, WAVEMMA_MODEL_ADVICE=""), [])
