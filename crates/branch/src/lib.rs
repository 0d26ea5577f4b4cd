//! Goes on live from a step of a recording. `docs/branching.md` is the manual.
//!
//! Nothing is saved of a simulator or a node. An [`Original`] is played again from its reset, with its own actions and
//! model replies, and each step is checked against it. That restores what no snapshot could reach, such as a Python
//! object or another program's physics. A [`Branch`] is that run, and a [`Wheel`] steers it from there.

mod fork;
mod offer;
mod original;
mod pilot;
mod plan;
mod sources;
mod wheel;

pub use fork::{BRANCH_COLOR, FORK_SECONDS, FORK_TEXT, ORIGINAL_END, ORIGINAL_SECONDS};
pub use offer::{Offer, Prompt};
pub use original::Original;
pub use plan::{Branch, Request, edit_graph};
pub use sources::Moved;
pub use wheel::{Gauge, Wheel};
