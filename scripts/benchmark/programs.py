"""Real programs to take profiles of."""

import random
import shlex
from pathlib import Path

from .harness import Bench

RIPGREP = "ripgrep --version 14.1.1 --locked"


def build_ripgrep(bench: Bench, name: str, rustflags: str, options: str = "") -> str:
    """Builds ripgrep with `rustflags`, unless that is done, and returns its path."""

    def build(folder: Path) -> None:
        # Build scripts are instrumented too; their profiles go away with the build folder.
        environment = f"RUSTFLAGS='{rustflags}' LLVM_PROFILE_FILE={folder}/build/%p.profraw"
        bench.shell(f"{environment} cargo install {RIPGREP} {options} --root {folder} --target-dir {folder}/build")
        bench.shell(f"rm -rf {folder}/build")

    bench.make(name, build)
    return f"{name}/bin/rg"


def searches(count: int) -> list[str]:
    """Seeded, varied arguments for ripgrep, each of which finds something."""
    draw = random.Random(count)
    patterns = ["main", r"\w+:\d+", "foo|bar|[0-9]{3}", r"(?i)^\s+\d", r"\bfunc\w*", r"\p{L}+\d", "#.*$"]
    flags = ["-n", "-c", "-l", "--json", "-o", "-C2", "--stats", "-U", "--color=always", "--sort=path", "-j1", "-v"]
    places = ["corpus/README.md", "corpus/instr/", "corpus/MANIFEST.tsv"]
    return [
        shlex.join([*draw.sample(flags, 2), "-e", draw.choice(patterns), "-e", "a", draw.choice(places)])
        for _ in range(count)
    ]
