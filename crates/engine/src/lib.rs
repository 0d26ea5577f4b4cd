//! The engine: it applies commands, persists what they change, and publishes events.
//!
//! One thread owns the state. Whatever can take long (compressing, parsing, simulating) runs on other
//! threads and reports back. Sockets are the gateway's job.

mod agent_worlds;
mod agents;
mod archive;
mod arrange;
mod assistant;
mod budget;
mod canvas;
mod claim;
mod closing;
mod commands;
mod compare;
mod comparisons;
mod demo;
mod editing;
mod episode;
mod evals;
mod fields;
mod graphs;
mod guests;
mod handle;
mod home;
mod import;
mod layer_board;
mod library;
mod mail;
mod manager;
mod navigation;
mod peers;
mod presenting;
mod reach;
mod recorder;
mod refresh;
mod run;
mod settings;
pub mod sharing;
mod showcase;
mod stream;
mod studio;
mod subscribers;
mod tabs;
mod tours;
mod traces;
mod windows;
mod writes;

pub use assistant::{Assistance, Assistant};
pub use claim::Claim;
pub use handle::{Connection, Engine, Handle, Options, Respond, STOPPED, Session};
pub use home::Home;
pub use run::write_rollout;
pub use stream::Inlet;
pub use subscribers::Delivery;
