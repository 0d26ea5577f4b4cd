#![expect(unsafe_code, reason = "the standard library has none of these calls")]

pub mod files;
pub mod processes;
mod signals;
pub mod sockets;
mod watch;

use std::{
    io,
    os::windows::io::{FromRawHandle, OwnedHandle, RawHandle},
};

pub use signals::Stops;
pub use watch::{Janitor, Watchdog};

pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
///
/// It is null, or a call has just opened it.
unsafe fn owned(handle: RawHandle) -> io::Result<OwnedHandle> {
    // SAFETY: nothing else owns it.
    checked((!handle.is_null()).into()).map(|()| unsafe { OwnedHandle::from_raw_handle(handle) })
}
