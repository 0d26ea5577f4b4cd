//! A run's folder: its summary, kinds of failure, statistics and comparison. `docs/runs.md` describes the format.
//!
//! Each writer appends to notes of its own, so that none needs a lock. `summary.json` is the notes merged, and stands
//! for them where they are absent. The Python package writes the same files.

mod choice;
mod claim;
mod comparison;
mod episode;
mod follower;
mod outcome;
mod pairing;
mod plans;
mod recovery;
mod roll;
mod statistics;
mod summary;
mod table;
mod writer;

pub use choice::Choice;
pub use claim::Claim;
pub use comparison::{Change, Comparison, Difference, Pair};
pub use episode::{Episode, UNFINISHED};
pub use follower::{Follower, News, stamp};
pub use outcome::Outcome;
pub use pairing::{scene_name, scene_title};
pub use plans::FloorPlan;
pub use statistics::{Mean, is_lower_better};
pub use summary::{Summary, is_run};
pub use writer::{RunWriter, summarise};

pub const FORMAT_VERSION: u32 = 2;

const SUMMARY: &str = "summary.json";
const CLAIM: &str = "run.json";
const WRITERS: &str = "writers";
