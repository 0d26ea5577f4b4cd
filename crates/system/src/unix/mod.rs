pub mod files;
pub mod processes;
mod signals;
pub mod sockets;
mod watch;

pub use signals::Stops;
pub use watch::{Janitor, Watchdog};

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}
