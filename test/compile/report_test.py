"""tools/codegen-report, with a stand-in compiler whose assembly each test chooses."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

REPORT = Path(__file__).resolve().parents[2] / "tools" / "codegen-report"
COMPILER = """#!/bin/sh
if [ "$1" = --version ]; then echo "clang version $VERSION.0.0"; else printf %s "$ASSEMBLY"; fi
"""


def assembly(padding=0, registers=20, scratch=0, name="gemm", comment=""):
    """Before padding, 9 instructions, of which 4 are in the two blocks of the inner loop."""
    filler = "\ts_nop 0\n" * padding
    return f"""\
{name}:            ; @{name}
; %bb.0:
\ts_mov_b32 s0, 0 {comment}
.LBB0_1:           ; =>This Loop Header: Depth=1
                   ;     Child Loop BB0_2 Depth 2
\tv_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 0
.LBB0_2:           ;   Parent Loop BB0_1 Depth=1
                   ; =>  This Inner Loop Header: Depth=2
\tv_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
\ts_cbranch_scc1 .LBB0_2
; %bb.3:           ;   in Loop: Header=BB0_2 Depth=2
\tv_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
{filler}\ts_cbranch_scc0 .LBB0_2
; %bb.4:           ;   in Loop: Header=BB0_1 Depth=1
\ts_cmp_eq_u32 s0, s1
\ts_cbranch_scc0 .LBB0_1
; %bb.5:
\ts_endpgm
\t.section\t.rodata
; Kernel info:
; NumVgprs: {registers}
; ScratchSize: {scratch}
; LDSByteSize: 0 bytes/workgroup (compile time only)
"""


class Report(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="wavemma test ")
        self.addCleanup(folder.cleanup)
        self.baseline = Path(folder.name, "baseline.csv")
        self.compiler = Path(folder.name, "hipcc")
        self.compiler.write_text(COMPILER)
        self.compiler.chmod(0o755)

    def report(self, *flags, target="gfx942", code=None, clang=22, status=0):
        variables = {"HIPCXX": self.compiler, "VERSION": str(clang), "ASSEMBLY": code or assembly()}
        result = subprocess.run(
            [REPORT, "--baseline", self.baseline, "--target", target, *flags],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertNotIn("Traceback", result.stderr)
        return result.stderr if status else result.stdout

    def test_counts(self):
        self.assertRegex(self.report(target="GFX942"), r"gfx942 +gemm +4 +9 +20 +0\n")

    def test_check(self):
        self.report("--update")
        self.report("--check", code=assembly(padding=2, registers=10))
        for code, message in [
            (assembly(padding=3), "gfx942 gemm: loop was 4 and is 7"),
            (assembly(registers=23), "registers was 20 and is 23"),
            (assembly(scratch=1), "scratch was 0 and is 1"),
            (assembly().replace("v_mfma", "v_fma"), "loop was 4 and is 0"),
            (assembly(name="other"), "gemm: is gone\n  gfx942 other: is not in the baseline"),
        ]:
            self.assertIn(message, self.report("--check", code=code, status=1))
        self.assertIn("skipped", self.report("--check", code=assembly(scratch=1), clang=19))

    def test_update_loses_nothing(self):
        self.report("--update")
        self.report("--update", target="gfx908")
        both = self.baseline.read_text()
        self.assertRegex(both, "gfx908.*\n.*gfx942")
        self.assertIn("no AMDGPU kernel", self.report("--update", code="nonsense", status=1))
        self.assertIn("update every target", self.report("--update", clang=19, status=1))
        self.assertEqual(self.baseline.read_text(), both)

    def test_saved_baselines(self):
        self.assertIn("baseline.csv", self.report("--check", status=1))
        self.report("--update")
        clean = self.baseline.read_bytes()
        self.baseline.write_bytes(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"))
        self.report("--check")
        for damaged in [b"", clean[:-4], b"\xff"]:
            self.baseline.write_bytes(damaged)
            self.assertIn("is not a baseline", self.report("--check", status=1))

    def test_fingerprint(self):
        before = self.report("--fingerprint")
        moved = assembly(comment="; a remark").replace("BB0_", "BB7_")
        self.assertEqual(self.report("--fingerprint", code=moved), before)
        changed = assembly().replace("s0, s1", "s1, s0")
        self.assertNotEqual(self.report("--fingerprint", code=changed), before)
