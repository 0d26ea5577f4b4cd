//! Two runs side by side: what a comparison's board holds, and two recordings of one episode as one world.

mod compared;
mod joining;
mod sheet;

pub use compared::Compared;
pub use joining::{Copier, Joined, look_at};
pub use sheet::{CHANGES, COMPARISON_KIND, Couple, Head, MetricRow, SceneRow, Sheet};
