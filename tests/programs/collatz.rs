//! A program with a hot loop and a function that never runs.

#[inline(never)]
fn steps(mut n: u64) -> u32 {
    let mut steps = 0;
    while n > 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

#[inline(never)]
fn complain() -> u64 {
    eprintln!("give a number");
    0
}

fn main() {
    let limit = std::env::args().nth(1).and_then(|text| text.parse().ok()).unwrap_or_else(complain);
    println!("{:?}", (1..limit).map(steps).max());
}
