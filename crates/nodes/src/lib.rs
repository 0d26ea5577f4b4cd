//! The node types that are built in. `docs/nodes.md` is the manual.
//!
//! A node type is a module with an `add`, and a line in `TYPES`. What they need from outside is a run's [`Host`].

mod environment;
mod glue;
mod host;
mod language;
mod memory;
mod navigation;
mod replies;
pub mod script;
mod settings;
mod values;
mod viewers;
mod world;

use canvas_graph::{Graph, Registry};
pub use environment::{Simulators, episode_log, reset::ID as RESET, step::ID as STEP};
pub use host::{Host, Lent, Place};
pub use language::model::{ID as MODEL, model_of};
pub use replies::{Replies, Reuse, Tally};
pub use values::numbers;
pub use world::News;

const TYPES: &[fn(&mut Registry)] = &[
    environment::observe::add,
    environment::reset::add,
    environment::step::add,
    environment::truth::add,
    glue::choose::add,
    glue::compare::add,
    glue::constant::add,
    glue::pick::add,
    glue::recent::add,
    glue::route::add,
    language::describe::add,
    language::history::add,
    language::model::add,
    language::parse_action::add,
    language::parse_text::add,
    language::template::add,
    navigation::follow::add,
    navigation::frontiers::add,
    navigation::map::add,
    navigation::plan::add,
    navigation::points::add,
    viewers::cloud::add,
    viewers::frontiers::add,
    viewers::images::add,
    viewers::map::add,
    viewers::metrics::add,
    viewers::path::add,
    viewers::scalar::add,
    viewers::texts::add,
    viewers::trajectory::add,
];

/// The demo's navigator.
pub const POINTNAV: &str = include_str!("../../../examples/graphs/pointnav.json");

pub const EXAMPLES: [(&str, &str); 4] = [
    ("pointnav", POINTNAV),
    ("oracle", include_str!("../../../examples/graphs/oracle.json")),
    ("explore", include_str!("../../../examples/graphs/explore.json")),
    ("language", include_str!("../../../examples/graphs/language.json")),
];

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    TYPES.iter().for_each(|add| add(&mut registry));
    registry
}

/// Whether a run of it will define its own world.
pub fn has_environment(graph: &Graph) -> bool {
    graph.levels().iter().flat_map(|level| &level.nodes).any(|node| node.is(RESET))
}
