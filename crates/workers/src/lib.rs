//! The ZMQ wire, and the processes at its other end.

mod manifest;
mod output;
mod process;
pub mod wire;

pub use manifest::Manifest;
pub use output::log_tail;
pub use process::Process;
