"""Turns one asm statement into a C++ block, which has a variable for each PTX register."""

from __future__ import annotations

import math
import re
import struct

from .rows import TYPE, Form, forms, has_rows
from .statements import Statement
from .syntax import NAME, Brace, Instruction, Label, Refusal, Registers, parse, quoted, split_list
from .table import SPECIAL_REGISTERS

PTX = "::wavemma::detail::ptx::"

_OWN_NAME = re.compile(r"(?<![\w:])(?!return\b)[a-z]\w*(?=[(<]|::)")
_NAME = re.compile(rf"{NAME}(?:\.[xyz])?", re.ASCII)
_TOKEN = re.compile(rf"{_NAME.pattern}|\w+|<<|>>|\S", re.ASCII)
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|0[0-7]{0,22}|[1-9]\d{0,19})U?")
_FLOAT_BITS = re.compile(r"0[fF]([0-9a-fA-F]{8})|0[dD]([0-9a-fA-F]{16})")
_DECIMAL = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?", re.ASCII)
_BINARY = ("+", "-", "*", "/", "<<", ">>", "&", "|", "^")
_LONGEST_EXPRESSION = 100
_RESULT_OPTIONS = {"satfinite": "finite", "relu": "rectified", "sat": "saturated"}


def _qualified(code: str) -> str:
    """The program's own names must not hide the table's."""
    return _OWN_NAME.sub(rf"{PTX}\g<0>", code)


def _element(type_: str) -> str:
    return type_.removesuffix("x2")


def _half_width(type_: str) -> int:
    return 8 if type_[0] == "e" else 16


def _halves(name: str) -> list[str]:
    """The two registers that stand for one of 128 bits, the lower first."""
    return [f"{name}$low", f"{name}$high"]


def _is_float(type_: str) -> bool:
    return "f" in type_ or type_[0] == "e"


def _float_bits(text: str, type_: str) -> int | None:
    """A literal has the precision of the operand that it is."""
    if exact := _FLOAT_BITS.fullmatch(text):
        if type_ != ("f64" if exact[1] else "f32"):
            return int(exact[1] or exact[2], 16)
        number = struct.unpack(">f" if exact[1] else ">d", bytes.fromhex(exact[1] or exact[2]))[0]
    elif _DECIMAL.fullmatch(text) and type_ in ("f32", "f64", "b32", "b64"):
        number = float(text)
    else:
        return None
    try:
        return int(struct.pack(">d" if type_.endswith("64") else ">f", number).hex(), 16)
    except OverflowError:
        return int(struct.pack(">f", math.copysign(math.inf, number)).hex(), 16)


class _Scope:
    def __init__(self, number: int) -> None:
        self.number = number
        self.registers: dict[str, str] = {}
        self.labels: set[str] = set()


class _Block:
    def __init__(self, statement: Statement) -> None:
        self._head: list[str] = []
        self._labels: list[str] = []
        self._body: list[str] = []
        self._scopes = [_Scope(0)]
        self._outputs: dict[str, str] = {}
        self._predicates: set[str] = set()
        self._count = 0
        self._jumps: list[tuple[int, str, list[_Scope]]] = []
        self._clobbers_memory = statement.clobbers_memory
        for index, operand in enumerate(statement.operands):
            self._bind(f"%{index}", operand.constraint, operand.expression)

    def _new_register(self, name: str, start: str = "0") -> str:
        self._count += 1
        variable = self._scopes[-1].registers[name] = f"wavemma_r{self._count}"
        self._head.append(f"[[maybe_unused]] {PTX}reg {variable} = {start};")
        return variable

    def _bind(self, name: str, constraint: str, expression: str) -> None:
        if re.fullmatch("[=+]&?[hrlfd]", constraint):
            output = f"wavemma_o{self._count}"
            self._head.append(f"[[maybe_unused]] auto& {output} = {expression};")
            start = f"{PTX}bits({output})" if constraint[0] == "+" else "0"
            self._outputs[self._new_register(name, start)] = output
        elif re.fullmatch("[hrlfdni]", constraint):
            self._new_register(name, f"{PTX}bits({expression})")
        elif re.fullmatch("([=+]&?)?q", constraint):
            whole = f"wavemma_q{self._count}"
            kind = "const unsigned __int128" if constraint == "q" else "auto&"
            self._head.append(f"{kind} {whole} = {expression};")
            for index, half in enumerate(_halves(name)):
                self._bind(half, constraint[:-1] + "l", f"{PTX}half_of({whole}, {index})")
        else:
            raise Refusal(f"the constraint {quoted(constraint)} of inline PTX is not supported")

    def _find(self, name: str) -> str | None:
        return next(
            (s.registers[name] for s in reversed(self._scopes) if name in s.registers), None
        )

    def _register(self, name: str) -> str:
        if variable := self._find(name):
            return variable
        if name in SPECIAL_REGISTERS:
            return _qualified(f"bits({SPECIAL_REGISTERS[name]})")
        raise Refusal(
            f"{quoted(name)} is not an operand, a register of this asm statement, or a special "
            "register that is supported"
        )

    def _expression(self, text: str) -> str:
        """Integer arithmetic, which PTX allows on constants and in addresses."""
        tokens = _TOKEN.findall(text)
        parts, depth, wants_value = [], 0, True
        for token in tokens:
            integer = _INTEGER.fullmatch(token)
            if wants_value and _NAME.fullmatch(token):
                token, wants_value = f"{PTX}s64({self._register(token)})", False
            elif wants_value and integer:
                number = int(integer[1], 8 if re.fullmatch(r"0\d+", integer[1]) else 0)
                token, wants_value = f"{PTX}s64({number % 2**64}ULL)", False
            elif token in (("(", "-", "+", "~", "!") if wants_value else (")", *_BINARY)):
                depth += (token == "(") - (token == ")")
                wants_value = token != ")"
            else:
                depth = -1
            if depth < 0:
                break
            parts.append(token)
        if depth != 0 or wants_value or len(tokens) > _LONGEST_EXPRESSION:
            raise Refusal(f"the PTX operand {quoted(text)} is not a register or a number")
        return f"{PTX}bits({' '.join(parts)})"

    def _read(self, text: str, type_: str) -> str:
        """The bits of a source operand."""
        if (bits := _float_bits(text, type_)) is not None:
            return f"{bits}ULL"
        if _NAME.fullmatch(text):
            return self._register(text)
        if type_ in ("f32", "f64"):
            return f"{PTX}bits({PTX}{type_}({PTX}s64({self._expression(text)})))"
        return self._expression(text)

    def _write(self, name: str, bits: str) -> str:
        if name == "_":
            return f"static_cast<void>({bits});"
        if not (variable := self._find(name)):
            raise Refusal(f"{quoted(name)} is not an operand or a register of this asm statement")
        put = (
            f" {PTX}put({self._outputs[variable]}, {variable});"
            if variable in self._outputs
            else ""
        )
        return f"{variable} = {bits};{put}"

    def _fits(self, kind: str, text: str) -> bool:
        """Whether an operand is written as the row has it."""
        if kind == "_":
            return True
        if text[:1] + text[-1:] == "{}":
            return kind.partition("*")[2] == str(len(split_list(text[1:-1])))
        if (kind[0] == "[") != (text[:1] + text[-1:] == "[]"):
            return False
        is_predicate = self._find(text.lstrip("! ")) in self._predicates
        return kind.partition("*")[2] in ("", "1") and not (kind == "u32" and is_predicate)

    def _source(self, form: Form, kind: str, text: str, half: int = 0) -> str:
        if kind == "_":
            return ""
        if kind[0] == "[":
            space = "space::" + kind[1:-1].removeprefix("space::")
            return f"{PTX}pointer_to<{PTX}{space}>({self._expression(text[1:-1])})"
        name, _, count = kind.partition("*")
        type_ = form.types.get(name, name)
        if count:
            each = ", ".join(self._read(part, type_) for part in split_list(text.strip("{}")))
            return f"{PTX}registers<{count}>{{{{{each}}}}}"
        shift = f" >> {_half_width(type_)}" if half and type_ != _element(type_) else ""
        value = f"{PTX}value<{PTX}{_element(type_)}>({self._read(text, type_)}{shift})"
        return self._flushed(form, type_, value)

    @staticmethod
    def _flushed(form: Form, type_: str, value: str) -> str:
        """Of a conversion's two types, .ftz is about the f32."""
        applies = type_ == "f32" or (_is_float(type_) and "f32" not in form.types.values())
        return f"{PTX}flushed({value})" if "ftz" in form.options and applies else value

    def _code(self, form: Form, sources: list[tuple[str, str]], half: int = 0) -> str:
        values = {name: PTX + _element(type_) for name, type_ in form.types.items()}
        values.update(zip("abcd", (self._source(form, *source, half) for source in sources)))
        return _qualified(form.code).format(**values)

    def _result(self, form: Form, type_: str, sources: list[tuple[str, str]]) -> str:
        def element(sources: list[tuple[str, str]], half: int = 0) -> str:
            value = f"{PTX}result<{PTX}{_element(type_)}>({self._code(form, sources, half)})"
            for option, function in _RESULT_OPTIONS.items():
                if option in form.options and _is_float(type_):
                    value = f"{PTX}{function}({value})"
            return self._flushed(form, type_, value)

        if type_ == _element(type_):
            return f"{PTX}bits({element(sources)})"
        if form.types.get("U") == "f32":
            low, high = element(sources[1:]), element(sources[:1])
        else:
            low, high = element(sources), element(sources, 1)
        return f"{PTX}joined<{_half_width(type_)}>({low}, {high})"

    def _call(self, form: Form, operands: list[str]) -> str:
        sources = list(zip(form.operands, operands))
        if not sources or form.operands[0][0] != "=":
            return f"{self._code(form, sources)};"
        (kind, text), *sources = sources
        if "*" not in kind and "|" not in kind:
            return self._write(
                text, self._result(form, form.types.get(kind[1:], kind[1:]), sources)
            )
        names = split_list(text.strip("{}")) if "*" in kind else text.split("|", 1)
        writes = (self._write(name.strip(), f"wavemma_d[{i}]") for i, name in enumerate(names))
        return f"const auto wavemma_d = {self._code(form, sources)}; {' '.join(writes)}"

    def _as_halves(self, operand: str) -> str:
        low, high = _halves(operand)
        return f"{{{low}, {high}}}" if self._find(low) else operand

    def _instruction(self, opcode: str, operands: list[str]) -> str:
        if "L2::cache_hint" in opcode:
            operands = operands[:-1]
        split = [self._as_halves(operand) for operand in operands]
        fitting = list(forms(opcode))
        for form in fitting:
            if len(form.operands) == len(split) and all(map(self._fits, form.operands, split)):
                return self._call(form, split)
        if fitting:
            how = f" with the operands {quoted(', '.join(operands))}"
        else:
            how = " in this form" if has_rows(opcode) else ""
        raise Refusal(f"the PTX instruction {quoted(opcode)} is not supported{how}")

    def _add_instruction(self, item: Instruction) -> None:
        guard = f"if ({self._expression(item.guard)} != 0) " if item.guard else ""
        if item.opcode in ("bra", "bra.uni") and len(item.operands) == 1:
            self._jumps.append((len(self._body), item.operands[0], self._scopes[::-1]))
            self._body.append(guard)
            return
        # The compiler sees every access, so only a load that polls needs the clobber.
        polls = self._clobbers_memory and item.opcode.startswith("ld.")
        call = self._instruction(item.opcode, item.operands)
        self._body.append(f"{guard}{{ {f'{PTX}forget_memory(); ' if polls else ''}{call} }}")

    @staticmethod
    def _label(scope: _Scope, name: str) -> str:
        return f"wavemma_l{scope.number}_{name.encode().hex()}"

    def add(self, item: Brace | Label | Registers | Instruction) -> None:
        scope = self._scopes[-1]
        if isinstance(item, Instruction):
            self._add_instruction(item)
        elif isinstance(item, Registers):
            if not TYPE.fullmatch(item.type):
                raise Refusal(f"PTX registers of the type {quoted(item.type)} are not supported")
            names = item.names
            if item.type == "b128":
                names = [half for name in names for half in _halves(name)]
            variables = [self._new_register(name) for name in names]
            self._predicates.update(variables if item.type == "pred" else [])
        elif isinstance(item, Label):
            if item.name in scope.labels:
                raise Refusal(f"the PTX label {quoted(item.name)} is defined twice")
            scope.labels.add(item.name)
            self._labels.append(label := self._label(scope, item.name))
            self._body.append(f"{label}: __attribute__((unused));")
        elif item.opens:
            self._count += 1
            self._scopes.append(_Scope(self._count))
        elif len(self._scopes) == 1:
            raise Refusal("a PTX block must open and close in one asm statement")
        else:
            self._scopes.pop()

    def finish(self) -> str:
        if len(self._scopes) != 1:
            raise Refusal("a PTX block must open and close in one asm statement")
        for index, name, scopes in self._jumps:
            if not (scope := next((scope for scope in scopes if name in scope.labels), None)):
                raise Refusal(f"the PTX label {quoted(name)} is not in this asm statement")
            self._body[index] += f"{{ goto {self._label(scope, name)}; }}"
        # Local labels let a macro's statement come twice in one function.
        labels = [f"__label__ {label};" for label in self._labels]
        return " ".join(["{", *labels, *self._head, *self._body, "}"])


def translate(statement: Statement) -> str:
    block = _Block(statement)
    for item in parse(statement.template):
        block.add(item)
    return block.finish()
