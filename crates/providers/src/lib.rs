//! Calls to language and speech models, and the settings that name them. Nothing is contacted but what those name.
//!
//! [`Settings::read`] reads a home's file, [`Settings::open`] gives a [`Caller`] for one of its models, and that makes calls.

mod call;
mod editing;
mod failure;
mod http;
mod keys;
mod message;
mod settings;
mod speech;
mod wire;

pub use call::{Caller, Progress};
pub use editing::{add_model, choose_default, remove_model};
pub use failure::Failure;
pub use http::http_client;
pub use keys::{Keys, lend, lending};
pub use message::*;
pub use settings::*;
