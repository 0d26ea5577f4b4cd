//! The engine's end of `docs/wire.md`.

mod entries;
mod header;
mod link;
mod messages;
mod packed;
pub mod token;

pub use entries::{Logged, Scalars, entries, spans};
pub use header::Header;
pub use link::{Link, Parcel, Reader, Socket};
pub use messages::{Call, Hello, Outgoing, StreamId};
pub use serde_json::Value;

pub const VERSION: u32 = 1;
/// In the folder of the engine's own socket.
pub const SOCKET_NAME: &str = "workers.sock";
pub const MESSAGE_BYTES: usize = 256 << 20;
/// What a worker may have unacknowledged.
pub const WINDOW_BYTES: usize = 32 << 20;
pub const WINDOW_MESSAGES: usize = 1024;
