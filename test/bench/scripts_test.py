"""Tests scripts/run and scripts/report, with stand-ins for what is slow.

Usage: scripts_test.py LIST_KERNELS CMAKE
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Checkout(unittest.TestCase):
    """The real scripts in a made-up home, on a machine with one gfx942."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.home = self.folder / "people/Jo (x+y).z"
        self.root = self.home / "my code"
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        self.override("need_build_tools() { :; }; usable_gpus() { echo gfx942; }")
        path = f"{self.root}/bin:{os.environ['PATH']}"
        self.environment = {"PATH": path, "HOME": str(self.home), "USER": "jo.doe"}

    def override(self, functions):
        with (self.root / "scripts/lib.sh").open("a") as library:
            print(functions, file=library)

    def stand_in(self, name, body):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/usr/bin/env bash\n{body}\n")
        path.chmod(0o755)

    def script(self, name, *arguments):
        return subprocess.run(
            [self.root / "scripts" / name, *arguments],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            start_new_session=True,
            # A shell's background job inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )


class Run(Checkout):
    def kernels_for(self, *flags):
        self.override("configure() { printf '%s\\n' \"$@\"; }")
        self.stand_in("bin/cmake", "")
        self.stand_in("build/run/tools/bench/bench_list_kernels", f'exec "{LIST_KERNELS}" "$@"')
        self.stand_in("build/run/bin/hip/wavemma-bench", 'echo "ran $#"')
        run = self.script("run", *flags)
        self.assertTrue(run.stdout.endswith(f"ran {len(flags)}\n"), run.stderr)
        return set(re.findall(r"-DWAVEMMA_BENCH_TYPES=(.*)", run.stdout)[-1].split(";")) - {""}

    def spelled_out(self, words):
        """What the build makes of these words: the operators' kernels, or an error."""
        script = self.folder / "words.cmake"
        script.write_text(
            "cmake_minimum_required(VERSION 3.25)\n"
            f'include("{ROOT}/tools/bench/operators.cmake")\nset(words {" ".join(words)})\n'
            'take_operator_words(words names sources)\nmessage("${names}")'
        )
        command = [CMAKE, "-P", script]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        return run.stderr if run.returncode else set(run.stderr.strip().split(";"))

    def test_it_builds_what_the_flags_need_and_no_more(self):
        for flags, kernels in [
            ("", "f16-f32-rc"),
            ("--csv i8", "f16-f32-rc"),
            ("--type=Half,INT8 --layout NN", "f16-f32-rr i8-i32-rr"),
            ("--suite", "bf16-bf16-rc bf16-bf16-rr bf16-bf16-cr"),
            ("--suite=scaled,paged_attention", "scaled-fp8 paged_attention-bf16-128"),
            ("--operator=attention --type=f16 --size=1x1x1x72", "attention-f16-128"),
            ("--operator=quantized --weights=fp4", "quantized-bf16-fp4"),
        ]:
            self.assertEqual(self.kernels_for(*flags.split()), set(kernels.split()), flags)

    def test_help_and_mistakes_wait_for_no_kernels(self):
        for flag in "--help", "--list", "--type=f17", "--suite=wide":
            self.assertEqual(self.kernels_for(flag), set(), flag)

    def test_the_build_takes_the_benchmarks_words(self):
        self.assertLessEqual(self.kernels_for("--suite=operators"), self.spelled_out(["operators"]))
        words = self.kernels_for("--operator=sparse", "--type=f16,i8,fp8,fp8_fnuz")
        words |= self.kernels_for("--operator=scaled", "--type=bf8,fp8_fnuz,bf8_fnuz")
        words |= self.kernels_for("--operator=quantized,grouped", "--type=f16", "--weights=int8")
        self.assertEqual(self.spelled_out(words), words)
        self.assertEqual(
            self.spelled_out(["attention_backward-f16-64", "f16-rc"]),
            {"attention_backward-f16-64", "attention-f16-64"},
        )
        for word in "attention-f32", "attention-bf16-96", "grouped-bf16-64", "scaled-":
            self.assertIn(f"has '{word}'", self.spelled_out([word]))


class Report(Checkout):
    def setUp(self):
        super().setUp()
        self.stand_in("bin/uname", "[[ $1 == -n ]] && echo Rack7.lab.example || echo Linux 6.1")
        self.stand_in("bin/hostname", "echo Rack7.lab.example")
        self.stand_in("bin/nvidia-smi", "exit 9")
        self.stand_in("scripts/test", 'echo "tested $*"')
        self.benchmark()

    def benchmark(self, first="", blas='"hipBLAS"'):
        """The stand-in refuses flags that the real benchmark would."""
        self.stand_in(
            "scripts/run",
            f"""{first}
            [[ $("{LIST_KERNELS}" "$@") ]] || exit 2
            echo "measured $*"
            if [[ $* == *--json* ]]; then echo '{{"blas": {blas}}}' >"${{*: -1}}"; fi""",
        )

    def sections(self, name="r.txt"):
        text = (self.folder / name).read_text(errors="replace")
        opening, *parts = re.split(r"\n===== (.*) =====\n", text)
        return {"": opening, **dict(zip(parts[::2], parts[1::2]))}

    def test_one_file_has_every_step_and_says_what_is_in_it(self):
        run = self.script("report")
        self.assertEqual(run.returncode, 0, run.stderr)
        (name,) = {path.name for path in self.folder.iterdir()} - {"people"}
        self.assertIn(f"The report is in {name}\nIt has the GPU's", run.stderr)
        sections = self.sections(name)
        self.assertIn("It has the GPU's", sections[""])
        self.assertIn("GPUs: gfx942\n", sections["Machine"])
        self.assertIn("tested --level regression -DWAVEMMA_MODELS= ", sections["Tests"])
        self.assertIn("fp8_fnuz", sections["Benchmark of scaled"])
        self.assertIn("--tune", sections["Tuning"])
        self.assertEqual(json.loads(sections["gemm.json"]), {"blas": "hipBLAS"})
        self.assertEqual(re.findall(r": (\w+)", sections["Summary"]), ["passed"] * 10)

    def test_it_goes_on_after_failures(self):
        self.stand_in("scripts/test", "echo 3 tests failed >&2; exit 8")
        self.benchmark("[[ $2 != grouped ]] || kill -SEGV $$", blas="null")
        self.assertEqual(self.script("report", "r.txt").returncode, 1)
        sections = self.sections()
        self.assertEqual(sections["Tests"], "3 tests failed\n")
        self.assertRegex(
            sections["Summary"],
            r"(?s)Tests: FAILED with status 8.*grouped: FAILED.*Tuning: passed.*found no BLAS",
        )

    def test_ctrl_c_keeps_what_is_done(self):
        logged = 'until grep -q half "$(dirname "${!#}")/log"; do sleep 0.1; done'
        self.benchmark(
            f"if [[ $2 == attention ]]; then echo half a table; {logged}; kill -INT 0; fi"
        )
        self.assertEqual(self.script("report", "r.txt").returncode, 130)
        sections = self.sections()
        self.assertEqual(sections["Benchmark of attention"], "half a table\n")
        self.assertRegex(sections["Summary"], "(?s)gemm: passed.*n: stopped.*Tuning: not run")

    def test_it_names_nobody(self):
        self.environment["SUDO_USER"] = "kim"
        lines = {
            f"-I{self.root}/library -I{self.home}/.cache": "-Iwavemma/library -I~/.cache",
            "/home/another/x.cpp:1": "~/x.cpp:1",
            "jo.doe jo.doe@Rack7.lab.example Rack7 rack7.lab.example": "USER USER@HOST HOST HOST",
            "\x1b[01mkim\x1b[m /tmp/of-kim_1 skim joxdoe": "USER /tmp/of-USER_1 skim joxdoe",
        }
        (self.folder / "log").write_bytes("\n".join(lines).encode() + b"\n\xffkim\n")
        self.stand_in("scripts/test", "cat log")
        self.benchmark(blas='"kim"')
        self.script("report", "r.txt")
        sections = self.sections()
        self.assertEqual(sections["Tests"].splitlines(), [*lines.values(), "\ufffdUSER"])
        self.assertEqual(json.loads(sections["gemm.json"]), {"blas": "USER"})

    def test_refusals_come_before_any_step_and_lose_nothing(self):
        def expect_refusal(cause, *arguments):
            run = self.script("report", *arguments)
            self.assertEqual((run.returncode, run.stdout), (1, ""))
            self.assertIn(cause, run.stderr)

        old = self.folder / "old"
        old.write_text("precious")
        expect_refusal("'old' exists", "old")
        expect_refusal("cannot write 'missing/new'", "missing/new")
        expect_refusal("see --help", "--quick")
        self.override("usable_gpus() { :; }")
        expect_refusal("no usable GPU")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"people", "old"})
        self.assertEqual(old.read_text(), "precious")


if __name__ == "__main__":
    LIST_KERNELS, CMAKE = sys.argv[1:]
    unittest.main(argv=sys.argv[:1])
