//! The parts of an agent that maps with depth and odometry, and plans through whatever it has not yet seen blocked.
//!
//! They work in the frame of the episode's start, and have no access to the scene. They do not look for stairs.
//! `examples/graphs/pointnav.json` puts them together.

mod follower;
mod frontiers;
mod mapper;
mod odometry;
mod planner;
mod route;
mod search;
mod storey;

pub use follower::{ARRIVED, Follower};
pub use frontiers::{Explorer, Frontiers};
pub use mapper::{Map, Mapper};
pub use odometry::Body;
pub use planner::{Plan, Planner};
