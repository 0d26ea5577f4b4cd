//! One binary for all of the nodes' tests, so that it links once.

mod environments;
mod examples;
mod glue;
// The simulator's own tests use more of it.
#[allow(dead_code)]
#[path = "../../../sim/tests/sim/houses.rs"]
mod houses;
mod language;
mod navigator;
mod playing;
mod script;
mod viewers;
mod workers;
