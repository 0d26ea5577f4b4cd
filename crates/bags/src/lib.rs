//! ROS 2 and Foxglove logs to layers, read in place.
//!
//! `storage` finds messages in MCAP and SQLite files, `schema` decodes them to values, and `convert` makes rows of
//! those. Opening a log reads a sample of it, from which `plan` and `clock` settle what must be known ahead.

mod bounds;
mod clock;
mod convert;
mod cursor;
mod describe;
mod fields;
mod glimpse;
mod namespaces;
mod piece;
mod plan;
mod reader;
mod sample;
mod schema;
mod storage;
mod survey;
mod topic;
mod warnings;

pub use describe::describe;
pub use glimpse::GLIMPSE_NANOS;
pub use piece::{Content, Piece, Stored};
pub use reader::Reader;
pub use storage::{files_of, is_log};

/// The error is a cause in one line. The caller adds the file's name.
pub type Result<T> = std::result::Result<T, String>;
