//! The one way that work is spread over threads.
//!
//! Each worker takes the next item, works on it, and hands in the result. Results are consumed in
//! the order of their items by whichever worker completes the next one, so the outcome never
//! depends on the number of threads. A fixed number of tickets bounds the results in flight.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

use crossbeam_channel::{Receiver, Sender};

use super::{Sink, os};
use crate::error::{Error, Result};

thread_local! {
    static JOBS: Cell<Option<usize>> = const { Cell::new(None) };
}

/// How many threads work started here may use: one a core unless [`with_jobs`] says otherwise.
pub fn jobs() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    JOBS.get().unwrap_or_else(|| *CORES)
}

/// Runs `work` with at most `jobs` threads.
pub fn with_jobs<T>(jobs: usize, work: impl FnOnce() -> T) -> T {
    let outer = JOBS.replace(Some(jobs.max(1)));
    let result = work();
    JOBS.set(outer);
    result
}

/// Locks `mutex`. A poisoned lock is as good as any: the panic reaches the caller anyway.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on every item, on many threads, and `consume` on the results in order.
///
/// Each worker has a state of its own; these are returned. The first error in order of the items
/// ends the run.
pub fn pipeline<Item, State: Default + Send, Done: Send>(
    items: impl Iterator<Item = Item> + Send,
    work: impl Fn(&mut State, Item) -> Result<Done> + Sync,
    mut consume: impl FnMut(Done) -> Result<()> + Send,
) -> Result<Vec<State>> {
    let most_items = items.size_hint().1.unwrap_or(usize::MAX);
    if most_items <= 1 || jobs() == 1 {
        let mut state = State::default();
        for item in items {
            consume(work(&mut state, item)?)?;
        }
        return Ok(vec![state]);
    }
    let threads = jobs().min(most_items);
    let (take_ticket, return_ticket) = crossbeam_channel::bounded(2 * threads);
    let run = Run {
        jobs: jobs(),
        threads,
        items: Mutex::new(items.fuse().enumerate()),
        take_ticket,
        work,
        queue: Mutex::new(Queue {
            waiting: BTreeMap::new(),
            next: 0,
            return_ticket: Some(return_ticket),
            error: None,
        }),
        consume: Mutex::new(consume),
        states: Mutex::new(Vec::new()),
    };
    thread::scope(|scope| run.worker(scope));
    let error = lock(&run.queue).error.take();
    error.map_or_else(|| Ok(std::mem::take(&mut *lock(&run.states))), Err)
}

struct Run<Items, Work, Consume, State, Done> {
    jobs: usize,
    threads: usize,
    items: Mutex<Items>,
    take_ticket: Sender<()>,
    work: Work,
    queue: Mutex<Queue<Done>>,
    consume: Mutex<Consume>,
    states: Mutex<Vec<State>>,
}

struct Queue<Done> {
    waiting: BTreeMap<usize, Result<Done>>,
    /// Stays at a result while it is being consumed, so that no one else consumes meanwhile.
    next: usize,
    /// Dropped to stop the run: taking a ticket then fails.
    return_ticket: Option<Receiver<()>>,
    error: Option<Error>,
}

/// Keeps the other workers from waiting forever for one that has panicked.
struct StopOnPanic<'a, Done>(&'a Mutex<Queue<Done>>);

impl<Done> Drop for StopOnPanic<'_, Done> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(self.0).return_ticket = None;
        }
    }
}

impl<Item, Items, Work, Consume, State, Done> Run<Items, Work, Consume, State, Done>
where
    Items: Iterator<Item = (usize, Item)> + Send,
    Work: Fn(&mut State, Item) -> Result<Done> + Sync,
    Consume: FnMut(Done) -> Result<()> + Send,
    State: Default + Send,
    Done: Send,
{
    fn worker<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let _guard = StopOnPanic(&self.queue);
        let mut state = State::default();
        while self.take_ticket.send(()).is_ok() {
            let Some((index, item)) = lock(&self.items).next() else { break };
            // Threads start one by one, so a short run starts few. One that cannot is not missed.
            if index + 1 < self.threads {
                let leave = os::leave_this_core();
                let _ = thread::Builder::new().spawn_scoped(scope, || {
                    leave();
                    self.worker(scope)
                });
                // If it waits behind this thread, it has to run before it can leave.
                thread::yield_now();
            }
            let done = with_jobs(self.jobs / self.threads, || (self.work)(&mut state, item));
            self.hand_in(index, done);
        }
        lock(&self.states).push(state);
    }

    fn hand_in(&self, index: usize, done: Result<Done>) {
        let mut queue = lock(&self.queue);
        queue.waiting.insert(index, done);
        while let Some(done) = queue.take_next() {
            drop(queue);
            let consumed = done.and_then(|done| with_jobs(self.jobs, || lock(&self.consume)(done)));
            queue = lock(&self.queue);
            if let Err(error) = consumed {
                queue.error = Some(error);
                queue.return_ticket = None;
                return;
            }
            queue.next += 1;
            if let Some(tickets) = &queue.return_ticket {
                let _ = tickets.try_recv();
            }
        }
    }
}

impl<Done> Queue<Done> {
    fn take_next(&mut self) -> Option<Result<Done>> {
        self.waiting.remove(&self.next)
    }
}

/// Runs `work` on every item and returns the results in order.
pub fn map<Item, Done: Send>(
    items: impl Iterator<Item = Item> + Send,
    work: impl Fn(Item) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    let mut results = Vec::new();
    let collect = |done| {
        results.push(done);
        Ok(())
    };
    pipeline(items, |(): &mut (), item| work(item), collect)?;
    Ok(results)
}

/// What `work`, which is quick, makes of each of `items`.
pub fn map_slice<Item: Sync, Done: Send>(
    items: &[Item],
    work: impl Fn(&Item) -> Done + Sync,
) -> Vec<Done> {
    let runs = map(items.chunks(1024), |run| Ok(Vec::from_iter(run.iter().map(&work))));
    runs.expect("the work cannot fail").into_iter().flatten().collect()
}

/// Runs `work`, which cannot fail, on every item.
pub fn for_each<Item>(items: impl Iterator<Item = Item> + Send, work: impl Fn(Item) + Sync) {
    let done = gather(items, |(): &mut (), item| {
        work(item);
        Ok(())
    });
    debug_assert!(done.is_ok());
}

/// Runs `work` on every item and returns what each worker gathered.
pub fn gather<Item, State: Default + Send>(
    items: impl Iterator<Item = Item> + Send,
    work: impl Fn(&mut State, Item) -> Result<()> + Sync,
) -> Result<Vec<State>> {
    pipeline(items, work, |()| Ok(()))
}

/// Renders every item into a buffer, on many threads, and writes the buffers in order. Returns the
/// state of each worker.
pub fn render<Item, State: Default + Send>(
    items: impl Iterator<Item = Item> + Send,
    out: Sink<'_>,
    work: impl Fn(&mut State, Item, &mut Vec<u8>) -> Result<()> + Sync,
) -> Result<Vec<State>> {
    let buffers = Pool::<Vec<u8>>::default();
    let fill = |state: &mut State, item| {
        let mut buffer = buffers.take();
        buffer.clear();
        work(state, item, &mut buffer).map(|()| buffer)
    };
    let write = |buffer: Vec<u8>| {
        out.write_all(&buffer)?;
        buffers.put(buffer);
        Ok(())
    };
    pipeline(items, fill, write)
}

/// Renders the elements of a list by their index. `sizes` are about the bytes that each takes.
pub fn render_each(
    sizes: impl Iterator<Item = usize>,
    out: Sink<'_>,
    work: impl Fn(usize, &mut Vec<u8>) + Sync,
) -> Result<()> {
    render(batches(sizes, 256 << 10), out, |(): &mut (), batch, buffer| {
        batch.for_each(|index| work(index, buffer));
        Ok(())
    })
    .map(drop)
}

/// Sorts `items`, on many threads if there are enough of them.
pub fn sort_by_key<T: Send, Key: Ord>(items: &mut [T], key: impl Fn(&T) -> Key + Sync) {
    const FEW: usize = 8 << 10;
    if items.len() < FEW || jobs() == 1 {
        return items.sort_unstable_by_key(key);
    }
    // The stable sort finds the sorted pieces and only merges them.
    let pieces = items.chunks_mut(items.len().div_ceil(jobs()));
    for_each(pieces, |piece| piece.sort_unstable_by_key(&key));
    items.sort_by_key(key);
}

/// Cuts a list with the given `sizes` into runs of about `target` each.
pub fn batches(
    sizes: impl Iterator<Item = usize>,
    target: usize,
) -> std::vec::IntoIter<Range<usize>> {
    let mut batches: Vec<Range<usize>> = Vec::new();
    let mut filled = target;
    for (index, size) in sizes.enumerate() {
        match batches.last_mut() {
            Some(batch) if filled < target => batch.end += 1,
            _ => {
                batches.push(index..index + 1);
                filled = 0;
            }
        }
        filled += size;
    }
    batches.into_iter()
}

/// Things that workers borrow in turn. It grows to the most that were in use at once.
#[derive(Default)]
pub struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    /// The thing last put back, or a new one.
    pub fn take(&self) -> T {
        lock(&self.0).pop().unwrap_or_default()
    }

    /// Puts `thing` back.
    pub fn put(&self, thing: T) {
        lock(&self.0).push(thing);
    }

    /// Empties the pool.
    pub fn take_all(&self) -> Vec<T> {
        std::mem::take(&mut lock(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_on_any_number_of_threads() {
        for jobs in 1..=16 {
            let squares = with_jobs(jobs, || map(0..500u32, |n| Ok(n * n))).unwrap();
            assert!(squares.into_iter().eq((0..500).map(|n| n * n)));
        }
    }

    #[test]
    fn the_first_error_in_order_ends_an_endless_run() {
        let work = |n: u64| if n >= 40 { Err(Error::usage(n.to_string())) } else { Ok(()) };
        for jobs in [1, 2, 8] {
            assert_eq!(with_jobs(jobs, || map(0.., work)).unwrap_err().to_string(), "40");
        }
    }

    #[test]
    fn a_panic_reaches_the_caller() {
        let run =
            || with_jobs(4, || map(0..1000, |n| if n == 7 { panic!("on purpose") } else { Ok(n) }));
        assert!(std::panic::catch_unwind(run).is_err());
    }

    #[test]
    fn batches_cover_the_list() {
        let cut: Vec<_> = batches([1, 9, 20, 3, 3].into_iter(), 10).collect();
        assert_eq!(cut, [0..2, 2..3, 3..5]);
    }
}
