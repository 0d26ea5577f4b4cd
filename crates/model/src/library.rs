//! What is kept beside the canvas: boards' earlier versions, and templates.

use serde::{Deserialize, Serialize};

use crate::PlacedBoard;

/// A person's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LibraryOrder {
    /// Gives `Versions`, newest first.
    Versions(String),
    /// Gives `Version`.
    Version {
        board: String,
        number: u64,
    },
    /// Gives `Versions`: the last of each board that has been deleted, newest first.
    Deleted,
    /// Gives `Templates`.
    Templates,
    /// Makes a saved board for this agent, and hands it the template's setup prompt. Gives `Made`.
    FromTemplate {
        template: String,
        agent: String,
    },
    /// Keeps a board's structure, without its data, as a template. Gives `Templates` with that one.
    ToTemplate {
        board: String,
        name: String,
    },
    /// Gives `Templates` with the one that this manifest holds.
    Import(String),
    /// Gives `Manifest`.
    Export(String),
    DeleteTemplate(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LibraryReply {
    Versions(Vec<VersionSummary>),
    Version(Box<PlacedBoard>),
    Templates(Vec<TemplateSummary>),
    /// The new board's id.
    Made(String),
    Manifest(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionSummary {
    pub board: String,
    pub number: u64,
    pub title: String,
    /// When it was written, in milliseconds since 1970.
    pub updated: i64,
    pub components: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemplateSummary {
    pub id: String,
    pub name: String,
    pub description: String,
    pub icon: String,
    pub tags: Vec<String>,
    pub is_built_in: bool,
}
