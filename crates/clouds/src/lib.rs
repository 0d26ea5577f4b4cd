//! Levels of detail for clouds that are larger than memory, kept on disk. `docs/large-clouds.md` describes them.
//!
//! A [`Tree`]'s leaves hold each point once, and every other node holds a sample of its children. A [`Grove`] keeps
//! the trees of a layer as its rows come, and [`Nodes`] chooses and loads the few nodes that a view needs.

mod build;
mod cache;
mod grove;
mod levels;
mod nodes;
mod rows;
mod split;
mod survey;
mod tree;

pub use cache::DiskCache;
pub use grove::Grove;
pub use nodes::{Cut, Nodes};
pub use rows::{Shown, exceed, show_attribute};
pub use tree::{Node, Tree};

/// Called on another thread when there is something new to show.
pub type Wake = std::sync::Arc<dyn Fn() + Send + Sync>;
