//! The ZMQ wire, and the processes at its other end.

pub mod wire;
