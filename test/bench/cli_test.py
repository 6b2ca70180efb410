"""Runs a model build of wavemma-bench as a user would. Usage: cli_test.py PROGRAM KERNEL..."""

import csv
import json
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class CommandLine(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def bench(self, *arguments, stdout=subprocess.PIPE):
        return subprocess.run(
            [PROGRAM, *arguments],
            cwd=self.folder,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )

    def test_no_flags(self):
        run = self.bench()
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertIn("CPU model of ", run.stdout)
        self.assertRegex(run.stdout, r"\nmodel +f16 +f32 +rcr +\S+ +PASS +\d")

    def test_every_row_reaches_both_files(self):
        flags = "--size 1x1x1,33X17X65 --type HALF --layout rcr,TN --alpha 0.5 --beta -1.25"
        run = self.bench(*flags.split(), "--csv", "my results.csv", "--json", "r.json")
        self.assertEqual(run.returncode, 0, run.stderr)

        records = json.loads((self.folder / "r.json").read_text())["results"]
        lines = list(csv.DictReader((self.folder / "my results.csv").read_text().splitlines()))
        self.assertEqual(len({(r["m"], r["layout"]) for r in records}), 4)
        self.assertEqual([float(r["median_ms"]) for r in lines], [r["median_ms"] for r in records])
        for record in records:
            self.assertEqual((record["status"], record["timed_on"]), ("PASS", "cpu"))
            self.assertEqual(record["checked_elements"], record["m"] * record["n"])

    def test_refusals_take_one_line_and_touch_no_file(self):
        old = self.folder / "old.csv"
        old.write_text("precious")
        for flag, cause in [
            ("--size=12x12", "MxNxK"),
            ("--type=f17", "unknown type"),
            ("--size=9000000x9000000x16", "memory"),
        ]:
            run = self.bench(flag, "--csv=old.csv", "--json=new.json")
            self.assertEqual((run.returncode, run.stdout), (2, ""))
            self.assertRegex(run.stderr, rf"\Awavemma-bench: .*{cause}.*\n\Z")
            self.assertEqual(list(self.folder.iterdir()), [old])
            self.assertEqual(old.read_text(), "precious")

    def test_a_kernel_runs_only_if_it_was_built(self):
        run = self.bench("--size=8x8x8", "--type=f16,bf8")
        built = "bf8-f32-rc" in BUILT_KERNELS
        self.assertEqual(run.returncode, 0 if built else 2, run.stderr)
        self.assertEqual("add bf8-f32-rc to CMake's WAVEMMA_BENCH_TYPES" in run.stderr, not built)

    def test_an_operator_runs_only_if_it_was_built(self):
        run = self.bench("--operator=attention", "--type=f16", "--size=1x1x8x256")
        built = "attention-f16-256" in BUILT_KERNELS
        self.assertEqual(run.returncode, 0 if built else 2, run.stderr)
        self.assertEqual("add attention-f16-256 to CMake's" in run.stderr, not built)

    def test_tuning_tries_shapes_but_offers_no_rows(self):
        run = self.bench("--tune", "--size=20x20x20", "--iterations=1", "--json=r.json")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertNotIn("{", run.stdout)
        records = json.loads((self.folder / "r.json").read_text())["results"]
        self.assertLessEqual({0, 1, 2}, {r["splits"] for r in records})

    def test_a_default_call_with_cold_weights(self):
        run = self.bench("--size=4x64x64", "--timing=wait", "--cold", "--json=r.json")
        self.assertEqual(run.returncode, 0, run.stderr)
        (record,) = json.loads((self.folder / "r.json").read_text())["results"]
        self.assertEqual((record["timing"], record["cold"]), ("wait", True))
        self.assertGreater(record["median_ms"], 0)

    def test_a_signal_keeps_the_finished_rows(self):
        for number in signal.SIGINT, signal.SIGTERM:
            path = self.folder / f"{number.name}.json"
            with subprocess.Popen(
                [PROGRAM, "--size=8x8x8,2048x2048x2048", "--json", path],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                # A shell's background job inherits an ignored SIGINT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as run:
                next(line for line in run.stderr if line.startswith("[2/2]"))
                run.send_signal(number)
                self.assertRegex(run.communicate()[0], "8x8x8 +PASS")
            self.assertEqual(run.returncode, -number)
            self.assertEqual([r["m"] for r in json.loads(path.read_text())["results"]], [8])

    def test_csv_on_standard_output_keeps_the_log(self):
        log = self.folder / "log"
        log.write_text("earlier\n")
        with log.open("a") as stream:
            self.bench("--size=8x8x8", "--csv=/dev/stdout", stdout=stream)
        self.assertRegex(log.read_text(), r"(?s)\Aearlier\nDevice.*\nformat_version,")


if __name__ == "__main__":
    PROGRAM = Path(sys.argv[1]).resolve()
    BUILT_KERNELS = sys.argv[2:]
    unittest.main(argv=sys.argv[:1])
