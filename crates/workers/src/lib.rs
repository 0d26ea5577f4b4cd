//! The ZMQ wire and the processes at its other end; the commands that refresh boards; the engine as a service.

mod callee;
mod manifest;
mod output;
mod process;
mod refresh_command;
mod secrets;
pub mod service;
pub mod wire;

pub use callee::{Callee, Message, Patience, Raised};
pub use manifest::{Manifest, expand};
pub use output::{cause_of_exit, log_tail, relay};
pub use process::Process;
pub use refresh_command::{RefreshCommand, RefreshCommands};
