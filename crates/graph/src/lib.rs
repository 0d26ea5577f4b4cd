//! Agents as dataflow graphs: files, checks, edits and the executor. It knows no domain, and does no I/O.

mod audit;
pub mod board;
mod catalogue;
mod check;
mod document;
mod edit;
mod flat;
pub mod layout;
pub mod limits;
mod loops;
mod run;
mod value;
mod wire;

pub use audit::{Audit, Leak, WireEnd, audit};
pub use catalogue::*;
pub use check::{Problem, ProblemKind, check};
pub use document::*;
pub use edit::*;
pub use flat::{Flat, FlatEdge, FlatNode, flat_id};
pub use run::*;
pub use value::*;
pub use wire::{Wire, WireKind};

pub type Json = serde_json::Value;
pub type Settings = serde_json::Map<String, Json>;
