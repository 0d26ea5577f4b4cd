//! One binary for all of the nodes' tests, so that it links once.

mod examples;
// The simulator's own tests use more of it.
#[allow(dead_code)]
#[path = "../../../sim/tests/sim/houses.rs"]
mod houses;
mod navigator;
mod playing;
