//! Recordings: MCAP files that hold one world's layers. `docs/recordings.md` describes the format.
//!
//! A live file, a finished one and one cut short by a crash are all read the same way, front to back,
//! stepping over bulky rows. Other programs' logs are read in place by `canvas_bags`, behind the same [`Scanner`].

mod address;
mod budget;
mod cache;
mod error;
mod files;
mod foreign;
mod own;
mod recording;
mod records;
mod scanner;
mod source;
mod summary;
mod track;
mod writer;

pub use address::{Address, Seal};
pub use budget::{WORLD_BUDGET, next_to_thin, thin};
pub use cache::{Cache, Fetch, Newest, Weigh};
pub use canvas_bags::GLIMPSE_NANOS;
pub use error::{RecordingError, Result};
pub use files::files_of;
pub use foreign::{Survey, describe, is_foreign};
pub use recording::{LayerOverview, Overview, Recording, read_range};
pub use scanner::{Growth, Scanner};
pub use track::{Content, Sample, Track};
pub use writer::{DEFAULT_DISK_RESERVE, Writer, WriterOptions};

pub const FORMAT_VERSION: u32 = 1;

/// The MCAP profile, and the name of the metadata record that describes the world.
const PROFILE: &str = "agent_canvas";
