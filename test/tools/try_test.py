"""Tests how scripts/try reads its arguments."""

from scratch import ROOT, ScratchTest

TRY = ROOT / "scripts" / "try"


class Try(ScratchTest):
    def test_a_word_that_is_no_file_is_refused(self):
        self.write("first.cpp", "")
        for words in (["first"], ["gfx1201"], ["first.cpp", "--model", "gfx942", "512"]):
            output = self.call(TRY, *words, succeeds=False)
            self.assertRegex(output, rf"\Atry: {words[-1]}: no such file.*--model.*\n\Z")

    def test_flags_that_make_no_program_are_refused(self):
        for flag in ("-c", "-E", "-S", "-fsyntax-only"):
            self.assertRegex(self.call(TRY, flag, succeeds=False), rf"\Atry: .*for {flag}, use")

    def test_a_mistyped_gpu_is_refused(self):
        self.assertIn("did you mean gfx942?", self.call(TRY, "--model", "gfx492", succeeds=False))

    def test_version(self):
        self.assertEqual(self.call(TRY, "--version"), self.cxx("--version"))

    def test_any_file_replaces_the_sample(self):
        self.write("my notes.txt", "int main() { return STATUS; }")
        self.assertEqual(self.call(TRY, "-D", "STATUS=0", "-x", "hip", "my notes.txt"), "")
