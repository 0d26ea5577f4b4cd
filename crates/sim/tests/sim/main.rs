//! One binary for all of the simulator's tests, so that it links once.

mod apartment;
mod descriptions;
mod habitat;
mod houses;
mod movement;
mod rollout;
