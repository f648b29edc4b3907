"""Instrumentation profiles: the rows, and their inputs from real runs of Rust and C++ programs."""

from collections.abc import Callable
from pathlib import Path

from .harness import PROFDATA, Bench, Row
from .programs import build_ripgrep, searches

RUNS = 500
BINARIES = 30

MANIFEST = """
[package]
name = "workspace"
edition = "2024"
[dependencies]
regex = "1"
serde_json = "1"
[workspace]
"""

CXX_PROGRAM = r"""
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>
int main(int count, char **arguments) {
  std::map<std::string, std::function<int(std::string)>> checks;
  for (std::string pattern : {"\\d+", "[a-f]*7", "(1|2)+3?"})
    checks[pattern] = [search = std::regex(pattern)](std::string text) { return std::regex_search(text, search); };
  std::ostringstream out;
  for (int n = 0; n < std::stoi(arguments[1]); n++)
    for (auto &[name, check] : checks) out << name << check(std::to_string(n * n));
  std::cout << out.str().size();
}
"""

CXX_TEMPLATE = """
namespace app {
template <int N> struct Stage {
  static int evaluate_fast_path(int x) { return x > N % 5 ? x : -x; }
  static int evaluate_slow_path(int x) { switch (x % 4) { case 0: return 1; case 1: return N; default: return x; } }
  int accumulate(int x, int (*step)(int)) { int sum = 0; while (x--) sum += x % 3 ? step(x) : 1; return sum; }
  int run(int x) { return (N + x) % 3 ? accumulate(N % 97 * x, x % 2 ? evaluate_fast_path : evaluate_slow_path) : 0; }
};
}
"""
LARGE_CLASSES = 50_000


def ripgrep_runs(bench: Bench, folder: Path, rustflags: str, options: str) -> None:
    ripgrep = build_ripgrep(bench, f"{folder.stem}-program", rustflags, options)
    for run, arguments in enumerate(searches(RUNS)):
        bench.shell(f"LLVM_PROFILE_FILE={folder}/{run}.profraw {ripgrep} {arguments} > /dev/null || true")


def workspace_runs(bench: Bench, folder: Path) -> None:
    """Binaries that share some libraries, and each have functions of their own."""
    crate = folder / "crate"
    (crate / "src/bin").mkdir(parents=True)
    (crate / "Cargo.toml").write_text(MANIFEST)
    uses = ["regex::Regex::new(&text).map(drop).ok();", "text.parse::<serde_json::Value>().ok();"]
    for binary in range(BINARIES):
        own = range(20 + 10 * binary)
        functions = "".join(f"fn f{n}(x: usize) -> usize {{ if x % {n + 2} == 0 {{ x }} else {{ 1 }} }}\n" for n in own)
        calls = "".join(f"f{n}(text.len());" for n in own)
        libraries = "".join(uses[: 1 + binary % 2])
        main = f"fn main() {{ let text = std::env::args().nth(1).unwrap(); {libraries} {calls} }}\n"
        (crate / f"src/bin/b{binary}.rs").write_text(functions + main)
    bench.shell(f"cd {crate}; RUSTFLAGS=-Cinstrument-coverage LLVM_PROFILE_FILE={crate}/%p.profraw cargo build")
    for binary in range(BINARIES):
        for run, argument in enumerate(["[1,2]", "a+b?"]):
            bench.shell(
                f"LLVM_PROFILE_FILE={folder}/{binary}-{run}.profraw {crate}/target/debug/b{binary} '{argument}'"
            )
    bench.shell(f"rm -rf {crate}")


def cxx_runs(bench: Bench, folder: Path) -> None:
    (bench.work / "program.cc").write_text(CXX_PROGRAM)
    bench.shell("clang++-22 -O1 -fprofile-generate -mllvm -enable-vtable-value-profiling program.cc -o program")
    bench.shell(f"for run in $(seq 2000); do LLVM_PROFILE_FILE={folder}/$run.profraw ./program $((run % 50)); done")


def generated_runs(bench: Bench, folder: Path, classes: int) -> None:
    """Two runs of a generated C++ program, with four functions for each class."""
    (folder / "common.h").write_text(CXX_TEMPLATE)
    units = range(0, classes, 1000)
    for start in units:
        calls = "".join(f"+ app::Stage<{n}>().run(x)" for n in range(start, min(start + 1000, classes)))
        (folder / f"{start}.cc").write_text(f'#include "common.h"\nint unit{start}(int x) {{ return 0 {calls}; }}\n')
    calls = "".join(f"int unit{start}(int); unit{start}(count);" for start in units)
    (folder / "main.cc").write_text(f"int main(int count, char **) {{ {calls} }}\n")
    bench.shell(
        f"cd {folder}; ls *.cc | xargs -P $(nproc) -n 1 clang++-22 -c -fprofile-generate;"
        "clang++-22 -fprofile-generate *.o -o program;"
        "LLVM_PROFILE_FILE=a.profraw ./program; LLVM_PROFILE_FILE=b.profraw ./program 1 2 3; rm *.cc *.o *.h program;"
        f"for run in a b; do {PROFDATA} merge $run.profraw -o $run.profdata; done"
    )


def generated(bench: Bench, classes: int) -> str:
    """The folder of those runs."""
    bench.make(f"generated-{classes}", lambda folder: generated_runs(bench, folder, classes))
    return f"generated-{classes}"


def rows(bench: Bench) -> list[Row]:
    def indexed(folder: Path) -> None:
        prepare("raw-ir")()
        bench.shell(f"for run in $(seq 100); do {PROFDATA} merge raw-ir/$run.profraw -o {folder}/$run.profdata; done")

    makers: dict[str, Callable[[Path], None]] = {
        "raw-coverage": lambda folder: ripgrep_runs(bench, folder, "-Cinstrument-coverage", "--debug"),
        "raw-ir": lambda folder: ripgrep_runs(bench, folder, "-Cprofile-generate", ""),
        "raw-workspace": lambda folder: workspace_runs(bench, folder),
        "raw-cxx": lambda folder: cxx_runs(bench, folder),
        "indexed": indexed,
    }

    def prepare(path: str) -> Callable[[], None]:
        folder = path.split("/")[0]
        return lambda: bench.make(folder, makers[folder])

    def merge(name: str, work: str, flags: str, inputs: str, speedup: float, share: float | None) -> Row:
        peer, ours = (f"{tool} {flags} {inputs} -o {side}.out" for tool, side in TOOLS)
        # Which unknown target LLVM adds to which depends on the order of its inputs.
        agreement = [f"{PROFDATA} merge -j 1 --text {side}.out {side}.out -o - | grep -v External" for _, side in TOOLS]
        return Row(name, work, peer, ours, speedup, share, prepare(inputs), (agreement[0], agreement[1]))

    def compat(name: str, work: str, arguments: str) -> Row:
        arguments = arguments.format(f"generated-{LARGE_CLASSES}")
        peer, ours = f"{PROFDATA} {arguments}", f"prof-compat {arguments}"
        return Row(name, work, peer, ours, 5, None, lambda: generated(bench, LARGE_CLASSES))

    pair = f"generated-{LARGE_CLASSES}/a.profdata generated-{LARGE_CLASSES}/b.profdata"
    overlap = f"{PROFDATA} overlap {pair}"
    similarity = (
        rf"{overlap} | sed -nE 's/.*Edge profile overlap: (.*)%/\1/p'",
        f"prof-diff {pair} --format json | jq .similarity | xargs printf '%.3f\\n'",
    )
    diff = Row(
        "A2i",
        "diff of those runs",
        overlap,
        f"prof-diff {pair}",
        2,
        None,
        lambda: generated(bench, LARGE_CLASSES),
        similarity,
    )
    return [
        merge("I1", f"sparse merge of {RUNS} raw coverage profiles of ripgrep", "--sparse", "raw-coverage", 50, 1 / 2),
        merge("I2", f"merge {RUNS} raw IR profiles of ripgrep", "", "raw-ir", 30, 1 / 2),
        merge("I2c", "merge 2,000 small raw IR profiles of a C++ program", "", "raw-cxx", 2, 1 / 2),
        merge("I3", f"merge raw profiles of {BINARIES} binaries, two each", "", "raw-workspace", 5, 1 / 2),
        merge("I4", "merge 100 indexed profiles of ripgrep", "", "indexed", 3, 1 / 2),
        merge("A1i", "merge one small raw profile", "", "raw-cxx/1.profraw", 5, None),
        compat("C2", "`show` of 200,000 generated C++ functions", "show --all-functions --counts {0}/a.profdata"),
        compat("C3", "their summary", "show --detailed-summary --topn=10 {0}/a.profdata"),
        compat("C3v", "their call targets", "show --all-functions --counts --ic-targets {0}/a.profdata"),
        compat("C3r", "`show` of their raw profile", "show --all-functions --counts {0}/a.profraw"),
        compat("C4", "`overlap` of two runs of them", "overlap {0}/a.profdata {0}/b.profdata"),
        compat("C4r", "the same in two orders, raw and indexed", "overlap {0}/a.profraw {0}/b.profdata"),
        diff,
    ]


TOOLS = [(f"{PROFDATA} merge", "peer"), ("prof-merge", "our")]
