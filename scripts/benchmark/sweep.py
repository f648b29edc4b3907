"""Every command on every encoding at three sizes, from a file and from a pipe, to find what is slow."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import bolt, instr, sample, timer
from .harness import MERGE_FDATA, PROFDATA, Bench, duration

LEAST_SPEEDUP = 2
SIZES = ["small", "usual", "large"]

# `{input}` is the file, or `-` when it is piped.
COMMANDS = {
    "detect": "prof-detect --check {input}",
    "decode": "prof-decode {input}",
    "encode": "prof-encode {input} -o our.out",
    "merge": "prof-merge {input} {file} -o our.out",
    "json": "prof-json {input}",
    "summarize": "prof-summarize {input}",
    "filter": "prof-filter {input} --keep 7 -o our.out",
    "diff": "prof-diff {file} {input}",
    "report": "prof-report {input} -o our.out",
}

SAMPLE_PEERS = {
    "detect": "show --sample --function=main {file}",
    "decode": "merge --sample --text {file} -o -",
    "encode": "merge --sample --extbinary {file} -o peer.out",
    "merge": "merge --sample --extbinary {file} {file} -o peer.out",
    "json": "show --sample --json {file}",
    "summarize": "show --sample --detailed-summary --function=main {file}",
    "filter": "merge --sample --extbinary --function=7 {file} -o peer.out",
    "diff": "overlap --sample {file} {file}",
}

INSTR_PEERS = {
    "detect": "show {file}",
    "decode": "merge --text {file} -o -",
    "encode": "merge {file} -o peer.out",
    "merge": "merge {file} {file} -o peer.out",
    "json": "show --all-functions --counts --ic-targets {file}",
    "summarize": "show --detailed-summary --topn=10 {file}",
    "filter": "merge --function=7 {file} -o peer.out",
    "diff": "overlap {file} {file}",
}

ENCODINGS = {
    "sample": ["extbinary", "binary", "text", "gcov", "json", "stream"],
    "instr": ["raw", "indexed", "text", "stream"],
    "bolt": ["fdata", "yaml", "stream"],
    "timer": ["json", "text", "csv", "stream"],
}


def peer_of(family: str, encoding: str, command: str) -> str | None:
    if encoding in ("json", "stream", "gcov") or family == "timer":
        return None
    if family == "bolt":
        peers = {"encode": "{file} -o peer.out", "merge": "{file} {file} -o peer.out"}
        return f"{MERGE_FDATA} {peers[command]}" if command in peers else None
    peers = SAMPLE_PEERS if family == "sample" else INSTR_PEERS
    return f"{PROFDATA} {peers[command]}" if command in peers else None


def make_inputs(bench: Bench, family: str, size: int, folder: Path) -> None:
    """Fills `folder` with one profile in each encoding."""
    first = folder / ENCODINGS[family][0]
    if family == "sample":
        first.write_text("".join(sample.Program(bench, [40, 11_000, 110_000][size]).lines()))
    elif family == "instr":
        bench.shell(
            f"cp {instr.generated(bench, [50, instr.LARGE_CLASSES // 10, instr.LARGE_CLASSES][size])}/a.profraw {first}"
        )
    elif family == "bolt":
        for name in ("clang", "clang-7.pic"):
            bolt.unpack(bench, name)
        limit = [20_000, 3_400_000, 34_000_000][size]
        bench.shell(f"head -c {limit} clang-7.pic/profile | sed '$d' > {first}")
        text = (bench.work / "clang/profile").read_bytes()
        (folder / "yaml").write_bytes(text[: text.rindex(b"  - name:", 0, limit)] + b"...\n")
    else:
        timer.prepare(bench)
        lines = (bench.work / "timers/0.json").read_text().splitlines()[1:-1][: [300, None, None][size]]
        members = ",\n".join(line.rstrip(",") for line in lines)
        copies = (members.replace('"time.', f'"time.{copy}-') for copy in range([1, 10, 100][size]))
        first.write_text("{\n" + ",\n".join(copies) + "\n}\n")
    for encoding in ENCODINGS[family]:
        if encoding == "extbinary" or not (folder / encoding).exists():
            bench.shell(f"prof-encode {first} --lossy --format {encoding} -o {folder / encoding}")


def seconds(bench: Bench, command: str) -> float:
    """The median of as many runs as fit in about a second. The shell keeps the time, to leave its own start out."""
    timed = f"start=$EPOCHREALTIME; {command} > /dev/null; echo $start $EPOCHREALTIME"
    times: list[float] = []
    while len(times) < bench.runs and sum(times) < 1:
        start, end = map(float, bench.shell(f"LC_NUMERIC=C; {timed}").split())
        times.append(end - start)
    return statistics.median(times)


def cells(bench: Bench, family: str, encoding: str, file: str) -> Iterator[tuple[str, bool]]:
    """For each command its time from the file and from a pipe, and whether it is fast enough."""
    for name, command in COMMANDS.items():
        direct = seconds(bench, command.format(input=file, file=file))
        piped = seconds(bench, f"cat {file} | {command.format(input='-', file=file)}")
        cell, is_met = f"{duration(direct)}, {duration(piped)}", True
        if peer := peer_of(family, encoding, name):
            speedup = seconds(bench, peer.format(file=file)) / direct
            is_met = speedup >= LEAST_SPEEDUP
            cell += f" ({speedup:.1f}x{'' if is_met else ', missed'})"
        yield cell, is_met


def run(bench: Bench, wanted: tuple[str, ...]) -> bool:
    """Prints a line for each input whose name starts with one of `wanted`. True if nothing was slow."""
    print(f"| input | size | copy | {' | '.join(COMMANDS)} |\n|---|{'--:|' * (2 + len(COMMANDS))}")
    all_met = True
    for family, encodings in ENCODINGS.items():
        for encoding in encodings:
            for size, size_name in enumerate(SIZES):
                name, folder = f"{family}/{encoding}/{size_name}", f"sweep-{family}-{size_name}"
                if name.startswith(wanted):
                    bench.make(folder, partial(make_inputs, bench, family, size))
                    file = f"{folder}/{encoding}"
                    megabytes, copy = (bench.work / file).stat().st_size / 1e6, seconds(bench, f"cat {file} | cat")
                    texts, are_met = zip(*cells(bench, family, encoding, file), strict=True)
                    print(f"| {name} | {megabytes:,.2f} MB | {duration(copy)} | {' | '.join(texts)} |", flush=True)
                    all_met &= all(are_met)
    return all_met
