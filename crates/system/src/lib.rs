//! What differs between Unix and Windows. Both modules have the same items, and Unix's say what they are for.

pub mod memory;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// What a process is asked to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plea {
    Interrupt,
    /// Python prints its stack.
    SayWhere,
    End,
}
