//! OTLP: requests and files to spans, the receiver, and the export of our own spans.

mod batch;
#[cfg(feature = "network")]
pub mod export;
mod file;
mod json;
mod protobuf;
#[cfg(feature = "network")]
mod receiver;

pub use batch::{Batch, Encoding, Unreadable};
pub use file::{TraceFile, is_trace_file};
#[cfg(feature = "network")]
pub use receiver::{Receiver, bind};
