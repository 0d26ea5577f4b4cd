//! Each kind of component is one module, and one line of [`KINDS`].

mod card;
mod chart;
mod checklist;
mod comparison;
mod controls;
mod countdown;
mod diagram;
mod diff;
mod document;
mod embed;
pub mod field;
mod form;
mod gauge;
mod graph;
mod html;
mod image;
mod json;
mod kpi;
mod kv;
mod layout;
mod log;
mod markdown;
mod metric;
mod progress;
pub(crate) mod prompt;
mod readout;
pub(crate) mod rows;
mod spellings;
pub(crate) mod status;
mod table;
mod timeline;
mod trace;
mod tree;

use canvas_model::Addition;
use serde_json::Value;

pub use self::spellings::completed_patch;
pub(crate) use self::{chart::round_step, image::decode as decode_image, table::Controls};
use crate::cards::{Content, Reader};

/// The error is a sentence, without its full stop, that names the field.
pub type Read = fn(&Value, &mut Reader) -> Result<Box<dyn Content>, String>;
/// From a component's data and an agent's `append`, what goes at the end of which lists.
/// It costs the size of the addition and not of the data. The error shows a valid example.
pub type Append = fn(&Value, Value) -> Result<Vec<Addition>, String>;

pub struct Kind {
    pub name: &'static str,
    /// For agents: what it is good for, and the fields that the example leaves out.
    pub about: &'static str,
    /// Valid data, as JSON.
    pub example: &'static str,
    pub read: Read,
    pub append: Option<Append>,
}

pub const KINDS: &[&Kind] = &[
    &metric::KIND,
    &kpi::KIND,
    &table::KIND,
    &chart::KIND,
    &log::KIND,
    &kv::KIND,
    &card::KIND,
    &status::KIND,
    &progress::KIND,
    &form::KIND,
    &markdown::KIND,
    &timeline::KIND,
    &checklist::KIND,
    &gauge::KIND,
    &countdown::KIND,
    &image::KIND,
    &diff::KIND,
    &tree::KIND,
    &layout::KIND,
    &json::KIND,
    &diagram::KIND,
    &html::KIND,
    &embed::KIND,
    &trace::KIND,
    &graph::KIND,
];

/// Only the engine has their data, so agents are not told of them.
const ENGINES_OWN: &[&Kind] = &[&comparison::KIND, &field::KIND];

pub fn find(name: &str) -> Option<&'static Kind> {
    KINDS.iter().chain(ENGINES_OWN).copied().find(|kind| kind.name.eq_ignore_ascii_case(name.trim()))
}

pub fn names() -> Vec<&'static str> {
    KINDS.iter().map(|kind| kind.name).collect()
}
