"""Sample profiles: the rows, and their synthetic inputs.

Large sample profiles have to be synthetic, because virtual machines cannot sample branches.
"""

import random
from collections.abc import Iterator
from pathlib import Path

from .harness import PROFDATA, Bench, Row

ANDROID = "corpus/sample/android"
LIBART = f"{ANDROID}/libart_arm.2023-10-28.afdo"
LIBLOG = f"{ANDROID}/liblog.2025-03-14.afdo"
MAX_INLINE_DEPTH = 8
SHARDS = 40


class Program:
    """A seeded synthetic program with the mangled names of libLLVM and heavy-tailed counts."""

    def __init__(self, bench: Bench, functions: int) -> None:
        library = '"$(llvm-config-22 --libdir)/libLLVM.so"'
        symbols = bench.shell(f"llvm-nm-22 -D --defined-only --format=just-symbols {library}").decode().split()
        real = sorted({symbol.split("@")[0] for symbol in symbols if symbol.startswith("_Z")})
        self.random = random.Random(functions)
        self.random.shuffle(real)
        copies = (f"{name}.{copy}" if copy else name for copy in range(functions // len(real) + 1) for name in real)
        self.names = list(copies)[:functions]

    def callee(self) -> str:
        return self.names[int(len(self.names) * self.random.random() ** 3)]

    def node(self, depth: int, heat: float, lines: list[str]) -> int:
        """Appends the lines of one node and returns its total."""
        rng, indent, total, line = self.random, " " * depth, 0, 0
        for _ in range(1 + int(rng.expovariate(1 / (14 if depth == 1 else 2)))):
            line += rng.randint(1, 4)
            count = int(heat * rng.paretovariate(1.5)) if rng.random() < 0.8 else 0
            discriminator = f".{rng.randint(1, 12)}" if rng.random() < 0.25 else ""
            targets = rng.choice((1, 1, 1, 2, 3)) if rng.random() < 0.15 else 0
            names = dict.fromkeys(self.callee() for _ in range(targets))
            calls = "".join(f" {name}:{count // (rank + 1)}" for rank, name in enumerate(names))
            lines.append(f"{indent}{line}{discriminator}: {count}{calls}\n")
            total += count
        inlinees = int(rng.expovariate(1 / (3.2 if depth == 1 else 1.15))) if depth <= MAX_INLINE_DEPTH else 0
        line = 0
        for _ in range(inlinees):
            line += rng.randint(1, 5)
            position = len(lines)
            lines.append("")
            inlined = self.node(depth + 1, heat * rng.uniform(0.3, 1.2), lines)
            lines[position] = f"{indent}{line}: {self.callee()}:{inlined}\n"
            total += inlined
        return total

    def lines(self) -> Iterator[str]:
        for name in self.names:
            lines: list[str] = []
            heat = min(10 * self.random.paretovariate(0.6), 1e9)
            total = self.node(1, heat, lines)
            yield f"{name}:{total}:{int(heat)}\n"
            yield from lines


def make_large(bench: Bench, folder: Path) -> None:
    with (folder / "large.txt").open("w") as text:
        text.writelines(Program(bench, 170_000).lines())
    bench.shell(f"cd {folder.name}; {PROFDATA} merge --sample --extbinary large.txt -o large.afdo")


def make_shards(bench: Bench, folder: Path) -> None:
    """Each shard lacks a random tenth of the body lines."""
    lines = [(line, line[0] == " " and line.split(": ")[1][0].isdigit()) for line in Program(bench, 31_000).lines()]
    for shard in range(SHARDS):
        draw = random.Random(shard).random
        (bench.work / "shard.txt").write_text("".join(line for line, is_body in lines if not is_body or draw() >= 0.1))
        bench.shell(f"{PROFDATA} merge --sample --extbinary shard.txt -o {folder.name}/{shard}.afdo; rm shard.txt")


def rows(bench: Bench) -> list[Row]:
    def large() -> None:
        bench.make("synthetic", lambda folder: make_large(bench, folder))

    def shards() -> None:
        bench.make("synthetic-shards", lambda folder: make_shards(bench, folder))

    def json_rows(names: tuple[str, str], what: str, file: str, targets: tuple[float, ...]) -> Iterator[Row]:
        peer, prepare = f"{PROFDATA} show --sample --json {file}", large if "synthetic" in file else lambda: None
        yield Row(names[0], f"JSON of {what}", peer, f"prof-json {file}", targets[0], targets[1], prepare)
        yield Row(names[1], "the same, piped", peer, f"prof-decode {file} | prof-json", targets[2], targets[3], prepare)

    def summary(name: str, what: str, file: str, speedup: float, share: float | None) -> Row:
        peer = f"{PROFDATA} show --sample --detailed-summary --function=main {file}"
        agreement = (
            rf"{peer} | sed -nE 's/^([0-9]+) blocks.*>= ([0-9]+) account.*/\2 \1/p'",
            f"prof-summarize --format json {file} | jq -r '.cutoffs[] | [.min_count, .lines] | join(\" \")'",
        )
        prepare = large if "synthetic" in file else lambda: None
        return Row(name, f"summary of {what}", peer, f"prof-summarize {file}", speedup, share, prepare, agreement)

    def merge(name: str, work: str, inputs: str, encoding: str, speedup: float, share: float | None) -> Row:
        peer = f"{PROFDATA} merge --sample --{encoding} {inputs} -o peer.out"
        ours = f"prof-merge --format {encoding} {inputs} -o our.out"
        prepare = shards if "shards" in inputs else large if "synthetic" in inputs else lambda: None
        return Row(name, work, peer, ours, speedup, share, prepare, ("cat peer.out", "cat our.out"))

    show = "show --sample synthetic-shards/0.afdo"
    pair = "synthetic-shards/0.afdo synthetic-shards/1.afdo"
    overlap = f"{PROFDATA} overlap --sample {pair}"
    similarity = (
        rf"{overlap} | sed -nE 's/.*Whole program profile similarity: (.*)%/\1/p'",
        f"prof-diff {pair} --format json | jq .similarity | xargs printf '%.3f\\n'",
    )
    afdo, text = "synthetic/large.afdo", "synthetic/large.txt"
    return [
        *json_rows(("S1", "S2"), "Android's libart", LIBART, (5, 1 / 3, 2, 1 / 2)),
        *json_rows(("S3", "S3p"), "170,000 synthetic functions", afdo, (8, 1 / 4, 3, 1 / 4)),
        summary("S4", "that file", afdo, 30, 1 / 10),
        merge("S5", f"merge {SHARDS} synthetic shards", "synthetic-shards", "extbinary", 20, 1 / 20),
        merge("S6", "merge 15 Android profiles", ANDROID, "extbinary", 8, 1 / 4),
        merge("S7", "synthetic text to extbinary", text, "extbinary", 10, 1 / 4),
        merge("S7b", "and back", afdo, "text", 10, 1 / 4),
        Row("A1j", "JSON of a 20 KB profile", f"{PROFDATA} show --sample --json {LIBLOG}", f"prof-json {LIBLOG}", 5),
        summary("A1s", "it", LIBLOG, 5, None),
        merge("A1m", "merge of it", LIBLOG, "extbinary", 5, None),
        Row("A2", "diff of two shards (peer: `overlap`)", overlap, f"prof-diff {pair}", 8, 1 / 3, shards, similarity),
        Row("C1", "`show` of a shard", f"{PROFDATA} {show}", f"prof-compat {show}", 5, None, shards),
    ]
