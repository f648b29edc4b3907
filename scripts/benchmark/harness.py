"""Running one row: check that both sides agree, then take their time and memory."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PROFDATA = "llvm-profdata-22"
MERGE_FDATA = "merge-fdata-22"
STAND_INS = {PROFDATA: "prof-compat", MERGE_FDATA: "compat/merge-fdata"}

HEADING = (
    "| row | work | peer | profpipe | faster by | as prof-compat | target | peer memory | our share | target |\n"
    "|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"
)


@dataclass
class Bench:
    """Where things are. Commands run in `work`, with our binaries first on PATH."""

    binaries: Path
    corpus: Path
    work: Path
    runs: int

    def __post_init__(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)
        self.env = {**os.environ, "PATH": f"{self.binaries}{os.pathsep}{os.environ['PATH']}"}
        link = self.work / "corpus"
        link.unlink(missing_ok=True)
        link.symlink_to(self.corpus)

    def shell(self, command: str) -> bytes:
        """The standard output of a shell command that must succeed."""
        argv = ["bash", "-o", "pipefail", "-ec", command]
        done = subprocess.run(argv, cwd=self.work, env=self.env, capture_output=True, check=False)
        if done.returncode != 0:
            sys.exit(f"failed: {command}\n{done.stderr.decode(errors='replace')}")
        return done.stdout

    def digest(self, command: str) -> str:
        """A hash of a command's output, which may be gigabytes."""
        digest = self.shell(f"({command}) | md5sum").split()[0].decode()
        if digest == hashlib.md5(b"").hexdigest():
            sys.exit(f"printed nothing: {command}")
        return digest

    def make(self, name: str, fill: Callable[[Path], object]) -> None:
        """Has `fill` make the folder `name`, unless an earlier run did."""
        folder = self.work / name
        if not folder.exists():
            print(f"making {folder}", file=sys.stderr)
            partial = self.work / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)


@dataclass
class Row:
    name: str
    work: str
    peer: str
    ours: str
    speedup: float
    memory_share: float | None = None
    prepare: Callable[[], object] = lambda: None
    # Commands, run after the peer and after us, that must print the same. By default the two themselves.
    agreement: tuple[str, str] | None = None

    def through_compat(self) -> list[str]:
        """The peer's own command line given to prof-compat, unless this row is about something else."""
        tool, arguments = self.peer.split(" ", 1)
        is_apt = tool in STAND_INS and " | " not in self.ours and not self.ours.startswith("prof-compat")
        return [f"{STAND_INS[tool]} {arguments}"] if is_apt else []


@dataclass
class Result:
    row: Row
    # The peer's, ours, and perhaps prof-compat's.
    seconds: list[float]
    megabytes: tuple[float, float]

    def is_met(self) -> bool:
        share = self.row.memory_share
        is_lean = share is None or self.megabytes[1] <= share * self.megabytes[0]
        return is_lean and self.seconds[0] >= self.row.speedup * max(self.seconds[1:])

    def line(self) -> str:
        row, (peer, ours, *compat), (peer_mb, our_mb) = self.row, self.seconds, self.megabytes
        cells = [
            row.name + ("" if self.is_met() else " (missed)"),
            row.work,
            duration(peer),
            duration(ours),
            f"{peer / ours:.1f}x",
            "".join(f"{peer / seconds:.1f}x" for seconds in compat),
            f"{row.speedup:g}x",
            f"{peer_mb:.0f} MB",
            f"{our_mb / peer_mb:.2f}",
            "" if row.memory_share is None else f"{row.memory_share:.2f}",
        ]
        return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def peak_megabytes(bench: Bench, command: str) -> float:
    """Peak resident size, mapped pages included. For a pipeline, the sum over its stages."""
    stages = [f"/usr/bin/time -a -o peaks -f %M {stage}" for stage in command.split(" | ")]
    peaks = bench.shell(f"rm -f peaks; {' | '.join(stages)} > /dev/null; cat peaks")
    return sum(map(int, peaks.split())) * 1024 / 1e6


def median_seconds(bench: Bench, commands: list[str]) -> list[float]:
    # A shell's start-up would swamp the shortest rows.
    shell = ["--shell", "sh"] if any(" | " in command for command in commands) else ["--shell", "none"]
    options = ["--warmup", "1", "--min-runs", str(bench.runs), "--export-json", "times.json"]
    argv = ["hyperfine", *shell, *options, *commands]
    subprocess.run(argv, cwd=bench.work, env=bench.env, capture_output=True, check=True)
    return [result["median"] for result in json.loads((bench.work / "times.json").read_text())["results"]]


def measure(bench: Bench, row: Row) -> Result:
    megabytes = (peak_megabytes(bench, row.peer), peak_megabytes(bench, row.ours))
    theirs, ours = row.agreement or (row.peer, row.ours)
    expected, checks = bench.digest(theirs), [ours]
    # The stand-in either takes the peer's place in the check, or writes over the file that it reads.
    for compat in row.through_compat():
        checks.append(theirs.replace(row.peer, compat) if row.peer in theirs else f"{compat} > /dev/null; {theirs}")
    for check in checks:
        if bench.digest(check) != expected:
            sys.exit(f"{row.name}: the results differ:\n  {theirs}\n  {check}")
    os.sync()
    return Result(row, median_seconds(bench, [row.peer, row.ours, *row.through_compat()]), megabytes)
