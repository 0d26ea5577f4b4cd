//! The geometry of snapping, aligning and laying out what stands on the canvas, and of flying between views.

mod body;
mod flight;
mod formations;
mod lining_up;
mod snapping;

pub use body::{Body, Plane, Span};
pub use flight::between;
pub use formations::{Formation, form};
pub use lining_up::{Axis, Side, align, distribute};
pub use snapping::{Snap, snap, snap_angle};
