#![expect(unsafe_code, reason = "the standard library has none of these calls")]

pub mod files;
pub mod processes;
pub mod sockets;
mod watch;

use std::{
    io,
    os::windows::io::{FromRawHandle, OwnedHandle, RawHandle},
};

pub use watch::{Janitor, Watchdog};

pub mod signals {
    pub use tokio::signal::windows::{ctrl_break as terminate, ctrl_c as interrupt, ctrl_close as hangup};
}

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
