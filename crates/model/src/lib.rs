//! Boards, worlds, layers, commands and events: plain data, with no I/O.

mod array;
mod board;
mod check;
mod geometry;
mod layer;
pub mod limits;
mod payload;
mod protocol;
mod view;
mod world;

pub use array::Array;
pub use board::*;
pub use check::Refusal;
pub use geometry::*;
pub use layer::*;
pub use payload::*;
pub use protocol::*;
pub use view::*;
pub use world::*;
