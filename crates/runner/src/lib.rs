//! Runs a graph with its node sets, and records it. It needs no engine.
//!
//! A [`Shelf`] has a home's node types. [`Run::start`] gives a graph a thread and a watchdog, and what it records goes to
//! an [`Output`]. Whoever steps an executor alone can still record it, with a [`Recorder`].

mod driver;
mod events;
mod files;
mod hooks;
mod output;
mod pictures;
mod pilot;
mod recorder;
mod run;
mod scribe;
mod setting;
mod shelf;
mod showing;

pub use canvas_files::write as write_whole;
pub use events::{EVENT_TYPES, Events, Page};
pub use files::{is_graph_file, read_graph, read_graph_bytes};
pub use hooks::hook_commands;
pub use output::{FileOutput, Output};
pub use pilot::{Cue, Pilot};
pub use recorder::{Recorder, TROUBLE_PATH, recorded_board, title_of};
pub use run::{Launch, Run, refusal_of};
pub use setting::{Setting, find_node, setting_edit};
pub use shelf::{Shelf, Stock};
