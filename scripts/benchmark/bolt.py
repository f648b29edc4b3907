"""BOLT profiles: the rows, and their inputs."""

from collections.abc import Callable
from pathlib import Path

from .harness import MERGE_FDATA, Bench, Row
from .programs import build_ripgrep, searches

RUNS = 300


def ripgrep_runs(bench: Bench, folder: Path) -> None:
    ripgrep = build_ripgrep(bench, "fdata-program", "-Clink-arg=-Wl,-q")
    runtime = '--runtime-instrumentation-lib="$(llvm-config-22 --libdir)/libbolt_rt_instr.a"'
    bench.shell(f"llvm-bolt-22 -instrument {runtime} --instrumentation-file={folder}/run {ripgrep} -o {ripgrep}.bolt")
    for run, arguments in enumerate(searches(RUNS)):
        bench.shell(f"{ripgrep}.bolt {arguments} > /dev/null || true; mv {folder}/run {folder}/{run}.fdata")


def unpack(bench: Bench, name: str) -> None:
    """Makes `name`/profile from the corpus."""
    source = f'"$(find corpus/bolt/ -name {name}.fdata.zst)"'
    bench.make(name, lambda folder: bench.shell(f"zstd -d {source} -o {folder}/profile"))


def rows(bench: Bench) -> list[Row]:
    def unpacked(name: str) -> Callable[[], None]:
        return lambda: unpack(bench, name)

    def merge(name: str, work: str, inputs: str, targets: tuple[float, float], prepare: Callable[[], None]) -> Row:
        peer, ours = f"{MERGE_FDATA} {inputs} -o peer.out", f"prof-merge {inputs} -o our.out"
        # merge-fdata loses counts of indirect calls and repeated successors in YAML, so there both are left out.
        view = "prof-merge {}.out | jq -c 'del(.blocks[]? | .calls, .succ)'" if name == "B1" else "sort {}.out"
        return Row(name, work, peer, ours, *targets, prepare, (view.format("peer"), view.format("our")))

    def runs() -> None:
        bench.make("fdata", lambda folder: ripgrep_runs(bench, folder))

    return [
        merge("B1", "merge 35 MB of YAML four times", "clang/profile " * 4, (15, 1 / 8), unpacked("clang")),
        merge("B2", f"merge {RUNS} fdata files of ripgrep", "fdata", (2, 1.5), runs),
        merge("B3", "merge 87 MB of fdata four times", "clang-7.pic/profile " * 4, (3, 1), unpacked("clang-7.pic")),
    ]
