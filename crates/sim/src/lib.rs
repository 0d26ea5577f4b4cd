//! The built-in simulator: a scene in rapier3d, an agent that moves and is scored as in Habitat, and a navigator's parts.
//!
//! Everything is in Habitat's frame: metres, +Y up, −Z forward. `docs/simulator.md` is the manual.

mod action;
mod camera;
mod color;
mod episode;
mod error;
mod habitat;
mod interior;
pub mod navigator;
mod navmesh;
mod rays;
mod rollout;
mod scene;
mod simulator;
mod task;
mod text;

pub use canvas_model::Action;
pub use episode::Episode;
pub use error::SimError;
pub use habitat::{Listing, episodes::Listed, stage::Stage};
pub use rollout::{Played, rollout};
pub use scene::Scene;
pub use simulator::{Metrics, Observation, Sensors, Simulator};
pub use task::Task;
