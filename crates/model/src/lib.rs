//! Boards, worlds, layers, commands and events: plain data, with no I/O.

mod agent;
mod array;
mod beliefs;
mod board;
mod check;
mod edit;
mod geometry;
mod layer;
mod layout;
pub mod limits;
mod payload;
mod protocol;
pub mod spreadsheet;
mod view;
mod worker;
mod world;

pub use agent::*;
pub use array::Array;
pub use beliefs::*;
pub use board::*;
pub use check::Refusal;
pub use edit::*;
pub use geometry::*;
pub use layer::*;
pub use layout::*;
pub use payload::*;
pub use protocol::*;
pub use view::*;
pub use worker::*;
pub use world::*;
