//! Draws a [`Scene`]: meshes, points, lines and quads that share one depth buffer.
//!
//! It knows nothing of worlds, boards or time. Other plugins describe each frame in f64 canvas
//! coordinates, and only camera-relative numbers reach the GPU.

mod assets;
mod backdrop;
mod clip;
mod governor;
mod gpu;
mod ground;
mod lens;
mod lines;
mod meshes;
mod pages;
mod parts;
mod pick;
mod plugin;
mod points;
mod quads;
mod refinement;
mod renderer;
mod scene;
pub mod shaders;
mod sheets;
mod stopwatch;
mod strokes;
mod textures;
mod thinning;
mod trees;

pub use assets::{Lines, Model, Picture};
pub use clip::Clip;
pub use governor::{Detail, Governor};
pub use gpu::{Gpu, NO_ADAPTER, PointPath};
pub use lens::{Lens, Projection};
pub use pick::Hit;
pub use plugin::{Capture, RenderPlugin, SceneSystems, canvas_camera};
pub use refinement::Refinement;
pub use renderer::Renderer;
pub use scene::*;
pub use sheets::{Painting, Sheet};
pub use stopwatch::FrameCosts;
pub use trees::TreeDraw;
