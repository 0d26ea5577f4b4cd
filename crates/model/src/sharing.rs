//! Keys, share links and the audit log.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// People who sign in with a key that may see the board.
    #[default]
    Authorized,
    Public,
}

/// Times are in milliseconds since 1970.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub id: String,
    pub board: String,
    pub scope: Scope,
    pub created: i64,
    pub expires: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SharingOrder {
    /// Gives `Link`.
    Share {
        board: String,
        scope: Scope,
        expires: Option<i64>,
    },
    /// Gives `Shares`: those that still work, of one board or of all.
    Shares(Option<String>),
    Revoke(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SharingReply {
    /// Only the token's hash is kept, so this is the one time that `url` is known.
    Link { share: Share, url: String },
    /// With where the pages are served, if they are.
    Shares { shares: Vec<Share>, address: Option<String> },
}

/// What the audit log records of a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audited {
    Pin,
    Unpin,
    Delete,
    Undelete,
    Share,
    Revoke,
}

/// Who did something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Actor {
    /// At the window or the command line.
    #[default]
    Owner,
    /// By the name of their key.
    Person(String),
    Agent(String),
}
