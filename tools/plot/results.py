"""Reads the files that wavemma-bench --json writes."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cxx import UserError

FORMAT_VERSION = 3
MOST_BYTES = 64 << 20


class Size(NamedTuple):
    m: int
    n: int
    k: int

    @property
    def is_cube(self) -> bool:
        return self.m == self.n == self.k


@dataclass(frozen=True)
class Timing:
    """One library's run. It has no speed if it failed, or was too short for the clock."""

    library: str
    passed: bool
    tflops: float | None


@dataclass(frozen=True)
class Result:
    file: str
    device: str
    model: bool
    operator: str
    form: str  # What else sets an operator's problem apart, such as its mask.
    type: str
    output_type: str
    layout: str
    batch: int
    family: str | None
    three_xf32: bool
    waits: bool
    reads_c: bool
    tuned: bool
    screened: bool  # A tiling that --tune timed briefly, or that lost.
    size: Size  # For attention: its heads, keys and head size.
    ours: Timing
    blas: Timing | None

    @property
    def product(self) -> tuple[Size, str, int, str, str]:
        return self.size, self.layout, self.batch, self.operator, self.form

    @property
    def attends(self) -> bool:
        return "attention" in self.operator

    @property
    def variant(self) -> str:
        """Empty for the GEMM."""
        if self.operator == "gemm":
            return ""
        return self.operator + (f" ({self.form})" if self.form else "")


class _Kind(NamedTuple):
    name: str
    accepts: Callable[[Any], bool]


# type(), since a bool is an int. NaN fails every comparison.
_TEXT = _Kind("text", lambda x: type(x) is str)
_TEXT_OR_NULL = _Kind("text or null", lambda x: x is None or type(x) is str)
_TRUTH = _Kind("true or false", lambda x: type(x) is bool)
_NUMBER = _Kind("a number", lambda x: type(x) in (int, float))
_EXTENT = _Kind("a whole number from 1 to 2^30", lambda x: type(x) is int and 1 <= x <= 1 << 30)
_SPEED = _Kind("a speed or null", lambda x: x is None or (_NUMBER.accepts(x) and 0 < x < 1e12))
_STATUS = _Kind("PASS or FAIL", lambda x: x in ("PASS", "FAIL"))

# What every result of version 1 was, without saying so.
_VERSION_1 = {"batch": 1, "family": None, "precision": "full", "timing": "events"}
_VERSION_2 = {"operator": "gemm", "form": None}


def _number(text: str) -> float:
    """Other programs save 64 as 64.0."""
    value = float(text)
    return int(value) if value.is_integer() else value


def _result(file: str, number: int, record: object, version: int) -> Result:
    where = f"{file}: result {number}"
    if not isinstance(record, dict):
        raise UserError(f"{where} is not an object")
    if version == 1:
        record = {**_VERSION_1, **record}
    if version <= 2:
        record = {**_VERSION_2, **record}

    def field(name: str, kind: _Kind) -> Any:
        if name not in record:
            raise UserError(f"{where} has no '{name}'")
        if not kind.accepts(record[name]):
            raise UserError(f"{where}: '{name}' is {json.dumps(record[name]):.40}, not {kind.name}")
        return record[name]

    def timing(library: str, prefix: str) -> Timing:
        passed = field(f"{prefix}status", _STATUS) == "PASS"
        return Timing(library, passed, field(f"{prefix}tflops", _SPEED) if passed else None)

    device = unicodedata.normalize("NFC", field("device", _TEXT))
    operator = field("operator", _TEXT)
    attends = "attention" in operator
    extents = ("heads", "keys", "head_size") if attends else ("m", "n", "k")
    return Result(
        file=file,
        device=device,
        model=field("model", _TRUTH),
        operator=operator,
        form=field("form", _TEXT_OR_NULL) or "",
        type=field("type", _TEXT),
        output_type=field("output_type", _TEXT),
        layout=f"queries {field('queries', _EXTENT)}" if attends else field("layout", _TEXT),
        batch=field("batch", _EXTENT),
        family=field("family", _TEXT_OR_NULL),
        three_xf32=field("precision", _TEXT) == "three_xf32",
        waits=field("timing", _TEXT) == "wait",
        reads_c=not attends and field("beta", _NUMBER) != 0,
        tuned=record.get("shape") is not None,
        screened=record.get("tuning") == "other",
        size=Size(*(field(name, _EXTENT) for name in extents)),
        ours=timing("wavemma", ""),
        blas=timing(field("blas", _TEXT), "blas_") if record.get("blas_status") else None,
    )


def read(file: str) -> list[Result]:
    try:
        with Path(file).open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise UserError(f"{file} is larger than {MOST_BYTES >> 20} MiB")
        document = json.loads(data, parse_float=_number)
    except OSError as error:
        raise UserError(f"cannot read '{file}': {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file} is not the JSON of wavemma-bench --json: {error}") from error

    version = document.get("format_version") if isinstance(document, dict) else None
    if version is None:
        raise UserError(f"{file} is not from wavemma-bench --json: it has no format_version")
    if type(version) is not int or version < 1:
        raise UserError(f"{file}: format_version is {json.dumps(version):.40}, not a number from 1")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{file} has format_version {version}, and this program reads up to {FORMAT_VERSION}: "
            "use a newer wavemma-plot"
        )
    records = document.get("results")
    if not isinstance(records, list) or not records:
        raise UserError(f"{file} has no list of results")
    results = [_result(file, number, record, version) for number, record in enumerate(records, 1)]
    return [r for r in results if not (r.screened and r.ours.passed)]
