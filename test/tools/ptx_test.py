"""The pass for inline PTX: what it rewrites, what it refuses, and what random text does to it."""

from __future__ import annotations

import itertools
import os
import random
import re
import time
import unittest

from build_test import STRICT
from cmake_test import CMAKE, ConsumerTest
from scratch import ScratchTest

from cxx.ptx import rewrite_ptx
from cxx.ptx.table import FIELDS, MATRIX_ROWS, ROWS, Row

LEVEL = os.environ.get("WAVEMMA_TEST_LEVEL", "smoke")
HEAD = 'struct wavemma_ptx_model {};\n# 1 "a.cu"\n'
TYPES = "pred f16x2 bf16x2 f16 bf16 tf32 f32 f64 e4m3x2 s4 u8 b16 s16 b32 u32 s32 b64 u64 s64"
TYPES += " b128"


def rewritten(text: str, head: str = HEAD, has_warps: bool = True) -> str:
    return rewrite_ptx((head + text).encode("latin-1"), has_warps).decode("latin-1")


def refusals(text: str, **options) -> list[str]:
    return re.findall(r'error\("wavemma-cxx: (.*?)"\)', rewritten(text, **options))


def statement(ptx: str) -> str:
    return f'asm volatile("{ptx}" : "+l"(x[0]), "+l"(x[1]) : "l"(x[2]), "n"(4));'


def examples(row: Row) -> list[str]:
    """An instruction of this row for each list of types that it takes, among TYPES."""
    lists = (".".join(t) for n in range(4) for t in itertools.product(TYPES.split(), repeat=n))
    fields = set(re.findall(r"(?<!\{)\{(\w\w+)\}", row.operands + row.code))
    chosen = {f: next(iter(FIELDS[f])) for f in sorted(fields)}
    operands = []
    for kind in row.operands.split():
        count = int(re.sub(r"\{.*", "1", kind.partition("*")[2]) or 0)
        register = "p" if "pred" in kind else "%0" if kind[0] == "=" else "%2"
        vector = "{" + ", ".join([register] * count) + "}"
        operands.append("[%2 + %3]" if kind[0] == "[" else vector if count else register)
    opcodes = (
        ".".join(filter(None, [row.name, *chosen.values(), types]))
        for types in filter(re.compile(row.types).fullmatch, lists)
    )
    return [f"{{.reg .pred p; {opcode} {', '.join(operands)};}}" for opcode in opcodes]


def mutated(text: str, others: list[str], dice: random.Random) -> str:
    pieces = re.findall(r"\w+|\W", text)
    marks = [*"\"'\\{}[]()<>;:,.%@!|*/#\n\r\0\xe9", "::", "/*", "//", 'R"(', "9" * 30, "asm("]
    for _ in range(dice.choice((1, 1, 2, 5))):
        at = dice.randrange(len(pieces) + 1)
        new = dice.choice(
            marks if dice.random() < 0.5 else re.findall(r"\w+|\W", dice.choice(others))
        )
        pieces[at : at + dice.choice((0, 1, 1, 3))] = [new] * dice.choice((0, 1, 1, 1, 3))
    return "".join(pieces)


PTX = [
    ".reg .pred p, q; setp.lt.and.s32 p|q, %2, -(3 << 1), !p; @!q mov.b32 %0, %%laneid;",
    "{.reg .b16 h<2>; mov.b32 {h0, h1}, %2; cvt.f32.f16 %0, h1;}",
    "fma.rn.f32 %1, %0, 0f3F800000, 1.5e3;",
    "{.reg .pred p; L: ld.shared.v2.b32 {%0, %1}, [%2+4*%3]; setp.eq.u32 p, %0, 0; @p bra L;}",
    "cp.async.cg.shared.global.L2::128B [%0], [%2], 16, %3; cp.async.wait_group %3; // done",
    "lop3.b32 %0, %1, 0xF, 017, 0b1; cvt.rn.relu.f16x2.f32 %1, %0, %2; /* c */ neg.f16x2 %0, %1;",
    "atom.global.add.u32 _, [%2], 1; shfl.sync.bfly.b32 %0, %1, 1, 31, -1; bar.sync 0;",
    "{.reg .b128 x; mov.b128 x, {%0, %1}; st.release.gpu.b128 [%2], x; ld.b128 x, [%2];}",
]
NOT_PTX = [
    'asm volatile("s_waitcnt vmcnt(0); v_add_f32 %0, %1, %1;" : "=v"(x) : "v"(y));',
    '__asm__ __volatile__("lock; xaddl %0, %1" : "+r"(x), "+m"(y) :: "memory");',
    'asm("{movl %1, %0|mov %0, %1};" : "=r"(x) : "r"(y));',
    'asm("add.w r0, r1; bx lr"); asm("vadd.f32 q0, q1, q2;"); asm("fence.i;");',
    'asm(".symver a, b@V1;"); int f() asm("g"); asm volatile("" : "+r"(x) :: "memory");',
    'puts("asm(\\"trap;\\");"); puts(R"(asm("trap;");)"); /* asm("trap;"); */',
    'my_asm("trap;"); plasm("trap;"); x = asm_("trap;");',
]


class Pass(unittest.TestCase):
    def test_other_assembly_is_left_alone(self):
        for text in NOT_PTX:
            self.assertEqual(rewritten(text), HEAD + text)

    def test_every_spelling_is_found(self):
        for text in (
            '__asm__ __volatile__ ("trap;");',
            'asm\r\nvolatile(\r\n"\\ttr" "ap\\x3b\\n" ::: "memory")\r\n;',
            'asm("trap;" :: "r"(a) "r"(b), "r"(c));',
            'asm(R"x({ // )"\n trap; })x");',
            'asm(\n# 9 "b.h" 3 4\n"trap"\n# 2 "a.cu"\n";" : : "r"(c ? a::b : d[1, 2]));',
        ):
            self.assertIn("ptx::stop()", rewritten(text))
            self.assertEqual(rewritten(text).count("\n"), (HEAD + text).count("\n"))

    def test_an_empty_statement_gets_the_compilers_registers(self):
        text = 'asm("" : "+f"(x), "+r"(y));'
        self.assertRegex(rewritten(text), r'"\+g" *\(x\), "\+r"\(y\)')
        device = HEAD.replace("model", "device")
        self.assertRegex(rewritten(text, device), r'"\+v" *\(x\), "\+v" *\(y\)')

    def test_refusals_name_the_instruction_and_the_line(self):
        for ptx, message in (
            ("wgmma.fence.sync.aligned;", "'wgmma.fence.sync.aligned' is not supported."),
            ("mov.u32 %0, 1; frob.u32 %0;", "'frob.u32' is not supported."),
            ("add.rz.f32 %0, %1, %2;", "'add.rz.f32' is not supported in this form"),
            ("add.cc.u32 %0, %1, %2;", "'add.cc.u32' is not supported in this form"),
            ("bar.sync 1, 128;", "'bar.sync' is not supported with the operands '1, 128'"),
            ("ld.v4.u32 {%0, %1}, [%2];", "'ld.v4.u32' is not supported with the operands"),
            ("{.reg .b128 x; atom.exch.b128 x, [%2], x;}", "'atom.exch.b128' is not supported"),
            ("mov.u32 %0, %%smid;", "'%smid' is not an operand"),
            ("mov.u32 %7, 1;", "'%7' is not an operand"),
            ("mov.u32 %0, 1 +;", "'1 +' is not a register or a number"),
            ("{ .reg .pred p;", "must open and close in one asm statement"),
            (".shared .b32 t[4];", "directive '.shared .b32 t[4]' is not supported"),
            ("bra.uni elsewhere;", "label 'elsewhere' is not in this asm statement"),
        ):
            with self.subTest(ptx):
                (refusal,) = refusals("\n\n" + statement(ptx))
                self.assertTrue(refusal.startswith("a.cu:3: "), refusal)
                self.assertIn(message, refusal)

    def test_matrices_need_32_lanes(self):
        text = statement("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%2];")
        self.assertEqual(refusals(text), [])
        self.assertIn("without --no-warp32", refusals(text, has_warps=False)[0])


class Fuzz(unittest.TestCase):
    rounds = {"smoke": 1500, "regression": 10000}.get(LEVEL, 200000)

    def test_no_text_crashes_the_pass_or_moves_a_line(self):
        dice = random.Random(15)
        sources = [*map(statement, PTX), *NOT_PTX]
        outcomes = set()
        for _ in range(self.rounds):
            text = mutated(dice.choice(sources), sources, dice)
            with self.subTest(text):
                result = rewritten(text)
                self.assertEqual(result.count("\n"), (HEAD + text).count("\n"))
                outcomes.add((result == HEAD + text, "wavemma_refusal" in result))
        self.assertEqual(len(outcomes), 3)

    def test_text_with_no_ptx_is_unchanged(self):
        dice = random.Random(16)
        hidden = ["// {}", "/* {} */", 'auto s = R"long({})long";', "#pragma {}", "my_{}"]
        for _ in range(self.rounds // 10):
            lines = [dice.choice(hidden).format(statement(dice.choice(PTX[:4]))), *NOT_PTX]
            text = dice.choice(("\n", "\r\n")).join(dice.choices(lines, k=6))
            self.assertEqual(rewritten(text), HEAD + text)

    def test_long_runs_take_little_time(self):
        runs = [*"{}([<-;:,. \n", "a", "a:", "%0,", "/*", "1+", "@p ", ".x", "0."]
        ptx = [statement(f"mov.u32 %0, {run * 20000};".replace("\n", "\\n")) for run in runs]
        ptx += [statement(run.replace("\n", "\\n") * 20000 + "trap;") for run in runs]
        code = [run * 3000 for run in ("asm ", "asm(", 'asm("trap;"', 'asm(R"(', "asm\n#\n", '"')]
        for text in ptx + code:
            start = time.process_time()
            rewritten(text)
            self.assertLess(time.process_time() - start, 2, text[:60])


PROGRAM = b"""\xef\xbb\xbf#include <cstdio>
#include "my ptx.h"
template <bool IsHopper>
__global__ void sum(unsigned* data) {
  if constexpr (IsHopper) asm volatile("wgmma.fence.sync.aligned;");
#if __CUDA_ARCH__ >= 900
  asm volatile("wgmma.fence.sync.aligned;");
#endif
  if (data) OPERATE(add, *data, 5); else asm("trap;");
}
inline __device__ void never_called() { asm("tcgen05.fence::after_thread_sync;"); }
int main() {
  unsigned* data = nullptr;
  cudaMallocManaged(&data, 4);
  *data = 3;
  sum<HOPPER><<<1, 1>>>(data);
  cudaDeviceSynchronize();
  std::printf("%u", *data);
}
""".replace(b"\n", b"\r\n")
HEADER = """#define OPERATE(op, x, n) asm(#op ".u32 %0, %0, %1;" : "+r"(x) : "n"(n))
#ifndef HOPPER
#define HOPPER false
#endif
"""


class Builds:
    def setUp(self):
        super().setUp()
        self.write("my kernel.cu", PROGRAM)
        self.write("my ptx.h", HEADER)

    def build(self, *arguments, **options):
        return self.cxx(self.place, "gfx942", "-O0", *arguments, **options)

    def above_smoke(self):
        if LEVEL == "smoke":
            self.skipTest("above the smoke level")

    def test_unused_ptx_does_not_stop_the_build(self):
        self.build(*STRICT, "-MD", "my kernel.cu", "-o", "program")
        self.assertRegex((self.folder / "program.d").read_text(), r"(?s)^program: .*my\\ ptx\.h")
        if self.place == "--model":
            self.assertEqual(self.call("./program"), "8")

    def test_ptx_that_is_reached_gets_one_error(self):
        self.above_smoke()
        output = self.build("-c", "-DHOPPER=true", "my kernel.cu", succeeds=False)
        self.assertRegex(output, r"\Awavemma-cxx: error: my kernel.cu:5: .*'wgmma.fence.*\n\Z")

    def test_every_row_and_whatever_the_pass_accepts_compiles(self):
        if LEVEL != "extended" and (LEVEL, self.place) != ("regression", "--model"):
            self.skipTest("above this level")
        dice = random.Random(17)
        rows = [examples(row) for row in ROWS if row not in MATRIX_ROWS]
        self.assertNotIn([], rows)
        chosen = [ptx for row in rows for ptx in (row if LEVEL == "extended" else row[:1])]
        self.assertEqual(refusals("\n".join(map(statement, chosen))), [])
        fuzzed = (mutated(dice.choice(PTX), PTX, dice) for _ in range(3000))
        chosen += [p for p in fuzzed if "ptx::reg " in rewritten(statement(p)) and '"' not in p]
        lines = (statement(re.sub("[\n\r\0\\\\]", " ", ptx)) for ptx in chosen)
        self.write("all.cu", "__device__ void f(unsigned long* x) {\n" + "\n".join(lines) + "}")
        self.build("-fsyntax-only", "all.cu")


class Model(Builds, ScratchTest):
    place = "--model"

    def test_the_model_checks_shared_addresses(self):
        self.above_smoke()
        self.write(
            "wrong.cu",
            """#define PTX(text, at) asm volatile(text : "=r"(x) : "r"(base + at), "l"(data))
            __global__ void k(char mistake, int* data) {
              __shared__ int4 tile[64];
              unsigned x, base = __cvta_generic_to_shared(tile), own = 16 * threadIdx.x;
              PTX("cp.async.cg.shared.global [%1], [%2], 16; cp.async.commit_group;", own);
              if (mistake != 'w') asm volatile("cp.async.wait_group 0;");
              if (mistake != 'b') __syncthreads();
              own = (own ^ 512) + (mistake == 'o' ? 1024 : mistake == 'a' ? 4 : 0);
              PTX("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];", own);
              PTX("ld.shared.b32 %0, [%1];", (mistake == 'u' ? -4 : 0));
              data[32 + threadIdx.x] = x;
            }
            int main(int, char** argv) {
              int* data;
              cudaMalloc(&data, 512);
              cudaMemset(data, 0, 512);
              k<<<1, 64>>>(*argv[1], data);
              return cudaDeviceSynchronize();
            }""",
        )
        self.build("wrong.cu", "-o", "wrong")
        self.assertEqual(self.call("./wrong", "right"), "")
        for mistake, report in (
            ("wait", r"(?s)wrong.cu:9.*ldmatrix.*wrong.cu:5"),
            ("barrier", r"(?s)wrong.cu:9.*wrong.cu:5|wrong.cu:5.*wrong.cu:9"),
            ("outside", r"(?s)wrong.cu:9.*ldmatrix reads bytes \d+ to \d+ of .* 1024 bytes"),
            ("alignment", r"(?s)wrong.cu:9.*not aligned to its 16 bytes"),
            ("under", r"(?s)wrong.cu:10.*reads bytes -4 to -1"),
        ):
            with self.subTest(mistake):
                self.assertRegex(self.call("./wrong", mistake, succeeds=False), report)


class Amd(Builds, ScratchTest):
    place = "--target"


class AmdWithCmake(ConsumerTest):
    def test_two_sources_link_and_follow_their_headers(self):
        self.write("my kernel.cu", PROGRAM)
        self.write("my ptx.h", HEADER)
        self.write("host.cpp", '#include <cuda.h>\n__global__ void k() { asm("bar.sync 0;"); }')
        self.configure("TARGETS gfx1201")
        self.build()
        self.write("my ptx.h", HEADER.replace("false", "true"))
        output = self.call(CMAKE, "--build", "build", succeeds=False)
        self.assertRegex(output, r"my kernel.cu:5: .*'wgmma.fence")
