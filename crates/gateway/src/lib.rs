//! The engine's sockets, for viewers, tools and workers, and the client at the other end.

mod calls;
mod client;
mod remote;
mod router;
mod server;
mod viewers;
mod web;
mod wire;

pub use calls::{Deliver, RunTool};
pub use canvas_workers::wire::Call;
pub use client::{Client, Gone, attach, is_running, stop};
pub use remote::{HISTORY_TASK, attach_remote, attach_remote_in};
pub use server::{Workers, listen_address, serve, serve_all, serve_with};
pub use web::{OpenSite, Site, Web};
