//! Connections between one user's processes, which find each other by a path in a private folder.

pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};
use std::{fs::Permissions, io, os::unix::fs::PermissionsExt, path::Path};

use tempfile::TempDir;
pub use tokio::net::{UnixListener as AsyncListener, UnixStream as AsyncStream, unix::OwnedReadHalf};

pub fn folder() -> io::Result<TempDir> {
    // A socket's whole path must fit 104 bytes. XDG_RUNTIME_DIR is not used: it goes at logout.
    let parent = Some(std::env::temp_dir()).filter(|path| path.as_os_str().len() < 64).unwrap_or("/tmp".into());
    super::files::private_scratch("agent-canvas-", &parent)
}

/// It does not block.
pub fn bind(path: &Path) -> io::Result<Listener> {
    let listener = Listener::bind(path)?;
    std::fs::set_permissions(path, Permissions::from_mode(0o600))?;
    listener.set_nonblocking(true).map(|()| listener)
}

pub fn connect(path: &Path) -> io::Result<Stream> {
    Stream::connect(path)
}

/// What ZMQ calls it, once it is bound.
pub fn endpoint(path: &Path) -> io::Result<String> {
    Ok(format!("ipc://{}", path.display()))
}

/// Gives nothing for a connection of another user.
pub async fn accept_async(listener: &AsyncListener) -> io::Result<Option<AsyncStream>> {
    let stream = listener.accept().await?.0;
    Ok((stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw()).then_some(stream))
}

pub fn accept(listener: &Listener) -> io::Result<Stream> {
    Ok(listener.accept()?.0)
}
