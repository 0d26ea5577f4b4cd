//! Hearing and speaking, through the system's own programs. Sound passes only through pipes, and is never stored.

mod microphone;
mod programs;
mod reciter;
mod sentences;

pub(crate) use microphone::Microphone;
pub use programs::Role;
pub(crate) use reciter::Reciter;
pub use sentences::sentences;
