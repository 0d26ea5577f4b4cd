//! A viewer's connection to an engine on another machine. It looks like a local one, because the recordings are copied.

mod copying;
mod dealer;
mod line;
pub(crate) mod messages;
mod mirror;
mod relay;
mod replica;

use std::{
    net::{SocketAddr, TcpStream, ToSocketAddrs},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use canvas_engine::{Connection, Options};

use self::{mirror::Mirror, relay::Relay, replica::Folder};

/// The id of the task that lasts until each recording has been copied as far as it reached when the viewer came.
pub const HISTORY_TASK: u32 = u32::MAX;
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);

/// Attaches to the engine that listens at `HOST:PORT`, and comes back by itself whenever the link or the engine does.
/// The first message is a snapshot.
pub fn attach_remote(address: &str, token: &str) -> Result<Connection> {
    attach_remote_in(address, token, &std::env::temp_dir(), Options::from_environment()?.disk_reserve)
}

/// As [`attach_remote`], with the copies under `folder`, on whose disk they leave `reserve` bytes free.
pub fn attach_remote_in(address: &str, token: &str, folder: &Path, reserve: u64) -> Result<Connection> {
    let attach = || {
        let endpoint = reach(address.strip_prefix("tcp://").unwrap_or(address))?;
        let copies = Folder::create(folder).with_context(|| format!("no folder for copies in {}", folder.display()))?;
        Relay::start(address, endpoint, token, Mirror::new(copies, reserve))
    };
    attach().with_context(|| format!("the engine at {address}"))
}

/// ZMQ would try for ever, and never say why it fails.
fn reach(address: &str) -> Result<SocketAddr> {
    let mut failure = anyhow!("the name has no address");
    for candidate in address.to_socket_addrs().context("it must be HOST:PORT, with a known host")? {
        match TcpStream::connect_timeout(&candidate, CONNECT_PATIENCE) {
            Ok(_) => return Ok(candidate),
            Err(error) => failure = anyhow!("{error}; is `agent-canvas serve --listen` running, and the tunnel open?"),
        }
    }
    Err(failure)
}
