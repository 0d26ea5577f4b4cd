//! The engine's socket, and the client at its other end.

mod client;
mod remote;
mod server;
mod wire;

pub use client::{Client, Gone, attach, is_running, stop};
pub use remote::{HISTORY_TASK, attach_remote, attach_remote_in};
pub use server::serve;
