"""The mistakes of twins.cpp. As a program, on an NVIDIA GPU, it says which compute-sanitizer sees.

usage: python3 test/model/twins.py GPU
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import HERE, ROOT, SCRATCH

TOOLS = ("memcheck", "racecheck", "initcheck", "synccheck")
RACE = "with no barrier between"
UNWRITTEN = "which nobody has written"

# The tool that is meant for each mistake, and part of the model's report.
TWINS = {
    "write_past_end": ("memcheck", "writes bytes 65536 to 65539 of an allocation of 65536 bytes"),
    "read_before_start": ("memcheck", "reads bytes -2 to -1 of an allocation"),
    "far_past_end": ("memcheck", "in no device allocation"),
    "read_after_free": ("memcheck", "after it was freed"),
    "null_pointer": ("memcheck", "in no allocation"),
    "misaligned_word": ("memcheck", "not aligned"),
    "misaligned_vector": ("memcheck", "not aligned"),
    "atomic_past_end": ("memcheck", "atomicAdd writes bytes 65536 to 65539"),
    "memcpy_past_end": ("memcheck", "writes bytes 65504 to 65539"),
    "past_dynamic": ("memcheck", "of a block of shared memory of 16384 bytes"),
    "past_static": ("memcheck", "of a block of shared memory of 128 bytes"),
    "fragment_past_end": ("memcheck", "load_matrix_sync reads bytes 64576 to 65599"),
    "read_after_write": ("racecheck", RACE),
    "write_after_read": ("racecheck", RACE),
    "write_after_write": ("racecheck", RACE),
    "one_writer": ("racecheck", RACE),
    "tree_reduction": ("racecheck", RACE),
    "warp_reduction": ("racecheck", "of the same wave"),
    "half_warp_sync": ("racecheck", "lane 16 of the same wave wrote"),
    "transposition": ("racecheck", RACE),
    "loop_reuse": ("racecheck", RACE),
    "lost_update": ("racecheck", RACE),
    "early_histogram": ("racecheck", RACE),
    "neighbouring_bytes": ("racecheck", RACE),
    "staged_fragment": ("racecheck", RACE),
    "stored_fragment": ("racecheck", RACE),
    "copy_without_wait": ("racecheck", "has not finished writing"),
    "copy_without_barrier": ("racecheck", "with no wait between"),
    "global_between_waves": ("racecheck", RACE),
    "global_between_groups": ("racecheck", "of workgroup (0, 0, 0) wrote"),
    "missing_fence": ("racecheck", "with no fence and atomic between"),
    "unwritten_global": ("initcheck", UNWRITTEN),
    "unwritten_sum": ("initcheck", UNWRITTEN),
    "unwritten_matrix": ("initcheck", UNWRITTEN),
    "unwritten_shared": ("initcheck", UNWRITTEN),
    "divergent_barrier": ("synccheck", "only 16 of the wave's 32 lanes reached"),
    "mask_without_caller": ("synccheck", "does not name lane 16"),
    "shuffle_without_caller": ("synccheck", "does not name lane 16"),
}
ALL_RIGHT = [word for name in TWINS for word in (name, "0")]


def sanitize(program: Path, tool: str, *cases: str) -> list[str]:
    """The first line of each of the tool's reports."""
    command = ["timeout", "-s", "KILL", "25", "compute-sanitizer", "--tool", tool, str(program)]
    result = subprocess.run([*command, "2", *cases], capture_output=True, text=True, check=False)
    if "SUMMARY" not in result.stdout:
        return [f"(the tool did not finish: {result.stdout[-100:]!r} {result.stderr[-100:]!r})"]
    return re.findall(r"^=+ (?!COMPUTE|\w+ SUMMARY)(\S.*)", result.stdout, re.MULTILINE)


def verdict(program: Path, name: str) -> str:
    for tool in sorted(TOOLS, key=lambda each: each != TWINS[name][0]):
        if reports := sanitize(program, tool, name, "1"):
            return f"{name:24} {tool:10} {reports[0][:70]}"
    return f"{name:24} not reported"


def main(gpu: str) -> None:
    program = Path(SCRATCH.name, "twins")
    compiler = [str(ROOT / "tools" / "wavemma-cxx"), "--target", gpu, "-O2", "-lineinfo"]
    subprocess.run([*compiler, "twins.cpp", "-o", str(program)], cwd=HERE, check=True)
    with ThreadPoolExecutor(12) as pool:
        right = pool.map(lambda tool: sanitize(program, tool, *ALL_RIGHT), TOOLS)
        wrong = pool.map(lambda name: verdict(program, name), TWINS)
        for tool, reports in zip(TOOLS, right):
            print(f"right twins, {tool}: {len(reports)} reports", *reports[:6], sep="\n  ")
        for line in wrong:
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
