"""Lanes that meet at _sync calls in different branches are refused on AMD, and no others are."""

from __future__ import annotations

import os
import random
import re
import time
import unittest

from build_test import STRICT
from ptx_test import LEVEL, mutated
from scratch import ROOT, ScratchTest

from cxx.meetings import watch_meetings

PROGRAM = ROOT / "test/tools/meetings.cu"
HEAD = 'class meeting_record;\n# 1 "a.cu"\n'
MACROS = {
    "KERNEL": "__attribute__((global)) void",
    "DEVICE": "__attribute__((device))",
    "SYNC": "wavemma_syncwarp()",
}

# Bodies of `template <int N> KERNEL k(int n, int* p)`, in which `lane` differs between lanes.
HELPERS = """constexpr int rounds = 4;
DEVICE void all() { for (int i = 16; i > 0; i >>= 1) wavemma_shfl_sync(~0U, 1, i); }
DEVICE void some() { if (threadIdx.x) SYNC; }
DEVICE void change(int& n) { n = threadIdx.x; }
"""
APART = (
    "if (lane) SYNC; else SYNC;",
    "if (lane) { all(); return; } all();",
    "lane ? all() : all();",
    "some(); some();",
    "for (int i = 0; i < 2; ++i) if (lane == i) SYNC;",
    "for (int i = 0; i < 2; ++i) { if (lane == i) continue; SYNC; }",
    "for (int i = 0; i < 2; ++i) { int x = lane ^ i; if (x < 1) SYNC; }",
    "for (int i = 0; i < 2; ++i) if (lane < i || lane > 9) SYNC;",
    "while (*p) for (int i = lane; i < n; ++i) SYNC;",
    "do { some(); } while (0);",
    "switch (lane) { case 0: SYNC; break; default: SYNC; }",
    "again: if (lane++ & 1) SYNC; if (lane < n) goto again;",
    "run([&] { SYNC; });",
    "n += lane; if (n) SYNC; else SYNC;",
    "change(n); if (n) SYNC; else SYNC;",
    "int& other = n; other = lane; if (n) SYNC; else SYNC;",
    "{ int n = lane; if (n) SYNC; else SYNC; }",
    "const int rounds = lane; if (rounds) SYNC; else SYNC;",
    "int a = 0, b = lane; if (b) SYNC; else SYNC;",
    "some(); for (int i = 0; i < 4; ++i) { SYNC; i += lane; }",
    "auto t = tiled_partition<4>(b); if (lane) t.sync(); else sync(t);",
)
TOGETHER = (
    "if (lane >= n) return; all(); all(); if (lane < 8) all();",
    "all(); if (lane < 16) { SYNC; all(); } all();",
    "for (int i = lane; i < n; i += 32) { all(); SYNC; }",
    "int t = lane, l = t % 32; for (int i = 16; i > 0; i /= 2) if (l < i) SYNC;",
    "const int m = n / N; for (int i = 0; i < m; ++i) for (int j = i; j < rounds; j++) SYNC;",
    "if (blockIdx.x > n) { all(); return; } some();",
    "if constexpr (f<N>()) some(); else some();",
    "return N ? all() : all();",
    "if (lane) wavemma_any_sync(wavemma_activemask(), 1); else SYNC;",
    "if (lane) block.sync(); else block.sync();",
)

# Each has a helper `f`, which the kernel calls in both branches.
CALLS = "KERNEL k() { if (threadIdx.x) %s; else %s; }"
CARRIED = (
    ("DEVICE void f(void); void f(int); DEVICE void f(void) { SYNC; }", "f()"),
    ("namespace n { template <class T, int = 1> DEVICE auto f(T) -> T { SYNC; } }", "n::f<int>(1)"),
    ("struct s { DEVICE s() : a{1}, b(2) {} DEVICE void f() const { SYNC; } };", "s().f()"),
    ("struct s { friend DEVICE void f(s) { SYNC; } };", "f(s())"),
    ("DEVICE int f() { SYNC; } DEVICE int g() { int f = 1; return f; }", "f()"),
    ("DEVICE void f(int) { SYNC; } KERNEL f(); void g() { f<<<1, 1>>>(); }", "f(std::f(1))"),
)
NOT_CARRIED = (
    ("DEVICE void f() { SYNC; } DEVICE auto pointer = (void (*)(int))f;", "f()"),
    ("struct f { DEVICE f() { SYNC; } };", "f()"),
)


def source(text: str) -> str:
    return HEAD + re.sub("|".join(MACROS), lambda macro: MACROS[macro[0]], text)


def kernel(body: str) -> str:
    head = "template <int N> KERNEL k(int n, int* p) { int lane = threadIdx.x;"
    return source(f"{HELPERS}{head}\n{body}\n}}")


def watched(text: str, links: bool = False) -> str:
    return watch_meetings(text.encode("latin-1"), links).text.decode("latin-1")


class Pass(unittest.TestCase):
    def test_a_kernel_whose_calls_may_be_apart_is_watched(self) -> None:
        for body in APART:
            with self.subTest(body):
                self.assertIn("wavemma_record(5)", watched(kernel(body)))

    def test_any_other_is_left_alone(self) -> None:
        for body in TOGETHER:
            with self.subTest(body):
                self.assertEqual(watched(kernel(body)), kernel(body))

    def test_a_helper_takes_the_watch_if_all_its_uses_are_calls(self) -> None:
        for helper, call in CARRIED + NOT_CARRIED:
            with self.subTest(helper):
                text = watched(source(helper + CALLS % (call, call)))
                count = 2 if (helper, call) in CARRIED else 0
                self.assertEqual(len(re.findall(r"f(?:<int>)?\(wavemma_watch", text)), count)

    def test_a_function_that_other_sources_may_call_keeps_its_parameters(self) -> None:
        text = source("DEVICE void f() { SYNC; }" + CALLS % ("f()", "f()"))
        self.assertEqual(watched(text, links=True), text)
        self.assertIn("f(wavemma_watch", watched(text.replace("void f", "inline void f"), True))

    def test_a_lambda_that_the_host_passes_captures_nothing_more(self) -> None:
        text = watched(source("void f() { run([] DEVICE (int i) { if (i) SYNC; else SYNC; }); }"))
        self.assertRegex(text, r"run\(\[\].*wavemma_record")

    def test_a_system_header_with_device_code_is_read(self) -> None:
        text = '# 1 "b.h" 3\nDEVICE void f() { SYNC; }\n# 2 "a.cu"\n' + CALLS % ("f()", "f()")
        self.assertIn("f(wavemma_watch", watched(source(text)))


class Fuzz(unittest.TestCase):
    rounds = {"smoke": 1500, "regression": 10000}.get(LEVEL, 200000)

    def test_no_text_crashes_the_pass_or_moves_a_line(self) -> None:
        dice = random.Random(18)
        sources = [*map(kernel, APART + TOGETHER)]
        sources += [source(helper + CALLS % (call, call)) for helper, call in CARRIED]
        sources = [text.removeprefix(HEAD) for text in sources]
        outcomes = set()
        for _ in range(self.rounds):
            text = HEAD + mutated(dice.choice(sources), sources, dice)
            with self.subTest(text):
                result = watched(text)
                self.assertEqual(result.count("\n"), text.count("\n"))
                outcomes.add(result == text)
        self.assertEqual(len(outcomes), 2)

    def test_long_runs_take_little_time(self) -> None:
        count = 2000
        runs = ["{1, 2},", "all() ", "all<", "[]", "a::", "t.sync().", "if (n) SYNC; else ", "do "]
        runs += ["int n = 1;", "if (lane) return; SYNC;", "[] { SYNC; };", "const ", "f() "]
        pairs = [
            ("{", "}"),
            ("all(", ")"),
            ("[&] {", "};"),
            ("for (;;) {", "}"),
            ("struct s {", "}"),
        ]
        texts = [run * count + "SYNC;" for run in runs]
        texts += [start * n + "SYNC;" + end * n for start, end in pairs for n in (250, count)]
        texts = [each for text in texts for each in (kernel(text), kernel("") + source(text))]
        chain = "".join(f"DEVICE void f{i}() {{ f{i + 1}(); }}" for i in range(count))
        calls = "".join(f"f{i}();" for i in range(count))
        texts.append(kernel(calls) + source(f"{chain} DEVICE void f{count}() {{ SYNC; }}"))
        for text in texts:
            start = time.process_time()
            watched(text + " tiled_partition")
            self.assertLess(time.process_time() - start, 2, text[-100:])


CLASH = """#include <algorithm>
using std::min;
__device__ int min(int v) { return __reduce_min_sync(~0U, v); }
__global__ void k(int* p) { *p = p[threadIdx.x] ? min(*p) : min(min(p[1], p[2])); }
"""
UNWATCHED = """__device__ int sum(int v) { return v + __shfl_xor_sync(~0U, v, 1); }
extern "C" __global__ void plain(int* p) { if (p[threadIdx.x]) p[threadIdx.x] = sum(*p); }
#ifdef BOTH
__global__ void other(int* p) { *p = p[threadIdx.x] ? sum(*p) : -sum(1); }
#endif
"""


class Amd(ScratchTest):
    def device_code(self, text: str, *flags: str, **options: bool) -> str:
        self.write("a.cu", text)
        flags += ("--offload-device-only", "-S", "-o", "-")
        return str(self.cxx("--target", "gfx942", *flags, "a.cu", **options))

    def test_other_kernels_keep_their_code(self) -> None:
        alone, both = (self.device_code(UNWATCHED, *flags) for flags in ((), ("-DBOTH",)))
        self.assertIn("s_trap", both)
        kernel = re.compile(r"(?ms)^plain:.*?s_endpgm")
        self.assertEqual(kernel.findall(alone), kernel.findall(both))

    def test_a_helper_that_cannot_take_the_watch_is_named(self) -> None:
        self.assertRegex(self.device_code(CLASH), "warning: a.cu: .* through 'min'")

    def test_an_error_shows_the_programs_own_text(self) -> None:
        output = self.device_code(UNWATCHED.replace("sum(1)", "sum()"), "-DBOTH", succeeds=False)
        self.assertEqual(output.count("error: no matching function"), 1)
        self.assertNotIn("watch", output)


class Emulated(ScratchTest):
    def check(self, gpu: str, *flags: str, message: str = "in different branches") -> None:
        if not (emulator := os.environ.get("WAVEMMA_EMULATOR")):
            self.skipTest("WAVEMMA_EMULATOR is not set")
        self.assertEqual(self.cxx("--target", gpu, *STRICT, *flags, PROGRAM, "-o", "program"), "")
        program = (emulator, "--arch", gpu, "--", "./program")
        for threads in ("48", "1024"):
            self.call(*program, "right_", threads)
            for name in re.findall(r"KERNEL\((meet_\w+)", PROGRAM.read_text()):
                with self.subTest(name, threads=threads):
                    self.assertIn(message, self.call(*program, name, threads, succeeds=False))

    def test_mirrored(self) -> None:
        self.check("gfx942")

    def test_32_lanes(self) -> None:
        self.check("gfx1201")

    def test_two_warps_in_a_wave(self) -> None:
        self.check("gfx942", "--no-warp32", message="trap")


class Model(ScratchTest):
    def test_lanes_that_meet_in_a_helper_get_nvidias_result(self) -> None:
        self.cxx("--model", "gfx942", "-O0", PROGRAM, "-o", "program")
        self.call("./program", "meet_helper", "32")
