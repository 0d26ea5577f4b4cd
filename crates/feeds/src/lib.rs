//! A world's layers, as cards show them at a moment. The window and exports both read through this, so they agree.

mod beliefs;
mod feeding;
pub mod pictures;

pub use feeding::{Feeding, Moment};
