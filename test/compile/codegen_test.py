"""The report's kernels, and casts, become the instructions that they should."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from compiled import HERE, amd_kernels, amd_names, nvidia_kernels, output, rows_of, same_instruction

from codegen.assembly import MATRIX, read_kernels
from codegen.compiler import WAVEMMA_CXX
from codegen.report import KERNELS, TARGETS

SMOKE = os.environ.get("WAVEMMA_TEST_LEVEL", "smoke") == "smoke"

# The shapes for the kernels f16, i8 and f16_64x64. gfx950 has the shorter forms of K too.
SHAPES = {
    "gfx908": ("16x16x16", "16x16x16", "32x32x8"),
    "gfx90a": ("16x16x16", "16x16x16", "32x32x8"),
    "gfx942": ("16x16x16", "16x16x32", "32x32x8"),
    "gfx950": ("16x16x32", "16x16x64", "32x32x16"),
    "gfx1100": ("16x16x16", "16x16x16", "16x16x16"),
    "gfx1201": ("16x16x16", "16x16x16", "16x16x16"),
    "gfx1250": ("16x16x32", "16x16x64", "16x16x32"),
}
TYPES = {"bf16": r"bf16(_1k)?$", "i8": r"iu?8$", "f16_half_sums": r"_(f32|f16)_.*[\d_]f16$"}
TRANSPOSING = {
    "gfx950": ("pipelined_strided_b", "ds_read_b64_tr_b16"),
    "gfx1201": ("f16_strided_b", "global_load_tr_b128"),
}
LOAD = r"(global|buffer|flat)_load"
CROSS_LANE = r"ds_|v_(permlane|readlane|readfirstlane|writelane)|v_\w+_dpp"


def opcodes(lines):
    return {line.split()[0] for line in lines}


class Amd(unittest.TestCase):
    def known(self, targets):
        names = amd_names()
        self.assertIn("gfx942", names)
        for target in set(targets) - set(names):
            print(f"{target} was left out: this compiler does not know it")
        return [target for target in targets if target in names]

    def test_a_broadcast_crosses_the_halves_of_a_wide_wave(self):
        found = amd_kernels("broadcast.cpp", "gfx1100-w64")["broadcast"]
        self.assertEqual(len(found.matching("ds_bpermute")), 2)

    def test_kernels(self):
        for target in self.known(TARGETS):
            kernels = amd_kernels(KERNELS, target)
            builtins = rows_of(target).values()
            shapes = dict(zip(("f16", "i8", "f16_64x64"), SHAPES[target]))
            self.assertLessEqual({*shapes, *TYPES}, set(kernels))
            for name, kernel in kernels.items():
                with self.subTest(target=target, kernel=name):
                    self.assertEqual(kernel.scratch, 0)
                    (opcode,) = opcodes(filter(MATRIX.match, kernel.hot_loop))
                    self.assertTrue(any(same_instruction(b, opcode) for b in builtins), opcode)
                    self.assertRegex(opcode, TYPES.get(name, r"_f32_.*[\d_]f16$"))
                    if name in shapes:
                        self.assertIn(shapes[name], opcode)
                    if "strided" not in name:
                        widths = {load.split("_")[-1] for load in opcodes(kernel.matching(LOAD))}
                        self.assertIn(widths, [{"dwordx4"}, {"b128"}])
            if target in TRANSPOSING:
                name, load = TRANSPOSING[target]
                self.assertIn(load, opcodes(kernels[name].hot_loop), target)

    def test_casts(self):
        for target in self.known(["gfx942", "gfx1100", "gfx1201"] if SMOKE else TARGETS):
            for name, kernel in amd_kernels("casts.cpp", target).items():
                with self.subTest(target=target, kernel=name):
                    self.assertEqual((kernel.lds, kernel.scratch), (0, 0))
                    self.assertEqual(kernel.matching(r"ds_(?!bpermute|swizzle)"), [])
                    moves = not name.startswith("to_a") or target == "gfx1100"
                    self.assertEqual(bool(kernel.matching(CROSS_LANE)), moves)

    def test_rocwmmas_waitcnt_waits(self):
        (kernel,) = amd_kernels("waits.cpp", "gfx942").values()
        self.assertTrue(kernel.matching(r"s_waitcnt vmcnt\(0\)"))


def amd_gemm(target, shape, *defines):
    flags = ["-O3", "--offload-device-only", "-w", "-S", "-o", "-", HERE / "gemm.cpp"]
    text = output(WAVEMMA_CXX, "--target", target, f"-DSHAPE={shape}", *defines, *flags)
    (kernel,) = (kernel for name, kernel in read_kernels(text).items() if "gemm_kernel" in name)
    return kernel


class Gemm(unittest.TestCase):
    def test_large_tiles(self):
        shapes = {"gfx90a": 1, "gfx942": 1, "gfx950": 2, "gfx1100": 3, "gfx1201": 3}
        for target in sorted(set(shapes) & set(amd_names())):
            with self.subTest(target=target):
                kernel = amd_gemm(target, shapes[target])
                self.assertEqual(kernel.scratch, 0)
                loads = {op for op in opcodes(kernel.hot_loop) if re.match(LOAD, op)}
                self.assertTrue(loads)
                for load in loads:
                    self.assertRegex(load, "(dwordx4|b128)$")
                # At a raised priority, with the reads spread among the first multiplies.
                letters = {"s_setprio": "P", "ds_(read|load)": "r", "v_(mfma|wmma)": "M"}
                order = "".join(
                    letter
                    for line in kernel.hot_loop
                    for pattern, letter in letters.items()
                    if re.match(pattern, line)
                )
                # Staggered waves read all of a stage first.
                staggered = target.startswith("gfx9")
                wanted = "r{12}PM{16,}P" if staggered else "Pr+(Mr{1,2}){4}[Mr]*M{8}P"
                self.assertRegex(2 * order, wanted)

    def test_a_users_epilogue_is_inlined(self):
        self.assertEqual(amd_gemm("gfx942", 1, "-DUSERS_EPILOGUE").scratch, 0)


class NvidiaGemm(unittest.TestCase):
    def test_wgmma_is_not_serialised(self):
        flags = ["-O3", "-DSHAPE=6", "-Xptxas=-v", "-cubin", "-o", os.devnull, HERE / "gemm.cpp"]
        report = output(WAVEMMA_CXX, "--target", "sm_90a", *flags)
        self.assertNotIn("(C75", report)
        # Two words of a job wait there while it runs.
        self.assertLessEqual(max(map(int, re.findall(r"(\d+) bytes stack frame", report))), 8)

    def test_a_transform_keeps_the_registers_that_its_waves_claim(self):
        flags = ["-O3", "-Xptxas=-v", "-cubin", "-o", os.devnull, HERE / "residual.cpp"]
        self.assertNotIn("(C75", output(WAVEMMA_CXX, "--target", "sm_90a", *flags))

    def test_a_waves_own_reads_are_fenced_before_it_gives_a_stage_back(self):
        with tempfile.TemporaryDirectory() as folder:
            ptx = Path(folder, "gemm.ptx")
            flags = ["-O3", "-DSHAPE=5", "-DELEMENT=double", "-DUSERS_EPILOGUE", "-ptx", "-o", ptx]
            output(WAVEMMA_CXX, "--target", "sm_90a", *flags, HERE / "gemm.cpp")
            after_last_read = ptx.read_text().rpartition("ld.shared")[2]
        before_arrival, arrival, _ = after_last_read.partition("mbarrier.arrive.shared::cluster")
        self.assertTrue(arrival)
        self.assertIn("fence.proxy.async", before_arrival)


class Nvidia(unittest.TestCase):
    def test_kernels(self):
        for target in ["sm_80", "sm_90"]:
            kernels, frames = nvidia_kernels(KERNELS, target)
            self.assertEqual(frames, dict.fromkeys(kernels, 0), target)
            for name, ptx in kernels.items():
                shape = "m16n8k32" if name == "i8" else "m16n8k16"
                self.assertTrue(f"mma.sync.aligned.{shape}." in ptx, (target, name))
            for word in ["ldmatrix.sync.aligned", ".trans", "cp.async.cg"]:
                self.assertTrue(word in kernels["pipelined_strided_b"], (target, word))

    def test_casts(self):
        kernels, frames = nvidia_kernels("casts.cpp", "sm_80")
        self.assertEqual(frames, dict.fromkeys(kernels, 0))
        self.assertIn("to_a_f16", kernels)
        for name, ptx in kernels.items():
            with self.subTest(kernel=name):
                self.assertFalse(".shared" in ptx)
                self.assertEqual("shfl." in ptx or "movmatrix" in ptx, not name.startswith("to_a"))
