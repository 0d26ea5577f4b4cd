//! One who sits beside a run's graph, and may act in its place.

use anyhow::Result;
use canvas_graph::{Graph, Value};
use canvas_nodes::Host;

/// What happens next. After all but the first two, the pilot is asked again.
pub enum Cue {
    Fire,
    /// The environment gets this action in place of the graph's.
    Overrule(Value),
    /// The environment gets this action, and the graph stays where it is.
    ActAlone(Value),
    Edit(Box<Graph>),
    Warn(String),
    Wait,
    Pause,
    Stop,
}

pub trait Pilot: Send {
    /// Before each iteration of a loop, and before each action, which is then the `wish`. It may wait, but only briefly,
    /// since the run hears no orders meanwhile. An error ends the run.
    fn cue(&mut self, wish: Option<&Value>, host: &Host) -> Result<Cue>;

    /// The run then keeps no pace, and passes its breakpoints.
    fn is_hurried(&self) -> bool;

    /// The run has ended without a failure or a stop.
    fn land(&mut self, host: &Host) -> Result<()>;
}
