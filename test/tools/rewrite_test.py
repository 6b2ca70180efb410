"""The rewriting pass, on text alone."""

import re
import unittest

from cxx import UserError
from cxx.rewrite import rewrite

M = "::wavemma::detail::model"


def rewritten(text):
    return rewrite(text.replace("__shared__", "__wavemma_shared__").encode()).decode()


def launch(callee, config):
    pick = f"wavemma_pick({callee})"
    return (
        f"{M}::launch([&](auto wavemma_pick) -> decltype({pick}) {{ return {pick}; }},"
        f"[&](auto&... wavemma_args) {{ {callee}(wavemma_args...); }},"
        f"{M}::launch_config({config}))"
    )


def variable(name):
    return (
        f"static thread_local auto& {name} = {M}::shared_storage<wavemma_type_{name}>([] {{}});"
        f"[[maybe_unused]] const {M}::shared_variable wavemma_shared_{name}{{{name}}};"
    )


def reference(declaration):
    return f"[[maybe_unused]] static thread_local {declaration} = {M}::dynamic_shared{{}};"


class RewriteTest(unittest.TestCase):
    def check(self, text, expected):
        def tokens(code):
            return re.findall(r"\w+|\S", code)

        with self.subTest(text):
            result = rewritten(text)
            self.assertEqual(tokens(result), tokens(expected))
            self.assertEqual(result.count("\n"), text.count("\n"))


class Launches(RewriteTest):
    def test_callees(self):
        for callee in (
            "k",
            "::a::b::k",
            "k<>",
            "k<float, v<v<int>>>",
            "k<(1 > 2), 1 << 3, n >= 2, T{}>",
            "k<T, N < 3>",
            "s<T>::template k<'>'>",
            "decltype(x)::k",
            "(k<1, 2>)",
            "(*pointer)",
            "table[i][j]",
            "choose(a, b)",
            "p->plan.kernel",
            "a::\nk<1,\n2>\n",
            "größe",
        ):
            self.check(f"{{ {callee}<<<1, 2>>>(x); }}", f"{{ {launch(callee, '1, 2')}(x); }}")

    def test_what_precedes_the_callee_stays_outside(self):
        for before in (
            "if (a < b)",
            "if constexpr (a)",
            "else",
            "return",
            "(void)",
            "case 1:",
            "{}",
        ):
            for callee in ("k<T>", "(k)", "::k"):
                self.check(f"{before} {callee}<<<1, 2>>>()", f"{before} {launch(callee, '1, 2')}()")

    def test_configurations(self):
        for config in ("n >> 1, dim3{1, 2}", "f<a<b<int>>>(n), 2", "1, n<int>", "a < b ? 1 : 2, 3"):
            self.check(f"k<<<{config}>>>(x);", f"{launch('k', config)}(x);")

    def test_spaced_brackets(self):
        for text in ("k << <1, 2 >> > (x);", "k <<\n<1, 2 >>\n> (x);"):
            self.check(text, f"{launch('k', '1, 2')}(x);")

    def test_two_in_one_statement(self):
        expected = f"{launch('a', '1, 2')}(), {launch('b<T>', '3, 4')}();"
        self.check("a<<<1, 2>>>(), b<T><<<3, 4>>>();", expected)

    def test_a_line_marker_in_the_callee_is_not_copied(self):
        result = rewritten('k<\n# 7 "a.cu" 3 4\nint><<<1, 1>>>();')
        self.assertEqual(re.findall(".*#.*", result), ['# 7 "a.cu" 3 4'])

    def test_look_alikes_are_left_alone(self):
        for text in (
            'puts("\\" k<<<1, 1>>>() __wavemma_shared__ int x;");',
            ' R"x(\n)" k<<<1, 1>>>()\n)x";',
            "// k<<<1, 1>>>()\n/* \n k<<<1, 1>>>() */",
            '# 1 "<<<.cpp"\n#pragma k<<<1, 1>>>()',
            "friend S& operator<<<T>(S&); S& operator<< <>(S&);",
            "int my__wavemma_shared__;",
        ):
            self.assertEqual(rewrite(text.encode()).decode(), text)

    def test_quotes_that_open_no_string(self):
        for before in ("f(1'000);", "f('\"');", "f(L'\"');", "f('\\'');", "/* ' */"):
            self.check(f"{before} k<<<1'0, '\"'>>>();", before + launch("k", "1'0, '\"'") + "();")

    def test_an_unfinished_launch_names_its_line(self):
        with self.assertRaisesRegex(UserError, r"^my file\.cu:11: expected kernel<<<"):
            rewritten('# 10 "my file.cu"\n\nk<<<1, 1>>(x);')


class Shared(RewriteTest):
    def test_static(self):
        for declaration, names in (
            ("float a[4][N < 2 ? 1 : 2]", "a"),
            ("volatile int a, *b, c[2]", "abc"),
            ("typename pair<A, pair<B, C>>::type a, b", "ab"),
            ("decltype(*p) a", "a"),
            ("float (*a)[4]", "a"),
            ("union { int x, y; } a", "a"),
            ("struct alignas(16) S { int x; } a", "a"),
            ("char a[4] __attribute__((unused))", "a"),
        ):
            types = re.sub(rf"\b([{names}])\b", r"wavemma_type_\1", declaration)
            expected = f"typedef {types};" + "".join(map(variable, names))
            self.check(f"f(); __shared__ {declaration};", f"f(); {expected}")

    def test_specifiers_in_any_order(self):
        for text in (
            "alignas(16) static __shared__ int a;",
            "static __shared__ alignas(16) int a;",
            "__shared__ static\nint alignas(16) a;",
            "__attribute__((aligned(16))) __shared__ int a alignas(16);",
        ):
            self.check(text, "typedef int wavemma_type_a;" + variable("a"))

    def test_dynamic(self):
        for text in (
            "extern __shared__ T a[];",
            "__shared__ extern T a[];",
            "T extern\n__shared__ a[];",
            'extern "C" __shared__ T a[];',
            "alignas(16) extern __shared__ T a[];",
            "extern __attribute__((aligned(16))) __shared__ T a[] __attribute__((aligned(16)));",
        ):
            self.check(text, reference("T (&a)[]"))
        self.check("extern __shared__ v<T, 2> a[][N];", reference("v<T, 2> (&a)[][N]"))

    def test_a_repeat_is_dropped_only_within_its_scope(self):
        old, new = "extern __shared__ T a[];", reference("T (&a)[]")
        self.check(f"{old} void f() {{ {old} {old} }} {old}", f"{new} void f() {{ {new} }}")
        self.check(f"{{ {old} }} {{ {old} }}", f"{{ {new} }} {{ {new} }}")
        self.check(f"namespace n {{ {old} }}" * 2, f"namespace n {{ {new} }} namespace n {{}}")

    def test_dynamic_must_be_an_array(self):
        with self.assertRaisesRegex(UserError, "must declare an array"):
            rewritten("extern __shared__ float a;")
