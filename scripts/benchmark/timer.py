"""Compiler timers: the row, and its inputs from real compiles."""

import shutil
from pathlib import Path

from .harness import Bench, Row

HERE = Path(__file__).resolve().parent
COMPILES = 50
FILES = 5000


def compiles(bench: Bench, folder: Path) -> None:
    """The reports of 50 compiles, each saved 100 times."""
    for run in range(COMPILES):
        source = HERE / "../../tests/programs/shapes.cc"
        bench.shell(f"clang++-22 -O{1 + run % 3} -ftime-report-json -c {source} -o /dev/null 2> {folder}/{run}.json")
    for copy in range(COMPILES, FILES):
        shutil.copy(folder / f"{copy % COMPILES}.json", folder / f"{copy}.json")


def prepare(bench: Bench) -> None:
    bench.make("timers", lambda folder: compiles(bench, folder))


def rows(bench: Bench) -> list[Row]:
    peer, ours = f"python3 {HERE}/sum_timers.py timers", "prof-merge timers --format json"
    times = "jq -S 'with_entries(select(.key | startswith(\"time.\")))'"
    agreement = (f"{peer} | {times}", f"{ours} | {times}")
    return [
        Row(
            "T1", f"merge {FILES:,} timer files (peer: Python)", peer, ours, 10, None, lambda: prepare(bench), agreement
        )
    ]
