//! ZMQ has no `ipc://` here. So a socket is a port on loopback, its path is a file that holds its endpoint, and both
//! ends check whose process has the other.

pub use std::net::{TcpListener as Listener, TcpStream as Stream};
use std::{
    io::{self, ErrorKind},
    net::{Ipv4Addr, SocketAddr},
    path::Path,
    time::Duration,
};

use tempfile::TempDir;
pub use tokio::net::{TcpListener as AsyncListener, TcpStream as AsyncStream, tcp::OwnedReadHalf};
use windows_sys::Win32::{
    Foundation::ERROR_INSUFFICIENT_BUFFER,
    NetworkManagement::IpHelper::{GetExtendedTcpTable, TCP_TABLE_OWNER_PID_ALL},
    Networking::WinSock::AF_INET,
};

use super::processes::user_of;

const SCHEME: &str = "tcp://";
/// A port that nobody listens on is tried for two seconds.
const PATIENCE: Duration = Duration::from_millis(250);

pub fn folder() -> io::Result<TempDir> {
    super::files::private_scratch("agent-canvas-", &std::env::temp_dir())
}

pub fn bind(path: &Path) -> io::Result<Listener> {
    let listener = Listener::bind((Ipv4Addr::LOCALHOST, 0))?;
    std::fs::write(path, format!("{SCHEME}{}", listener.local_addr()?))?;
    listener.set_nonblocking(true).map(|()| listener)
}

pub fn connect(path: &Path) -> io::Result<Stream> {
    let address = endpoint(path)?.trim_start_matches(SCHEME).parse().map_err(io::Error::other)?;
    let stream = Stream::connect_timeout(&address, PATIENCE)?;
    stream.set_nodelay(true)?;
    if is_ours(address, stream.local_addr()?) { Ok(stream) } else { Err(ErrorKind::PermissionDenied.into()) }
}

pub fn endpoint(path: &Path) -> io::Result<String> {
    std::fs::read_to_string(path)
}

pub async fn accept_async(listener: &AsyncListener) -> io::Result<Option<AsyncStream>> {
    let (stream, peer) = listener.accept().await?;
    stream.set_nodelay(true)?;
    Ok(is_ours(peer, stream.local_addr()?).then_some(stream))
}

pub fn accept(listener: &Listener) -> io::Result<Stream> {
    let (stream, peer) = listener.accept()?;
    stream.set_nodelay(true)?;
    if is_ours(peer, stream.local_addr()?) { Ok(stream) } else { Err(ErrorKind::WouldBlock.into()) }
}

/// Whether a process of this user has the far end of a connection.
fn is_ours(far: SocketAddr, near: SocketAddr) -> bool {
    let end = |address: u32, port: u32| SocketAddr::from((address.to_ne_bytes(), u16::from_be(port as u16)));
    let table = connections();
    let rows = table[1..].as_chunks().0.iter().take(table[0] as usize);
    let mut owners = rows.filter_map(|&[_, address, port, other, other_port, process]| {
        (end(address, port) == far && end(other, other_port) == near).then(|| user_of(process).ok())?
    });
    user_of(std::process::id()).is_ok_and(|own| owners.any(|owner| owner == own))
}

/// A count, and then a `MIB_TCPROW_OWNER_PID` for each.
fn connections() -> Vec<u32> {
    let mut table = vec![0_u32; 4096];
    loop {
        let (start, mut bytes) = (table.as_mut_ptr().cast(), size_of_val(&*table) as u32);
        // SAFETY: it writes no more than so many bytes.
        match unsafe { GetExtendedTcpTable(start, &mut bytes, 0, AF_INET.into(), TCP_TABLE_OWNER_PID_ALL, 0) } {
            0 => return table,
            ERROR_INSUFFICIENT_BUFFER => table.resize(bytes as usize / 2, 0),
            _ => return vec![0],
        }
    }
}
