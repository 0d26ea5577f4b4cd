//! The engine's socket, and the client at its other end.

mod client;
mod server;
mod wire;

pub use client::{Client, Gone, attach, is_running, stop};
pub use server::serve;
