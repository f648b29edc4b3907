//! What the reads of one command share: its options, and what earlier files have taught.

use std::any::Any;
use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use hashbrown::{DefaultHashBuilder, HashSet};

use crate::io::parallel::lock;

/// How to read a file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Binaries or debug information that describe the counters of correlated raw profiles.
    pub binaries: Vec<PathBuf>,
    /// Directories that hold more of those, under `.build-id`.
    pub debug_directories: Vec<PathBuf>,
    /// Read a profile that has a MemProf section, without that section.
    pub drop_memprof: bool,
}

/// The reading of many files.
#[derive(Default)]
pub struct Session {
    /// How to read them.
    pub options: ReadOptions,
    /// If not, there is no point in remembering a file for the next.
    pub has_many_files: bool,
    memories: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Session {
    /// A session that is to read so many `files`.
    pub fn new(options: ReadOptions, files: usize) -> Session {
        Session { options, has_many_files: files > 1, memories: Mutex::default() }
    }

    /// The session's one `T`, in which a reader remembers things from file to file.
    pub fn memory<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut memories = lock(&self.memories);
        memories.iter().find_map(|memory| memory.clone().downcast().ok()).unwrap_or_else(|| {
            let memory = Arc::new(T::default());
            memories.push(memory.clone());
            memory
        })
    }
}

/// The things used last. It starts small, and grows when one is missed that it has let go.
pub struct Recent<T> {
    hasher: DefaultHashBuilder,
    state: Mutex<State<T>>,
}

struct State<T> {
    /// With their fingerprints, the latest first.
    kept: VecDeque<(u64, Arc<T>)>,
    room: usize,
    forgotten: HashSet<u64>,
}

const MOST_KEPT: usize = 1024;

/// How many things with one fingerprint are kept, and so compared with a new file.
const MOST_ALIKE: usize = 8;

impl<T> Default for Recent<T> {
    fn default() -> Recent<T> {
        let state = State { kept: VecDeque::new(), room: 3, forgotten: HashSet::new() };
        Recent { hasher: DefaultHashBuilder::default(), state: Mutex::new(state) }
    }
}

impl<T> Recent<T> {
    /// A thing with this fingerprint that `matches`. The fingerprint alone proves nothing.
    pub fn find(&self, fingerprint: impl Hash, matches: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        let key = self.hasher.hash_one(fingerprint);
        let alike: Vec<_> =
            lock(&self.state).kept.iter().filter(|kept| kept.0 == key).cloned().collect();
        let found = alike.into_iter().find(|(_, thing)| matches(thing))?;
        let mut state = lock(&self.state);
        state.kept.retain(|(_, thing)| !Arc::ptr_eq(thing, &found.1));
        state.kept.push_front(found.clone());
        Some(found.1)
    }

    /// Keeps `thing` for a while.
    pub fn keep(&self, fingerprint: impl Hash, thing: T) -> Arc<T> {
        let (key, thing) = (self.hasher.hash_one(fingerprint), Arc::new(thing));
        let mut state = lock(&self.state);
        if state.forgotten.remove(&key) {
            state.room = MOST_KEPT.min(state.room + 1);
        }
        state.kept.push_front((key, thing.clone()));
        let mut alike = 0;
        state.kept.retain(|kept| {
            alike += usize::from(kept.0 == key);
            kept.0 != key || alike <= MOST_ALIKE
        });
        while state.kept.len() > state.room
            && let Some((oldest, _)) = state.kept.pop_back()
        {
            state.forgotten.insert(oldest);
        }
        thing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn things_that_take_turns_end_up_all_kept() {
        let recent = Recent::default();
        let misses = || {
            let is_missed = |&n: &u32| recent.find(n / 2, |&kept| kept == n).is_none();
            (0..40).filter(is_missed).inspect(|&n| _ = recent.keep(n / 2, n)).count()
        };
        let rounds: Vec<usize> = (0..6).map(|_| misses()).collect();
        assert_eq!((rounds[0], rounds[5]), (40, 0), "{rounds:?}");
    }
}
