//! The ZMQ wire and the processes at its other end; the commands that refresh boards; the engine as a service.

mod manifest;
mod output;
mod process;
mod refresh_command;
pub mod service;
pub mod wire;

pub use manifest::{Manifest, expand};
pub use output::log_tail;
pub use process::Process;
pub use refresh_command::{RefreshCommand, RefreshCommands};
