//! A world's layers, as cards show them at a moment. The window and exports both read through this, so they agree.

mod beliefs;
mod cameras;
mod feeding;
mod gathering;
pub mod pictures;

pub use cameras::Cameras;
pub use feeding::{Feeding, Moment};
pub use gathering::{Engine, Gathering};
