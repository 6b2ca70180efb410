"""The cache of kernels. A stand-in for the compiler makes these quick, and shows each build."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from checks import extended, refuses

import wavemma
from wavemma import _build

# It writes half of its output, waits for as long as a file exists, and then writes the rest.
COMPILER = """#!/bin/sh
[ "$1" != --version ] || { echo "$VERSION"; exit; }
[ -z "$FAIL" ] || { echo "$FAIL" >&2; exit 1; }
while [ "$1" != -o ]; do shift; done
echo half >"$2"
echo build >>"$FOLDER/builds"
while [ -e "$FOLDER/hold" ]; do sleep 0.05; done
echo whole >"$2"
"""

# Hiding PyTorch saves seconds in each process.
BUILD = """import sys; sys.modules["torch"] = None
from wavemma._build import Target, build, kernel
print(build(kernel("gemm", TYPE="float16_t"), Target("sm_90a")).read_text(), end="")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "a folder"
    folder.mkdir()
    (folder / "nvcc").write_text(COMPILER)
    (folder / "nvcc").chmod(0o755)
    monkeypatch.setenv("FOLDER", str(folder))
    monkeypatch.setenv("CUDACXX", str(folder / "nvcc"))
    monkeypatch.setenv("WAVEMMA_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(Path(wavemma.__file__).parents[1]))
    return folder


def start():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", BUILD], start_new_session=True, **pipes)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def build(gpu="sm_90a", **macros):
    return _build.build(_build.kernel("gemm", **macros), _build.Target(gpu))


def test_of_eight_processes_one_compiles(folder):
    (folder / "hold").touch()
    processes = [start() for _ in range(8)]
    wait_for(folder / "builds")
    time.sleep(1)
    (folder / "hold").unlink()
    outputs, notes = zip(*(each.communicate() for each in processes))
    assert outputs == ("whole\n",) * 8
    assert "".join(notes) == "wavemma: compiling gemm (TYPE=float16_t) for sm_90a\n"
    assert (folder / "builds").read_text() == "build\n"


def test_a_killed_build_is_made_again(folder):
    (folder / "hold").touch()
    killed = start()
    wait_for(folder / "builds")
    os.killpg(killed.pid, signal.SIGKILL)
    killed.communicate()
    (folder / "hold").unlink()
    assert start().communicate()[0] == "whole\n"
    assert sorted(path.suffix for path in (folder / "cache").iterdir()) == [".lock", ".so"]


def test_whatever_changes_the_code_changes_the_key(folder, monkeypatch):
    paths = [build(), build("sm_80"), build(TYPE="float16_t")]
    monkeypatch.setenv("WAVEMMA_CXXFLAGS", "-g")
    paths.append(build())
    monkeypatch.setenv("VERSION", "newer")
    _build._version_of.cache_clear()
    paths.append(build())
    monkeypatch.setattr(_build, "_sources_digest", lambda: "other headers")
    paths.append(build())
    assert build() == paths[-1]
    assert len(set(paths)) == len((folder / "builds").read_text().split()) == 6


def test_an_edited_header_changes_the_digest(tmp_path, monkeypatch):
    monkeypatch.setattr(_build, "_HOME", tmp_path)
    header = tmp_path / "library/include/wavemma/gemm.hpp"
    header.parent.mkdir(parents=True)
    digests = set()
    for text in ("old", "new"):
        header.write_text(text)
        digests.add(_build._sources_digest.__wrapped__())
    assert len(digests) == 2


def test_failures_name_their_causes(folder, monkeypatch):
    monkeypatch.setenv("FAIL", "the compiler's complaint")
    refuses(build, "the compiler's complaint", "gemm.hip")
    assert not list(folder.glob("cache/*.so"))
    monkeypatch.setenv("WAVEMMA_CACHE_DIR", str(folder / "nvcc/cache"))
    refuses(build, "WAVEMMA_CACHE_DIR")
    monkeypatch.setenv("CUDACXX", "/no/nvcc")
    refuses(build, "$CUDACXX is '/no/nvcc'")


HALF = {"TYPE": "bfloat16_t"}
HEADS = {**HALF, "HEAD_SIZE": 128}
LAYOUTS = {"A_LAYOUT": "row_major", "B_LAYOUT": "col_major"}


@extended
@pytest.mark.parametrize("gpu", ["gfx942", "sm_90a"])
@pytest.mark.parametrize(
    "kernel",
    [
        _build.kernel("gemm", **HALF, **LAYOUTS),
        _build.kernel("gemm", **HALF, **LAYOUTS, ACTIVATION="gelu"),
        _build.kernel("attention", **HEADS, MASK="bfloat16_t"),
        _build.kernel("attention_backward", **HEADS),
        _build.kernel("paged_attention", **HEADS),
        _build.kernel("grouped", **HALF, B_LAYOUT="col_major"),
        _build.kernel("scaled", TYPE="float8_t", RESULT="bfloat16_t", BIAS="bfloat16_t", TILES=1),
        _build.kernel("weights", **HALF, SCALE="float16_t"),
    ],
    ids=lambda kernel: kernel.source,
)
def test_each_source_compiles_for_gpus(monkeypatch, gpu, kernel):
    finder = [_build._HOME / "tools/wavemma-cxx", "--find", "cuda" if "sm" in gpu else "hip"]
    if subprocess.run(finder, capture_output=True).returncode != 0:
        pytest.skip(f"no compiler for {gpu}")
    monkeypatch.setenv("WAVEMMA_CXXFLAGS", "")
    library = _build.build(kernel, _build.Target(gpu))
    assert " T wavemma_launch" in subprocess.check_output(["nm", "-D", library], text=True)
