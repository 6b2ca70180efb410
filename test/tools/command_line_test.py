"""What wavemma-cxx asks of a compiler, seen through one that prints its arguments."""

from scratch import ROOT, WAVEMMA_CXX, ScratchTest


class CommandLine(ScratchTest):
    def setUp(self):
        super().setUp()
        self.write("a.cpp", "int main() {}")
        self.echo = self.write("echo", '#!/bin/sh\nprintf "%s\\n" "$@"\n')
        self.echo.chmod(0o755)

    def arguments(self, *arguments, program=WAVEMMA_CXX):
        return self.call(program, *arguments, HIPCXX=self.echo, CUDACXX=self.echo).splitlines()

    def test_options_in_any_position_spelling_and_case(self):
        self.assertEqual(
            self.arguments("a.cpp", "--target=GFX942", "-oa", "--target", "gfx90A,gfx942"),
            self.arguments("--target", "gfx942", "--target", "gfx90a", "a.cpp", "-o", "a"),
        )

    def test_works_through_a_symlink(self):
        link = self.folder / "link"
        link.symlink_to(WAVEMMA_CXX)
        arguments = self.arguments("--target", "gfx942", "a.cpp", program=link)
        self.assertIn(f"-I{ROOT}/library/include", arguments)

    def test_the_standard_is_only_a_default(self):
        self.assertIn("-std=c++17", self.arguments("--target", "gfx942", "a.cpp"))
        self.assertNotIn("-std=c++17", self.arguments("--target", "gfx942", "-std=c++20", "a.cpp"))

    def test_only_nvidia_links_cudas_libraries(self):
        flags = ("a.cpp", "-lcublas", "-l", "cudart", "-lm")
        self.assertNotRegex(" ".join(self.arguments("--target", "gfx942", *flags)), "cublas|cudart")
        self.assertRegex(" ".join(self.arguments("--target", "sm_90", *flags)), "cublas.*cudart")

    def test_wave64(self):
        arguments = self.arguments("--target", "gfx1100-w64", "a.cpp")
        self.assertLessEqual({"--offload-arch=gfx1100", "-mwavefrontsize64"}, set(arguments))

    def test_real_gpus_need_no_compiler_to_vouch_for_them(self):
        names = "gfx803,gfx1030-w64,gfx90a:sramecc+:xnack-,gfx11-generic,sm_61,sm_120f"
        self.assertEqual(self.cxx("--check-names", "--model", names), "")

    def test_a_target_may_be_any_that_the_compiler_takes(self):
        self.assertIn("--offload-arch=gfx1999", self.arguments("--target", "gfx1999", "a.cpp"))
        self.cxx("--check-names", "--model", "gfx1999", succeeds=False, HIPCXX=self.echo)

    def test_warp32(self):
        self.assertIn(
            "-DWAVEMMA_WARP32=1", self.arguments("--target", "sm_80", "a.cpp", "--warp32")
        )

    def test_nvccs_threads_are_not_a_file(self):
        self.assertIn(
            "-t 2 a.cpp", " ".join(self.arguments("--target", "sm_90a", "-t", "2", "a.cpp"))
        )

    def test_help(self):
        self.assertIn("usage: wavemma-cxx", self.cxx("a.cpp", "--help"))

    def test_version(self):
        self.assertRegex(self.cxx("--model=gfx942", "--version"), r"^wavemma-cxx \d+\.\d+\.\d+\n$")
        self.assertIn("--version", self.arguments("--target", "gfx942", "a.cpp", "--version"))

    def test_a_failed_model_build_names_the_missing_package(self):
        # This compiler fails on a.cpp, and on any command or input that mentions $LACKS.
        script = """case $* in --version) exit ;; *a.cpp) exit 1 ;; esac
                    ! echo "$* $(cat)" | grep -qe "$LACKS" """
        self.write("echo", f"#!/bin/sh\n{script}\n")
        for lacks, message in (
            ("boost/", "needs Boost.Context: install libboost-context-dev"),
            ("-lboost_context", "needs Boost.Context"),
            ("omp.h", "needs OpenMP"),
            ("nothing", "^$"),
            ("include", "^$"),
        ):
            output = self.cxx("--model=gfx942", "a.cpp", succeeds=False, CXX=self.echo, LACKS=lacks)
            self.assertRegex(output, message)

    def test_mistakes_get_one_line(self):
        for arguments, message in (
            ("a.cpp", "give either --target"),
            ("--target gfx942 --model gfx942 a.cpp", "give either --target"),
            ("--model gfx942 --model sm_90 a.cpp", "one model"),
            ("--target mi300 a.cpp", "unknown target 'mi300'"),
            ("--target gfx492 a.cpp", "did you mean gfx942?"),
            ("--model gfx492 a.cpp", "did you mean gfx942?"),
            ("--model sm_80a a.cpp", "did you mean sm_80"),
            ("--model gfx942:xnak- a.cpp", "unknown target"),
            ("--target gfx942,amdgcnspirv a.cpp", "amdgcnspirv is not supported"),
            ("a.cpp --launch-nvcc nvcc", "--launch-nvcc must be the first argument"),
            ("--launch-nvcc nvccc a.cpp", "error: nvccc: No such file"),
            ("a.cpp --target", "--target needs a value"),
            ("--target gfx942 --target sm_90 a.cpp", "different compilers"),
            ("--target gfx1100-w64 --target gfx1201 a.cpp", "differ in wave size"),
            ("--model gfx942", "no input files"),
            ("--model gfx942 b.cpp", "b.cpp: no such file"),
            ("--model gfx942 a.cpp -o ./a.cpp", "overwrite the source"),
            ("--target gfx942 a.cpp", "$HIPCXX is '/missing'"),
        ):
            with self.subTest(arguments):
                output = self.cxx(*arguments.split(), succeeds=False, HIPCXX="/missing")
                self.assertIn(message, output)
                self.assertEqual(output.count("\n"), 1)
