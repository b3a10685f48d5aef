//! Threads with room for the deepest nesting that is read, even in an unoptimised build.

use std::num::NonZero;
use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const STACK_BYTES: usize = 32 << 20;
/// Each holds a syntax tree, so this also bounds the memory.
const MAX_THREADS: usize = 4;

static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().ok()
});

/// None if no thread can be started.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    POOL.as_ref().map(|pool| pool.install(work))
}

/// Keeps the items' order. No thread is started for no items.
pub fn in_parallel<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let on_threads = || with_deep_stack(|| items.par_iter().map(&work).collect());
    (!items.is_empty())
        .then(on_threads)
        .flatten()
        .unwrap_or_else(|| items.iter().map(work).collect())
}
