pub mod files;
pub mod processes;
pub mod sockets;
mod watch;

pub use watch::{Janitor, Watchdog};

/// Each needs a tokio runtime, and has `recv`.
pub mod signals {
    use std::io::Result;

    use tokio::signal::unix::{Signal, SignalKind, signal};

    pub fn interrupt() -> Result<Signal> {
        signal(SignalKind::interrupt())
    }

    pub fn terminate() -> Result<Signal> {
        signal(SignalKind::terminate())
    }

    pub fn hangup() -> Result<Signal> {
        signal(SignalKind::hangup())
    }
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}
