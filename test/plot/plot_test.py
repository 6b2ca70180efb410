"""Tests wavemma-plot. `Reading` needs no matplotlib."""

import importlib.util
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from cxx import ROOT, UserError
from plot.chart import arrange
from plot.families import arrange_by_family
from plot.results import read

FIXTURE = ROOT / "test/bench/fixtures/version_1.json"
RECORD = json.loads(FIXTURE.with_name("version_2.json").read_text())["results"][0]
ATTENTION, QUANTIZED = (
    str(FIXTURE.with_name(f"version_3_{name}.json")) for name in ("attention", "quantized")
)


def record(size=(8, 8, 8), **fields):
    return {**RECORD, "beta": 0, **dict(zip("mnk", size)), **fields}


def document(*records):
    return json.dumps({"format_version": 2, "results": records})


def suite():
    """The ratios are 1/8 and 2 for thin, and 4 for cubes, whose other products have none."""
    return [
        record((1, 8, 8), family="thin", tflops=1, blas_tflops=8),
        record((2, 8, 8), family="thin", tflops=16, blas_tflops=8, layout="crr", batch=3),
        record((8, 8, 8), family="cubes", tflops=4, blas_tflops=1),
        record((9, 9, 9), family="cubes", tflops=4, blas_status=None),
        record((7, 7, 7), family="cubes", status="FAIL"),
    ]


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)

    def chart(self, by=arrange, **files):
        for name, records in files.items():
            Path(name).write_text(document(*records))
        return by([result for name in files for result in read(name)])

    def plot(self, *arguments, python=()):
        command = [sys.executable, *python, ROOT / "tools/wavemma-plot", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def expect_refusal(self, run, cause):
        self.assertEqual(run.returncode, 2)
        self.assertRegex(run.stderr, rf"\Awavemma-plot: .*{cause}.*\n\Z")


class Reading(InFolder):
    def test_version_1_however_it_was_saved(self):
        for encoding, newline in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"):
            Path("a b.json").write_bytes(
                FIXTURE.read_text().replace("\n", newline).encode(encoding)
            )
            chart = arrange(read("a b.json"))
            self.assertEqual(chart.title, "wavemma::gemm: Fake GPU, i8, rcr, beta ≠ 0")
            self.assertEqual(chart.blas_names, ["fakeBLAS"])
            (old,) = json.loads(FIXTURE.read_text())["results"]
            self.assertEqual(chart.lines[0].ours, {(5, 7, 11): old["tflops"]})
            self.assertEqual(chart.lines[0].blas, {(5, 7, 11): old["blas_tflops"]})

    def test_the_two_versions_can_be_compared(self):
        results = [*read(str(FIXTURE)), *read(str(FIXTURE.with_name("version_2.json")))]
        labels = [line.label[-14:] for line in arrange(results).lines]
        self.assertEqual(labels, ["version_1.json", "version_2.json"])
        self.assertEqual(arrange_by_family(results).families, ["other"])

    def test_each_operator_is_a_family_of_its_own(self):
        results = [*read(str(FIXTURE)), *read(ATTENTION), *read(QUANTIZED)]
        chart = arrange_by_family(results)
        self.assertEqual(chart.families, ["other", "attention", "quantized"])
        self.assertEqual(chart.title, "wavemma: Fake GPU")
        (written,) = json.loads(Path(ATTENTION).read_text())["results"]
        self.assertEqual(chart.series[1].speeds["attention"], [written["tflops"]])
        self.assertNotIn("attention", chart.series[1].ratios)

    def test_by_size_a_variant_has_its_own_line_and_attention_is_refused(self):
        Path("gemm").write_text(document(record((2, 3, 128), type="bf16", output_type="bf16")))
        labels = [line.label for line in arrange([*read("gemm"), *read(QUANTIZED)]).lines]
        self.assertEqual(labels, ["rcr", "quantized (int4, group 128)"])
        self.expect_refusal(self.plot(ATTENTION, "--by=size", "-o", "a.svg"), "use --by family")

    def test_malformed_files_are_refused_with_the_cause(self):
        for text, cause in [
            ("", "not the JSON"),
            (FIXTURE.read_text()[:200], "not the JSON.*line"),
            (FIXTURE.with_suffix(".csv").read_text(), "not the JSON"),
            ("[" * 100000, "not the JSON"),
            ("[]", "no format_version"),
            ('{"format_version": "1"}', 'format_version is "1"'),
            ('{"format_version": 4, "rows": []}', "format_version 4.*newer"),
            (document(), "no list of results"),
            (document(7), "result 1 is not an object"),
            (document(record(), {}), "result 2 has no 'device'"),
            (document(record(m=0)), "'m' is 0"),
            (document(record(batch=None)), "'batch' is null"),
            (document(record(family=3)), "'family' is 3"),
            (document(record(n=1.5)), "'n' is 1.5"),
            (document(record(k=True)), "'k' is true"),
            (document(record(tflops="fast")), "'tflops' is \"fast\""),
            (document(record(tflops=math.nan)), "'tflops' is NaN"),
            (document(record(blas_tflops=-1)), "'blas_tflops' is -1"),
            (document(record(status="OK")), "not PASS or FAIL"),
            (document(record(status="FAIL", blas_status=None)), "no speed to plot"),
            (document(*(record(device=str(i)) for i in range(101))), "101 lines"),
            (document(*(record((i + 2, 1, 1)) for i in range(101))), "101 sizes"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(UserError, cause):
                Path("bad").write_text(text)
                arrange(read("bad"))

    def test_a_huge_file_is_refused(self):
        with Path("huge").open("wb") as file:
            file.truncate((64 << 20) + 1)
        self.assertRaisesRegex(UserError, "64 MiB", read, "huge")

    def test_a_failed_run_has_no_speed(self):
        chart = self.chart(a=[record(status="FAIL"), record((9, 9, 9), blas_status="FAIL")])
        (line,) = chart.lines
        self.assertEqual([math.isnan(speed) for speed in line.ours.values()], [True, False])
        self.assertEqual([math.isnan(speed) for speed in line.blas.values()], [False, True])
        self.assertEqual(
            chart.left_out,
            [
                "a: wavemma failed validation for i8 rcr 8x8x8",
                "a: fakeBLAS failed validation for i8 rcr 9x9x9",
            ],
        )

    def test_labels_have_what_differs(self):
        chart = self.chart(a=[record(), record(layout="rrr"), record(device="X", model=True)])
        self.assertEqual(chart.title, "wavemma::gemm: i8")
        self.assertEqual(
            [line.label for line in chart.lines],
            ["Fake GPU, rcr", "Fake GPU, rrr", "X (CPU model), rcr"],
        )

    def test_other_work_gets_another_line(self):
        changes = {"output_type": "f16", "batch": 4, "timing": "wait", "precision": "three_xf32"}
        chart = self.chart(a=[record(**{name: value}) for name, value in changes.items()])
        self.assertEqual(
            [line.label for line in chart.lines],
            ["i8 to f16", "i8, batch 4", "i8, default call and wait", "i8, three xf32 products"],
        )

    def test_a_family_joins_its_layouts_and_batches(self):
        chart = self.chart(arrange_by_family, a=suite())
        self.assertEqual(chart.families, ["thin", "cubes", "all"])
        (series,) = chart.series
        self.assertEqual(series.ratios, {"thin": [1 / 8, 2], "cubes": [4], "all": [1 / 8, 2, 4]})
        self.assertEqual(series.speeds["cubes"], [4, 4])
        self.assertEqual(len(chart.left_out), 1)

    def test_what_cannot_be_shown_by_family_is_refused(self):
        with self.assertRaisesRegex(UserError, "21 families"):
            self.chart(arrange_by_family, a=[record(family=str(i)) for i in range(21)])
        with self.assertRaisesRegex(UserError, "no speed of wavemma's"):
            self.chart(arrange_by_family, a=[record(status="FAIL")])

    def test_a_briefly_timed_tiling_does_not_count(self):
        trials = {"default": 2, "best": 3, "other": 9}
        records = [record(shape=0, tuning=kind, tflops=t) for kind, t in trials.items()]
        self.assertEqual(self.chart(a=records).lines[0].ours, {(8, 8, 8): 3})
        self.assertEqual(self.chart(arrange_by_family, a=records).series[0].speeds["all"], [3])

    def test_files_are_joined_unless_they_repeat_a_size(self):
        (line,) = self.chart(a=[record()], b=[record((9.0, 9.0, 9.0))]).lines
        self.assertEqual(len(line.ours), 2)
        chart = self.chart(before=[record()], after=[record()])
        self.assertEqual([line.label for line in chart.lines], ["before", "after"])

    def test_tuning_shows_the_fastest(self):
        chart = self.chart(a=[record(shape=i, tflops=t) for i, t in enumerate((2, 5, 3))])
        self.assertIn("best tiling", chart.title)
        self.assertEqual(chart.lines[0].ours, {(8, 8, 8): 5})

    def test_ctrl_c_is_silent(self):
        os.mkfifo("pipe")
        with subprocess.Popen(
            [sys.executable, ROOT / "tools/wavemma-plot", "pipe", "-o", "new.svg"],
            stderr=subprocess.PIPE,
            # A shell's background job inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run:
            with Path("pipe").open("w"):  # Returns once the program is reading.
                run.send_signal(signal.SIGINT)
            self.assertEqual(run.communicate()[1], b"")
        self.assertEqual(run.returncode, -signal.SIGINT)

    def test_refusals_take_one_line_and_touch_no_file(self):
        old = Path("old.svg")
        old.write_text("precious")
        self.expect_refusal(self.plot(FIXTURE, "missing.json", "-o", old), "'missing.json'")
        self.expect_refusal(self.plot(FIXTURE, "-o", "new.jpg"), r"\.png, \.svg or \.pdf")
        self.expect_refusal(self.plot(FIXTURE, "-o", old, python=["-SE"]), "python3-matplotlib")
        self.expect_refusal(self.plot(FIXTURE, old), "--output")
        self.assertEqual(list(Path().iterdir()), [old])
        self.assertEqual(old.read_text(), "precious")


@unittest.skipUnless(
    importlib.util.find_spec("matplotlib") or "WAVEMMA_REQUIRE_MATPLOTLIB" in os.environ,
    "python3 has no matplotlib",
)
class Drawing(InFolder):
    def panels(self, *records):
        """For each panel, its two labels and the speeds of each of its lines that has any."""
        from plot.drawing import draw

        def speeds(axes):
            lines = ([y for y in line.get_ydata() if not math.isnan(y)] for line in axes.lines)
            return [line for line in lines if line]

        figure = draw(self.chart(a=records))
        return [(axes.get_xlabel(), axes.get_ylabel(), speeds(axes)) for axes in figure.axes]

    def test_cubes_other_sizes_and_the_model_are_apart(self):
        panels = self.panels(
            record((64, 64, 64), tflops=3, blas_tflops=4),
            record((32, 32, 32), tflops=99, blas_tflops=9, status="FAIL"),
            record((16, 16, 16), tflops=1, blas_tflops=2),
            record((63, 65, 64), tflops=5, blas_tflops=6),
            record(model=True, tflops=7, blas_status=None),
        )
        self.assertEqual(
            panels,
            [
                ("M = N = K", "TFLOP/s", [[2, 9, 4], [1, 3]]),
                ("M x N x K", "", [[6], [5]]),
                ("M = N = K", "CPU TFLOP/s", [[7]]),
            ],
        )

    def test_a_sweep_keeps_its_cube(self):
        panels = self.panels(*(record((m, 8, 8), tflops=m, blas_status=None) for m in (16, 8, 4)))
        self.assertEqual(panels, [("M x N x K", "TFLOP/s", [[4, 8, 16]])])

    def test_each_family_shows_its_geometric_mean(self):
        from plot.family_drawing import draw_families

        on_model = record(family="thin", model=True, tflops=7, blas_status=None)
        figure = draw_families(self.chart(arrange_by_family, a=[*suite(), on_model]))
        self.assertEqual(
            {axes.get_ylabel(): [text.get_text() for text in axes.texts] for axes in figure.axes},
            {
                "Speed over fakeBLAS's": ["0.500", "4.00", "1.00"],
                "TFLOP/s": ["4.00", "4.00", "4.00"],
                "CPU TFLOP/s": ["7.00", "7.00"],
            },
        )

    def test_a_suite_is_drawn_by_family_unless_size_is_asked_for(self):
        from plot.program import main

        Path("a").write_text(document(*suite()[:3]))
        for flags, text in ([], "geometric mean"), (["--by", "size"], "M x N x K"):
            self.assertEqual(main(["a", "-o", "a.svg", *flags]), 0)
            self.assertIn(text, Path("a.svg").read_text())

    def test_names_stay_text(self):
        names = ["_first $x^$ <b>&.json", "second\x01 $a_b$.json"]
        for name in names:
            Path(name).write_text(document(record(), record((9, 9, 9), status="FAIL")))
        run = self.plot(*names, "--output", "my plot.SVG")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertIn("wavemma failed validation for i8 rcr 9x9x9", run.stderr)
        texts = list(ElementTree.parse("my plot.SVG").getroot().itertext())
        self.assertIn(names[0], texts)
        self.assertIn("second  $a_b$.json", texts)
        self.assertIn("Runs left out, as they failed validation or have no time: 2", texts)

    def test_the_suffix_picks_the_format(self):
        from plot.program import main

        for name, signature in ("a.png", b"\x89PNG"), ("a.pdf", b"%PDF"):
            self.assertEqual(main([str(FIXTURE), "-o", name]), 0)
            self.assertEqual(Path(name).read_bytes()[:4], signature)

    def test_a_failed_write_leaves_nothing(self):
        Path("folder.svg").mkdir()
        self.expect_refusal(self.plot(FIXTURE, "-o", "folder.svg"), "cannot write 'folder.svg'")
        self.assertEqual(list(Path().rglob("*")), [Path("folder.svg")])
