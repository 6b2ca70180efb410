"""Installs the package with pip, offline, and uses it outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from checks import slow

import wavemma

ROOT = Path(__file__).resolve().parents[2]
OFFLINE = ["--quiet", "--no-index", "--no-build-isolation", "--no-cache-dir"]

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(wavemma 99 QUIET)
if(wavemma_FOUND)
  message(FATAL_ERROR "This is not version 99.")
endif()
set(wavemma_DIR "${home}" CACHE PATH "" FORCE)
find_package(wavemma 0.1 REQUIRED)
wavemma_add_executable(gemm MODEL gfx942 SOURCES "${home}/../samples/simple_gemm.cpp")
"""

USE = """import torch, wavemma
a = torch.full((2, 8), 3, dtype=torch.bfloat16)
print(wavemma.__file__, wavemma.linear(a, a)[0, 0].item(), sep="\\n")
"""


def call(*command, cwd, **variables):
    environment = {**os.environ, "PYTHONPATH": "", **variables}
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True).strip()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree as a repository of its own, so that building leaves nothing in ours."""
    clone = tmp_path_factory.mktemp("clone")
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All", "--no-gpg-sign"]):
        call(*git, *command, cwd=clone)
    return clone


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, clone, cwd=folder)
    return folder / f"wavemma-{wavemma.__version__}-py3-none-any.whl"


@pytest.mark.parametrize("way", ["wheel", slow("git"), slow("folder")])
def test_an_installation_works_outside_the_checkout(way, wheel, clone, tmp_path):
    home = tmp_path / "an environment"
    call(sys.executable, "-m", "venv", "--without-pip", home, cwd=tmp_path)
    python, cxx = home / "bin/python", home / "bin/wavemma-cxx"
    source = wheel if way == "wheel" else f"git+{clone.as_uri()}" if way == "git" else clone
    if way != "wheel":  # This environment has no setuptools, so the other builds.
        call(sys.executable, "-m", "pip", "wheel", *OFFLINE, source, cwd=tmp_path)
        source = tmp_path / wheel.name
        contents = (
            {f.filename: f.CRC for f in zipfile.ZipFile(w).filelist} for w in (source, wheel)
        )
        assert next(contents) == next(contents)
    call(sys.executable, "-m", "pip", "--python", python, "install", *OFFLINE, source, cwd=tmp_path)

    def ask(expression):
        return call(python, "-c", f"import wavemma; print({expression})", cwd=tmp_path)

    assert call(cxx, "--version", cwd=tmp_path) == f"wavemma-cxx {wavemma.__version__}"
    assert wavemma.__version__ in call(home / "bin/wavemma-plot", "--version", cwd=tmp_path)
    assert Path(ask("wavemma.include_dirs()[0]"), "wavemma/gemm.hpp").is_file()
    assert Path(ask("wavemma.include_dirs('CUDA')[1]"), "hip/hip_runtime.h").is_file()
    assert ask("hasattr(wavemma, 'matmul')") == "False"

    cmake_dir = Path(ask("wavemma.cmake_dir()"))
    assert home in cmake_dir.parents
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    places = [f"-D{name}={cmake_dir}" for name in ("home", "wavemma_DIR")]
    call("cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Debug", *places, cwd=tmp_path)
    call("cmake", "--build", "build", cwd=tmp_path)
    call(tmp_path / "build/gemm", cwd=tmp_path)

    # With this Python's PyTorch.
    site = str(cmake_dir.parents[1])
    used = call(sys.executable, "-c", USE, cwd=tmp_path, PYTHONPATH=site, WAVEMMA_MODEL="GFX942")
    assert used.splitlines() == [f"{site}/wavemma/__init__.py", "72.0"]
