//! Finds the best variant of a graph by successive halving. `docs/search.md` is the manual.
//!
//! A [`Space`] gives the variants. Each has an ordinary run, which every round extends, so no episode is played twice.

pub mod board;
mod change;
pub mod folder;
mod halving;
pub mod limits;
mod order;
mod planning;
mod playing;
mod record;
mod report;
mod space;
mod variants;

pub use change::Change;
pub use halving::{Judge, Round, Standing, rounds};
pub use order::{Order, Source};
pub use playing::Search;
pub use record::*;
pub use report::{figure, signed};
pub use space::{Choice, Space};
