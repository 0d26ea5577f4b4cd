//! Plays a graph over a set of episodes, and writes a run. It needs no engine. `docs/evaluating.md` is the manual.
//!
//! [`Evaluation::check`] refuses a bad [`Request`] and writes nothing, and [`Evaluation::play`] carries it out.
//! A run's settings hold no machine's paths, so episodes that are played elsewhere, into another folder, fit it.

mod cluster;
mod episodes;
mod evaluation;
mod ledger;
mod player;
mod policy;
mod progress;
mod queue;
mod request;
mod settings;
mod site;
mod tape;
mod thinning;
mod trace;
mod workers;

pub use cluster::{Cluster, serve_task};
pub use episodes::name_of;
pub use evaluation::Evaluation;
pub use progress::Progress;
pub use request::{Keep, Request, Seeds, Shard, Site};

pub mod limits {
    pub const SEEDS: u64 = 1_000_000;
    pub const WORKERS: usize = 256;
    /// Of one episode.
    pub const SECONDS: f64 = 1e6;
}

fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Enough of a digest to tell things apart.
fn hex(digest: &[u8]) -> String {
    digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

/// As part of a file's name.
fn plain(name: &str) -> String {
    name.chars().take(40).map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}
