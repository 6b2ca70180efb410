"""The PTX instructions that run on AMD GPUs and on the model, a row each.

A row has
  name      the instruction, and the modifiers that it must have, in any order;
  types     a pattern for its types, as they follow one another;
  operands  the type of each: PTX's name for it, or T, U, V or W for the instruction's own.
              =T a result        =T|  the same, with an optional second: d|p
              T*n  n in braces   []   an address, in the instruction's space or the one named
              _   one that is not used
            A b128 register is written as its two halves, b64*2;
  code      C++, in which {a}, {b}, ... are the operands after the result. It calls the functions of
            wavemma_ptx/. On a packed type it runs for each half;
  options   a pattern for the other modifiers that it may have.

A row that names a field of FIELDS, such as {scope}, takes that field's modifiers too.
"""

from __future__ import annotations

from typing import NamedTuple


class Row(NamedTuple):
    name: str
    types: str
    operands: str
    code: str
    options: str = ""


def _named(prefix: str, names: str) -> dict[str, str]:
    """Each of `names` is a modifier, or modifier=name where C++ has another name."""
    pairs = (name.partition("=") for name in names.split())
    return {key: prefix + (other if equals else key) for key, equals, other in pairs}


#: What each modifier puts in a row's code. The empty one gives the default, if there is one.
FIELDS = {
    "space": _named("space::", "=generic global shared local=generic const=generic"),
    "order": _named("order::", "=weak weak volatile=fresh relaxed acquire release acq_rel"),
    "scope": _named("scope::", "=device cta=block cluster=device gpu=device gl=device sys=system"),
    "near": _named("scope::", "=device cta=block cluster=device gpu=device"),
    "vector": _named("", "=1 v2=2 v4=4 v8=8"),
    "matrices": _named("", "x1=1 x2=2 x4=4"),
    "trans": _named("", "=false trans=true"),
    "round": _named("rounding::", "=nearest rn=nearest rz=zero rm=down rp=up"),
    "whole": _named("rounding::", "rni=nearest rzi=zero rmi=down rpi=up"),
    "direction": _named("direction::", "up down bfly idx"),
    "overflow": _named("::wavemma::on_overflow::", "=wrap satfinite=saturate"),
    "bit_op": _named("::wavemma::bit_op::", "xor=bit_xor and=bit_and"),
    "logic": {"and": "&", "or": "|", "xor": "^"},
    # What setp gives if its test holds, and if not.
    "joins": {"and": "{c}, false", "or": "true, {c}", "xor": "!{c}, {c}"},
    "mode": {
        "f4e": "0x6543543243213210",
        "b4e": "0x0123701267015670",
        "rc8": "0x3333222211110000",
        "ecl": "0x3333322232113210",
        "ecr": "0x3210221011100000",
        "rc16": "0x3232101032321010",
    },
    "compare": {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
    | {"lo": "<", "ls": "<=", "hi": ">", "hs": ">="},
    # Those that end in u also hold for a NaN.
    "test": {
        "eq": "real({a}) == real({b})",
        "ne": "(real({a}) < real({b}) || real({a}) > real({b}))",
        "lt": "real({a}) < real({b})",
        "le": "real({a}) <= real({b})",
        "gt": "real({a}) > real({b})",
        "ge": "real({a}) >= real({b})",
        "equ": "!(real({a}) < real({b}) || real({a}) > real({b}))",
        "neu": "real({a}) != real({b})",
        "ltu": "!(real({a}) >= real({b}))",
        "leu": "!(real({a}) > real({b}))",
        "gtu": "!(real({a}) <= real({b}))",
        "geu": "!(real({a}) < real({b}))",
        "num": "!(is_nan({a}) || is_nan({b}))",
        "nan": "(is_nan({a}) || is_nan({b}))",
    },
}

SPECIAL_REGISTERS = {
    **{f"%{name}.{axis}": f"{name}().{axis}" for name in ("tid", "ntid") for axis in "xyz"},
    **{f"%{name}.{axis}": f"{name}().{axis}" for name in ("ctaid", "nctaid") for axis in "xyz"},
    "%laneid": "laneid()",
    "%warpid": "warpid()",
    "%lanemask_eq": "1U << laneid()",
    "%lanemask_lt": "~(~0U << laneid())",
    "%lanemask_le": "~(~1U << laneid())",
    "%lanemask_ge": "~0U << laneid()",
    "%lanemask_gt": "~1U << laneid()",
    "%clock": "cycles()",
    "%clock64": "cycles()",
    "WARP_SZ": "32",
}

_INT = "[su](16|32|64)"
_BITS = "b(16|32|64)"
_ANY_INT = "[su](8|16|32|64)"
_HALF = "b?f16(x2)?"
_FLOAT = f"f32|f64|{_HALF}"
_ONE_FLOAT = "b?f16|f32|f64"
_FP8 = "e4m3x2|e5m2x2"
_SCALAR = "[bsu](16|32|64)|f32|f64"
_STORED = f"[bsu]8|{_SCALAR}"
_ATOMIC = "[su](32|64)"
_HINTS = r"L1::(evict_\w+|no_allocate)|L2::(evict_\w+|64B|128B|256B|cache_hint)"
_ROUNDS = "rn|ftz|sat"
_FINITE = "ftz|sat|relu|satfinite"
_BARRIER = "cta|aligned"
_MATRICES = r"sync.aligned.m8n8"


def _pair(first: str, second: str) -> str:
    return rf"({first})\.({second})"


def _call(function: str) -> str:
    return f"::std::{function}(real({{a}}))"


_INTEGERS = [
    Row("add", _INT, "=T T T", "bits({a}) + bits({b})"),
    Row("sub", _INT, "=T T T", "bits({a}) - bits({b})"),
    Row("add.sat", "s32", "=T T T", "convert<int>(0LL + {a} + {b})"),
    Row("sub.sat", "s32", "=T T T", "convert<int>(0LL + {a} - {b})"),
    Row("mul.lo", _INT, "=T T T", "bits({a}) * bits({b})"),
    Row("mul.hi", _INT, "=T T T", "high_product({a}, {b})"),
    Row("mul.wide", "[su](16|32)", "=b64 T T", "bits({a}) * bits({b})"),
    Row("mad.lo", _INT, "=T T T T", "bits({a}) * bits({b}) + bits({c})"),
    Row("mad.hi", _INT, "=T T T T", "high_product({a}, {b}) + bits({c})"),
    Row("mad.wide", "[su](16|32)", "=b64 T T b64", "bits({a}) * bits({b}) + {c}"),
    Row("div", _INT, "=T T T", "quotient({a}, {b})"),
    Row("rem", _INT, "=T T T", "bits({a}) - quotient({a}, {b}) * bits({b})"),
    Row("neg", "s(16|32|64)", "=T T", "0 - bits({a})"),
    Row("abs", "s(16|32|64)", "=T T", "{a} < 0 ? 0 - bits({a}) : bits({a})"),
    Row("min", _INT, "=T T T", "lesser({a}, {b})"),
    Row("max", _INT, "=T T T", "greater({a}, {b})"),
    Row("dp4a", _pair("[su]32", "[su]32"), "=b32 T U b32", "dot<4>({a}, {b}) + {c}"),
    Row("dp2a.lo", _pair("[su]32", "[su]32"), "=b32 T U b32", "dot<2>({a}, {b}) + {c}"),
    Row("dp2a.hi", _pair("[su]32", "[su]32"), "=b32 T U b32", "dot<2>({a}, {b} >> 16) + {c}"),
    Row("and", f"{_BITS}|pred", "=T T T", "{a} & {b}"),
    Row("or", f"{_BITS}|pred", "=T T T", "{a} | {b}"),
    Row("xor", f"{_BITS}|pred", "=T T T", "{a} ^ {b}"),
    Row("not", _BITS, "=T T", "~{a}"),
    Row("not", "pred", "=T T", "!{a}"),
    Row("cnot", _BITS, "=T T", "{a} == 0"),
    Row("lop3", "b32", "=T T T T T", "look_up({a}, {b}, {c}, {d})"),
    Row("prmt", "b32", "=T T T T", "permuted({a}, {b}, {c})"),
    Row("prmt", "b32", "=T T T T", "permuted_by_mode({a}, {b}, {c}, {mode})"),
    Row("shl", _BITS, "=T T u32", "shifted_left({a}, {b})"),
    Row("shr", f"{_BITS}|{_INT}", "=T T u32", "shifted_right({a}, {b})"),
    Row("shf.l.wrap", "b32", "=T T T T", "joined<32>({a}, {b}) << {c} % 32 >> 32"),
    Row("shf.r.wrap", "b32", "=T T T T", "joined<32>({a}, {b}) >> {c} % 32"),
    Row("shf.l.clamp", "b32", "=T T T T", "joined<32>({a}, {b}) << ({c} < 32 ? {c} : 32) >> 32"),
    Row("shf.r.clamp", "b32", "=T T T T", "joined<32>({a}, {b}) >> ({c} < 32 ? {c} : 32)"),
    Row("bfe", _ATOMIC, "=T T u32 u32", "field_of({a}, {b}, {c})"),
    Row("bfi", "b32|b64", "=T T T u32 u32", "with_field({a}, {b}, {c}, {d})"),
    Row("bfind", _ATOMIC, "=u32 T", "highest_bit({a})"),
    Row("popc", "b32|b64", "=u32 T", "__builtin_popcountll({a})"),
    Row("clz", "b32|b64", "=u32 T", "leading_zeros({a})"),
    Row("brev", "b32", "=T T", "::__brev({a})"),
    Row("brev", "b64", "=T T", "::__brevll({a})"),
]

_FLOATS = [
    Row("add", _FLOAT, "=T T T", "sum({a}, {b})", _ROUNDS),
    Row("sub", _FLOAT, "=T T T", "sum({a}, negated({b}))", _ROUNDS),
    Row("mul", _FLOAT, "=T T T", "product({a}, {b})", _ROUNDS),
    Row("fma.rn", _FLOAT, "=T T T T", "fused({a}, {b}, {c})", "ftz|sat|relu"),
    Row("mad.rn", "f32|f64", "=T T T T", "fused({a}, {b}, {c})", "ftz|sat"),
    Row("div", "f32|f64", "=T T T", "{a} / {b}", "rn|approx|full|ftz"),
    Row("neg", _FLOAT, "=T T", "negated({a})", "ftz"),
    Row("abs", _FLOAT, "=T T", "magnitude({a})", "ftz"),
    Row("copysign", "f32|f64", "=T T T", "::std::copysign({b}, {a})"),
    Row("min", _FLOAT, "=T T T", "extreme<false>({a}, {b})", "ftz"),
    Row("max", _FLOAT, "=T T T", "extreme<true>({a}, {b})", "ftz"),
    Row("min.NaN", _FLOAT, "=T T T", "extreme<false, true>({a}, {b})", "ftz"),
    Row("max.NaN", _FLOAT, "=T T T", "extreme<true, true>({a}, {b})", "ftz"),
    Row("ex2.approx.ftz", "f32", "=T T", "quick_exp2({a})"),
    Row("ex2.approx", f"f32|{_HALF}", "=T T", _call("exp2"), "ftz"),
    Row("lg2.approx", "f32", "=T T", _call("log2"), "ftz"),
    Row("sin.approx", "f32", "=T T", _call("sin"), "ftz"),
    Row("cos.approx", "f32", "=T T", _call("cos"), "ftz"),
    Row("tanh.approx", f"f32|{_HALF}", "=T T", _call("tanh")),
    Row("rcp.approx.ftz", "f32", "=T T", "__builtin_amdgcn_rcpf({a})", "ftz"),
    Row("rcp", "f32|f64", "=T T", "1 / {a}", "rn|approx|ftz"),
    Row("sqrt", "f32|f64", "=T T", _call("sqrt"), "rn|approx|ftz"),
    Row("rsqrt.approx.ftz", "f32", "=T T", "__builtin_amdgcn_rsqf({a})", "ftz"),
    Row("rsqrt.approx", "f32|f64", "=T T", "1 / " + _call("sqrt"), "ftz"),
]

_CHOICES = [
    Row("mov", f"{_SCALAR}|pred", "=T T", "{a}"),
    Row("mov", "b16", "=T b8*2", "joined<8>({a})"),
    Row("mov", "b32", "=T b16*2", "joined<16>({a})"),
    Row("mov", "b32", "=T b8*4", "joined<8>({a})"),
    Row("mov", "b64", "=T b32*2", "joined<32>({a})"),
    Row("mov", "b64", "=T b16*4", "joined<16>({a})"),
    Row("mov", "b16", "=b8*2 T", "split<8, 2>({a})"),
    Row("mov", "b32", "=b16*2 T", "split<16, 2>({a})"),
    Row("mov", "b32", "=b8*4 T", "split<8, 4>({a})"),
    Row("mov", "b64", "=b32*2 T", "split<32, 2>({a})"),
    Row("mov", "b64", "=b16*4 T", "split<16, 4>({a})"),
    Row("mov", "b128", "=b64*2 b64*2", "{a}"),
    Row("selp", _SCALAR, "=T T T pred", "{c} ? {a} : {b}"),
    Row("slct", _pair(_SCALAR, "s32|f32"), "=T T T U", "{c} >= 0 ? {a} : {b}"),
    Row("setp", f"{_BITS}|{_INT}", "=pred| T T", "outcomes({a} {compare} {b})"),
    Row("setp", _ONE_FLOAT, "=pred| T T", "outcomes({test})", "ftz"),
    Row("setp", f"{_BITS}|{_INT}", "=pred| T T pred", "outcomes({a} {compare} {b}, {joins})"),
    Row("setp", _ONE_FLOAT, "=pred| T T pred", "outcomes({test}, {joins})", "ftz"),
    Row("set", _pair("[su]32", f"{_BITS}|{_INT}"), "=T U U", "{a} {compare} {b} ? -1 : 0"),
    Row("set", _pair("[su]32", _ONE_FLOAT), "=T U U", "{test} ? -1 : 0", "ftz"),
    Row("set", _pair("f32", "f32|f64") + rf"|(?P<t>{_HALF})\.(?P=t)", "=T U U", "+({test})", "ftz"),
]

_CONVERSIONS = [
    Row("cvt", _pair(_ANY_INT, _ANY_INT), "=T U", "{a}"),
    Row("cvt.sat", _pair(_ANY_INT, _ANY_INT), "=T U", "convert<{T}>({a})"),
    Row("cvt", _pair(_ANY_INT, _ONE_FLOAT), "=T U", "to_integer<{T}, {whole}>({a})", "ftz|sat"),
    Row("cvt", rf"(?P<t>{_ONE_FLOAT})\.(?P=t)", "=T U", "whole<{whole}>({a})", "ftz|sat"),
    Row("cvt.rn", r"f64\.[su]64", "=T U", "{a}"),
    Row("cvt", r"(?!f64\.[su]64)" + _pair(f"{_ONE_FLOAT}|tf32", f"{_ONE_FLOAT}|{_ANY_INT}"),
        "=T U", "rounded<{T}, {round}>({a})", _FINITE),
    Row("cvt.rna", r"tf32\.f32", "=T U", "rounded_away({a})", "satfinite"),
    # Of two operands, the first gives the upper half.
    Row("cvt", r"b?f16x2\.f32", "=T U U", "rounded<{T}, {round}>({a})", "relu|satfinite"),
    Row("cvt.rn.satfinite", _pair(_FP8, "f32"), "=T U U", "without_infinity({a})", "relu"),
    Row("cvt.rn.satfinite", _pair(_FP8, "f16x2"), "=T U", "without_infinity({a})", "relu"),
    Row("cvt.rn", _pair("f16x2", _FP8), "=T U", "{a}", "relu"),
    Row("cvt.pack.sat", r"[su]16\.s32", "=b32 U U", "clamped_pair<{T}>({a}, {b}, 0)"),
    Row("cvt.pack.sat", r"[su][48]\.s32\.b32", "=b32 U U V", "clamped_pair<{T}>({a}, {b}, {c})"),
]  # fmt: skip

_LOAD = "load<{T}, {vector}, {order}, {scope}>({a})"
_ADD_EACH = "fetch_add_each<{T}, %s, {order}, {near}>({a}, {b})"
_ATOMICS = [
    Row("add", "[su]32|u64|f32|f64", "[] T", "fetch_add<{order}, {scope}>({a}, {b})"),
    Row("add", "f32", "[] T*{vector}", _ADD_EACH % "{T}"),
    Row("add.noftz", "b?f16", "[] b16*{vector}", _ADD_EACH % "unsigned short"),
    Row("add.noftz", "b?f16x2", "[] b32*{vector}", _ADD_EACH % "unsigned"),
    Row("min", _ATOMIC, "[] T", "fetch_min<{order}, {scope}>({a}, {b})"),
    Row("max", _ATOMIC, "[] T", "fetch_max<{order}, {scope}>({a}, {b})"),
    Row("and", "b32|b64", "[] T", "fetch_and<{order}, {scope}>({a}, {b})"),
    Row("or", "b32|b64", "[] T", "fetch_or<{order}, {scope}>({a}, {b})"),
    Row("xor", "b32|b64", "[] T", "fetch_xor<{order}, {scope}>({a}, {b})"),
    Row("inc", "u32", "[] T", "fetch_inc<{order}, {near}>({a}, {b})"),
    Row("dec", "u32", "[] T", "fetch_dec<{order}, {near}>({a}, {b})"),
]

_MEMORY = [
    Row("cvta.to.shared", "u32|u64", "=T u64", "shared_address(pointer_to<space::generic>({a}))"),
    Row("cvta.shared", "u64", "=T T", "bits(pointer_to<space::shared>({a}))"),
    Row("cvta", "u64", "=T T", "{a}", "to|global|local|const"),
    Row("isspacep.shared", "", "=pred u64", "is_shared(pointer_to<space::generic>({a}))"),
    Row("isspacep.global", "", "=pred u64", "is_global(pointer_to<space::generic>({a}))"),
    Row("isspacep.local", "", "=pred u64", "is_local(pointer_to<space::generic>({a}))"),
    Row("ld", _STORED, "=T*{vector} []", _LOAD, f"ca|cs|lu|{_HINTS}"),
    Row("ld.nc", _STORED, "=T*{vector} []", _LOAD, f"ca|cg|cs|{_HINTS}"),
    Row("ld", _STORED, "=T*{vector} []", _LOAD.replace("{order}", "order::fresh"),
        f"cg|cv|{_HINTS}"),
    Row("ldu", _STORED, "=T*{vector} []", _LOAD),
    Row("st", _STORED, "[] T*{vector}", "store<{T}, {order}, {scope}>({a}, {b})",
        f"wb|cg|cs|wt|{_HINTS}"),
    Row("ld", "b128", "=b64*2 []", "load_b128<{order}, {scope}>({a})", f"nc|ca|cs|lu|{_HINTS}"),
    Row("ld", "b128", "=b64*2 []", "load_b128<order::fresh, {scope}>({a})", f"nc|cg|cv|{_HINTS}"),
    Row("ldu", "b128", "=b64*2 []", "load_b128<{order}, {scope}>({a})"),
    Row("st", "b128", "[] b64*2", "store_b128<{order}, {scope}>({a}, {b})",
        f"wb|cg|cs|wt|{_HINTS}"),
    *(Row(f"red.{name}", types, operands, code, _HINTS)
      for name, types, operands, code, _ in _ATOMICS),
    *(Row(f"atom.{name}", types, f"={operands.split()[1]} {operands}", code, _HINTS)
      for name, types, operands, code, _ in _ATOMICS),
    Row("atom.exch", "b32|b64", "=T [] T", "fetch_exch<{order}, {scope}>({a}, {b})", _HINTS),
    Row("atom.cas", "b32|b64", "=T [] T T", "fetch_cas<{order}, {scope}>({a}, {b}, {c})"),
    *(Row("cp.async.shared.global", "", f"[shared] [global] u32 {last}",
          f"copy_async({{a}}, {{b}}, {{c}}, {read})", f"ca|cg|{_HINTS}")
      for last, read in (("", "{c}"), ("u32", "{d}"), ("pred", "{d} ? 0 : {c}"))),
    Row("cp.async.commit_group", "", "", "commit_group()"),
    Row("cp.async.wait_group", "", "u32", "wait_group({a})"),
    Row("cp.async.wait_all", "", "", "commit_group(), wait_group(0)"),
    Row("fence", "", "", "fence<{scope}>()", "sc|acq_rel|acquire|release"),
    Row("membar", "", "", "fence<{scope}>()"),
    # Hints about caches, registers and the overlap of kernels.
    Row("createpolicy.fractional", "b64", "=T", "0", _HINTS),
    Row("createpolicy.fractional", "b64", "=T _", "0", _HINTS),
    Row("createpolicy.range", "b64", "=T _ _ _", "0", f"global|{_HINTS}"),
    Row("prefetch", "", "_", "", f"global|local|L1|L2|{_HINTS}"),
    Row("prefetchu.L1", "", "_", ""),
    Row("applypriority", "", "_ _", "", f"global|{_HINTS}"),
    Row("discard.L2", "", "_ _", "", "global"),
    Row("setmaxnreg.sync.aligned", "u32", "_", "", "inc|dec"),
    Row("griddepcontrol", "", "", "", "wait|launch_dependents"),
]  # fmt: skip

_REDUCE = "reduced({a}, {b}, [](auto wavemma_x, auto wavemma_y) {{ return %s; }})"
_THREADS = [
    Row("shfl.sync", "b32", "=T| T T T T", "shuffle<{direction}>({a}, {b}, {c}, {d})"),
    Row("vote.sync.ballot", "b32", "=T pred T", "ballot({a}, {b})"),
    Row("vote.sync.any", "pred", "=T T b32", "ballot({a}, {b}) != 0"),
    Row("vote.sync.all", "pred", "=T T b32", "ballot(!{a}, {b}) == 0"),
    Row("vote.sync.uni", "pred", "=T T b32", "is_uniform({a}, {b})"),
    Row("activemask", "b32", "=T", "active_mask()"),
    Row("redux.sync.add", "[su]32", "=T T b32", _REDUCE % "bits(wavemma_x) + bits(wavemma_y)"),
    Row("redux.sync.min", "[su]32", "=T T b32", _REDUCE % "lesser(wavemma_x, wavemma_y)"),
    Row("redux.sync.max", "[su]32", "=T T b32", _REDUCE % "greater(wavemma_x, wavemma_y)"),
    Row("redux.sync", "b32", "=T T b32", _REDUCE % "wavemma_x {logic} wavemma_y"),
    Row("bar.warp.sync", "", "b32", "sync_warp({a})"),
    # With no count of threads, a barrier of any number is for the whole block.
    *(Row(f"{name}.sync", "", "_", "sync_block()", _BARRIER) for name in ("bar", "barrier")),
    *(Row(f"{name}.red.{how}", types, "=T _ pred", code, _BARRIER)
      for name in ("bar", "barrier")
      for how, types, code in (("popc", "u32", "count_in_block({b})"),
                               ("or", "pred", "count_in_block({b}) != 0"),
                               ("and", "pred", "count_in_block(!{b}) == 0"))),
    Row("nanosleep", "u32", "_", "pause()"),
    Row("trap", "", "", "stop()"),
]  # fmt: skip

# The share of a register that an element takes, in 32nds.
_WIDTHS = {"b1": 1, "[su]4": 4, "[su]8": 8, "e4m3|e5m2": 8, "f16": 16, "bf16": 16}


def _mma(shape: str, operand: str, sums: str, option: str = "", name: str = "") -> list[Row]:
    """A row for each depth in `shape`, and for each of the types that D and C may have."""
    m, *depths = map(int, shape.split())
    width = _WIDTHS.get(operand, 32)
    return [
        Row(
            f"mma.sync.aligned.m{m}n8k{k}.row,col{name}",
            rf"{d}\.({operand})\.({operand})\.{c}",
            f"=T*{m * _WIDTHS.get(d, 32) // 128} U*{m * k * width // 1024} V*{k * width // 128} "
            f"W*{m * _WIDTHS.get(c, 32) // 128}",
            f"multiply_add<{m}, {k}, {{T}}, {{U}}, {{V}}, {{W}}{option}>({{a}}, {{b}}, {{c}})",
        )
        for k in depths
        for d in sums.split()
        for c in sums.split()
    ]


MATRIX_ROWS = [
    Row(f"ldmatrix.{_MATRICES}", "b16", "=b32*{matrices} []",
        "load_matrices<{matrices}, {trans}>({a})"),
    Row(f"stmatrix.{_MATRICES}", "b16", "[] b32*{matrices}", "store_matrices<{trans}>({a}, {b})"),
    Row(f"movmatrix.trans.{_MATRICES}", "b16", "=b32 b32", "transposed_matrix({a})"),
    #     M and each K     A and B      C and D
    *_mma("16 8 16",       "f16",       "f16 f32"),
    *_mma("16 8 16",       "bf16",      "f32"),
    *_mma("16 4 8",        "tf32",      "f32"),
    *_mma("8 4",           "f64",       "f64"),
    *_mma("16 4 8 16",     "f64",       "f64"),
    *_mma("16 16 32",      "e4m3|e5m2", "f16 f32"),
    *_mma("8 16",          "[su]8",     "s32", ", {overflow}"),
    *_mma("16 16 32",      "[su]8",     "s32", ", {overflow}"),
    *_mma("8 32",          "[su]4",     "s32", ", {overflow}"),
    *_mma("16 32 64",      "[su]4",     "s32", ", {overflow}"),
    *_mma("8 128",         "b1",        "s32", ", {bit_op}", ".popc"),
    *_mma("16 128 256",    "b1",        "s32", ", {bit_op}", ".popc"),
    *(Row(f"mma.sync.aligned.m8n8k4.{a},{b}", rf"{sums}\.f16\.f16\.{sums}",
          f"=T*{count} U*2 V*2 W*{count}",
          f"multiply_by_quads<{{T}}, {int(a == 'row')}, {int(b == 'col')}>({{a}}, {{b}}, {{c}})")
      for sums, count in (("f16", 4), ("f32", 8)) for a in ("row", "col") for b in ("row", "col")),
]  # fmt: skip

ROWS = [*_INTEGERS, *_FLOATS, *_CHOICES, *_CONVERSIONS, *_MEMORY, *_THREADS, *MATRIX_ROWS]
