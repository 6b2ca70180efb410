"""Tests $WAVEMMA_LAYOUT. `Kernels` also needs $WAVEMMA_PROBE, built for $WAVEMMA_GPU."""

import csv
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
DOCS = HERE.parents[1] / "docs"
SVG = "{http://www.w3.org/2000/svg}"


def run(options, **more):
    command = [os.environ["WAVEMMA_LAYOUT"], *shlex.split(options)]
    more.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **more)


def show(options):
    result = run(options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def elements(options):
    lines = csv.DictReader(show(f"{options} --format csv").splitlines())
    return [{name: int(value) for name, value in line.items()} for line in lines]


def pictures():
    for line in (HERE / "pictures.txt").read_text().splitlines():
        name, options = line.split(maxsplit=1)
        yield DOCS / "images" / name, show(f"{options} --format svg")


def update_pictures():
    for path, text in pictures():
        path.write_text(text)


class Kernels(unittest.TestCase):
    def test_every_element_is_where_coord_of_says(self):
        printed = subprocess.check_output([os.environ["WAVEMMA_PROBE"]], text=True)
        fragments = printed.split("# ")[1:]
        self.assertTrue(fragments)
        for fragment in fragments:
            heading, *seen = fragment.splitlines()
            instruction, options = heading.split(maxsplit=1)
            options += f" --target {os.environ['WAVEMMA_GPU']}"
            with self.subTest(options):
                shown = [",".join(map(str, list(e.values())[:6])) for e in elements(options)]
                self.assertEqual(set(shown), set(seen))
                self.assertEqual(len(shown), len(seen))
                # An accumulator's note is about the usual operands.
                if "accumulator" not in options or "16x16x16" in options:
                    self.assertRegex(show(options), rf"[ .]{re.escape(instruction)}[ ,.]")


class Drawings(unittest.TestCase):
    CASES = (
        "--target gfx942",
        "--target gfx1100-w64 --use b --shape 5x19x7 --type i8",
        "--target gfx950 --shape 48x16x100 --type fp6",
        "--target sm_90 --use accumulator --shape 24x9x1",
    )

    def owners(self, options):
        """From the CSV, in reading order: (lane, element, is_padding)."""
        owned = [e for e in elements(options) if not e["is_copy"]]
        owned.sort(key=lambda e: (e["row"], e["col"]))
        return [(str(e["lane"]), str(e["element"]), e["is_padding"] == 1) for e in owned]

    def test_the_table_agrees_with_the_csv(self):
        for options in self.CASES:
            cells = re.findall(r"(\d+):(\d+)(\)?)", show(options).split("\n\n")[1])
            self.assertEqual([(*c[:2], c[2] == ")") for c in cells], self.owners(options))

    def test_the_svg_is_xml_and_agrees_with_the_csv(self):
        for options in self.CASES:
            page = ElementTree.fromstring(show(f"{options} --format svg"))
            cells = page.findall(f"{SVG}text[{SVG}tspan]")
            cells.sort(key=lambda c: (int(c.get("y")), int(c.get("x"))))
            drawn = [(c.text, c[0].text, c.get("class") == "faint") for c in cells]
            self.assertEqual(drawn, self.owners(options))
            self.assertLess(int(cells[-1].get("x")), int(page.get("width")))

    def test_packed_elements_straddle_registers(self):
        first = elements("--target gfx950 --type fp6 --shape 16x16x128")[4:7]
        self.assertEqual([(e["register"], e["bit"]) for e in first], [(0, 24), (0, 30), (1, 4)])

    def test_notes(self):
        for options, note in [
            ("--target gfx1100-w64", "Lanes 16 to 63 are copies"),
            ("--target gfx942 --shape 5x11x7", "padded to 16 x 8"),
            ("--target gfx942 --type fp4", "the 4 bits from bit 4 * i"),
            ("--target gfx90a --type fp8", "(emulated)"),
            ("--target gfx1030", "vector code"),
            ("--target gfx942 --type i64", "No product"),
        ]:
            self.assertIn(note, show(options))
            self.assertNotIn(note, show("--target gfx942"))

    def test_the_manual_is_fresh(self):
        for path, text in pictures():
            self.assertTrue(path.read_text() == text, f"{path} is stale: build update-pictures")
        page = (DOCS / "layouts.md").read_text()
        sessions = re.findall(r"^\$ wavemma-layout (.*)\n((?:[^`].*\n|\n)+)", page, re.MULTILINE)
        self.assertTrue(sessions)
        for options, quoted in sessions:
            quoted = quoted.removesuffix("...\n")
            self.assertEqual(show(options)[: len(quoted)], quoted)


class CommandLine(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_spellings(self):
        plain = show("--target sm_90a --use b --shape 8x32x16 --type bf16 --policy wide_k")
        typed = "--Target=SM90A --USE Matrix_B --shape ' 8 X 32 x 16\r' --type bfloat16_t"
        self.assertEqual(show(f"{typed} --policy Wide --format TABLE -o -"), plain)
        self.assertEqual(elements("--target GFX942:sramecc+:xnack-"), elements("--target gfx942"))

    def test_the_suffix_picks_the_format(self):
        for name, form in ("my layout.SVG", "svg"), ("a.csv", "csv"), ("a.txt", "table"):
            self.assertEqual(show(f"--target gfx942 -o '{self.folder / name}'"), "")
            expected = show(f"--target gfx942 --format {form}")
            self.assertEqual((self.folder / name).read_text(), expected)

    def test_the_largest_fragment(self):
        table = show("--target gfx1100 --shape 1024x1024x64 --type b1")
        self.assertRegex(table[-2000:], r"\n1023 .* 15:4095\n")

    def test_refusals_take_one_line_and_touch_no_file(self):
        old = self.folder / "old.svg"
        old.write_text("precious")
        gpu = "--target gfx942"
        for options, cause in [
            ("-o old.svg", "--target is required"),
            *(
                (f"--target '{n}' -o old.svg", "unknown target")
                for n in ("", "sm", "sm_10", "sm_99", "h100", "gfx942:xnak-", "amdgcnspirv")
            ),
            ("--target gfx492 -o old.svg", "did you mean gfx942?"),
            ("--target 'gfx942<b>' -o old.svg", "unknown target"),
            (f"{gpu} -o old.svg --use e", "a, b or accumulator"),
            (f"{gpu} -o old.svg --shape 16x16", "MxNxK"),
            (f"{gpu} -o old.svg --shape 1025x1x1", "from 1 to 1024"),
            (f"{gpu} -o old.svg --shape 257x1x256", "at most 65536"),
            (f"{gpu} -o old.svg --type f17", "unknown type"),
            (f"{gpu} -o old.svg --use acc --type i4", "summed in i32"),
            (f"{gpu} -o old.svg --policy narrow", "wide_k"),
            (f"{gpu} -o old.svg --format png", "table, csv or svg"),
            (f"{gpu} -o new.png", r"\.svg"),
            (f"{gpu} -o missing/new.svg", "cannot write"),
            (f"{gpu} --colour", "--colour"),
        ]:
            with self.subTest(options):
                result = run(options, cwd=self.folder)
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertRegex(result.stderr, rf"\Awavemma-layout: .*{cause}.*\n\Z")
                self.assertEqual(list(self.folder.iterdir()), [old])
                self.assertEqual(old.read_text(), "precious")

    def test_a_full_disk_is_an_error(self):
        with Path("/dev/full").open("w") as full:
            self.assertEqual(run("--target gfx942", stdout=full).returncode, 2)
