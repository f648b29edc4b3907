//! Seeded random profiles, written as text by this file and merged by both sides.

use rand_mt::Mt;

use crate::assert_same;
use crate::instr::canonical;
use crate::support::Scratch;

const NAMES: [&str; 6] = ["main", "a", "ab", "_Z1fv", "g.cold", "z9"];

struct Dice(Mt);

impl Dice {
    fn below(&mut self, end: u32) -> u32 {
        self.0.next_u32() % end
    }

    /// Often small or 0, and never so large that a sum wraps in LLVM.
    fn count(&mut self) -> u32 {
        self.0.next_u32() >> self.below(32) >> self.below(8)
    }

    /// At least one of the names.
    fn names(&mut self) -> Vec<&'static str> {
        let chosen = 1 + self.below((1 << NAMES.len()) - 1);
        (0..NAMES.len())
            .filter(|index| chosen >> index & 1 == 1)
            .map(|index| NAMES[index])
            .collect()
    }

    fn targets(&mut self, separator: &str) -> Vec<String> {
        let names = self.names().into_iter();
        names.map(|name| format!("{separator}{name}:{}", 1 + self.count() / 2)).collect()
    }

    fn body(&mut self, depth: usize) -> String {
        let line = |_| {
            let start = format!("{:depth$}{}.{}:", "", self.below(4), self.below(2));
            let (name, count) = (NAMES[self.below(6) as usize], self.count());
            match self.below(4) {
                0 if depth < 4 => format!("{start} {name}:{count}\n{}", self.body(depth + 1)),
                1 => format!("{start} {count}{}\n", self.targets(" ").concat()),
                _ => format!("{start} {count}\n"),
            }
        };
        (0..4).map(line).collect()
    }

    fn sample(&mut self) -> String {
        let names = self.names().into_iter();
        names
            .map(|name| format!("{name}:{}:{}\n{}", self.count(), self.count(), self.body(1)))
            .collect()
    }

    /// Every name is there with one of two hashes, so that LLVM can name every target.
    fn instr(&mut self) -> String {
        let function = |name| {
            let counters = 1 + self.below(2);
            let counts: String = (0..counters).map(|_| format!("{}\n", self.count())).collect();
            let targets = self.targets("\n");
            let values = format!("1\n0\n1\n{}{}\n", targets.len(), targets.concat());
            format!("{name}\n{counters}\n{counters}\n{counts}{values}\n")
        };
        format!(":ir\n{}", NAMES.map(function).concat())
    }

    fn fdata(&mut self) -> String {
        let place = |dice: &mut Dice| {
            format!("1 {} {:x}", NAMES[dice.below(6) as usize], 15 * dice.below(3))
        };
        let line =
            |_| format!("{} {} {} {}\n", place(self), place(self), self.count(), self.count());
        (0..60).map(line).collect()
    }
}

/// For each seed, a folder with the profiles `a`, `b` and `c`.
fn folders(make: fn(&mut Dice) -> String) -> impl Iterator<Item = (Scratch, String)> {
    (0..40).map(move |seed| {
        let mut dice = Dice(Mt::new(seed));
        let [a, b, c] = [(); 3].map(|()| make(&mut dice));
        (Scratch::with(&[("a", &a), ("b", &b), ("c", &c)]), format!("seed {seed}"))
    })
}

#[test]
fn sample_profiles_merge_and_compare_as_in_llvm() {
    for (dir, seed) in folders(Dice::sample) {
        let inputs = "a b --weighted-input=3,c";
        dir.ok(&format!("prof-merge {inputs} -o ours; llvm-profdata-22 merge --sample --extbinary {inputs} -o theirs"));
        assert_same(dir.read("ours"), dir.read("theirs"), &seed);
        assert_same(
            dir.bytes("prof-json ours"),
            dir.bytes("llvm-profdata-22 show --sample --json theirs"),
            &seed,
        );
        let [ours, theirs] = ["prof-compat", "llvm-profdata-22"]
            .map(|tool| dir.bytes(&format!("{tool} overlap --sample a theirs | head -n 5")));
        assert_same(ours, theirs, &seed);
    }
}

#[test]
fn instrumentation_profiles_merge_and_compare_as_in_llvm() {
    for (dir, seed) in folders(Dice::instr) {
        dir.ok("prof-merge a b c -o ours; llvm-profdata-22 merge a b c -o theirs");
        let [ours, theirs] = ["ours", "theirs"].map(|file| {
            canonical(&dir.bytes(&format!("llvm-profdata-22 merge --text {file} -o -")))
        });
        assert_same(ours, theirs, &seed);
        let [ours, theirs] = ["prof-compat", "llvm-profdata-22"]
            .map(|tool| dir.bytes(&format!("{tool} overlap a b")));
        assert_same(ours, theirs, &seed);
    }
}

#[test]
fn fdata_merges_as_in_llvm() {
    for (dir, seed) in folders(Dice::fdata) {
        let [ours, theirs] = ["prof-merge --format fdata", "merge-fdata-22"]
            .map(|tool| dir.bytes(&format!("{tool} a b c | sort")));
        assert!(!ours.is_empty());
        assert_same(ours, theirs, &seed);
    }
}
