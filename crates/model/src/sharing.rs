//! Keys, share links and the audit log.

use std::{collections::BTreeMap, net::SocketAddr};

use serde::{Deserialize, Serialize};

use crate::Audience;

/// In a person's key, this stands for every agent, and for the boards that have none.
pub const EVERY_AGENT: &str = "*";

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
    /// Gives `Key`.
    AddKey {
        name: String,
        holder: KeyHolder,
    },
    /// Gives `Keys`: those that still work.
    Keys,
    RevokeKey(String),
    /// Gives `Audit`: this many of the latest entries, oldest first.
    Audit(usize),
    /// Serves pages for as long as the connection that asks lasts. Gives `Serving`.
    Serve(WebPort),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WebPort {
    pub address: SocketAddr,
    /// What browsers call it, where that is not its address.
    pub public_url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SharingReply {
    /// Only the token's hash is kept, so this is the one time that `url` is known.
    Link {
        share: Share,
        url: String,
    },
    /// With where the pages are served, if they are.
    Shares {
        shares: Vec<Share>,
        address: Option<String>,
    },
    /// As with a link, this is the one time that `token` is known.
    Key {
        key: AccessKey,
        token: String,
    },
    Keys(Vec<AccessKey>),
    Audit(Vec<AuditEntry>),
    Serving {
        address: SocketAddr,
        url: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessKey {
    pub name: String,
    pub holder: KeyHolder,
    pub created: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KeyHolder {
    Agent(String),
    /// By agent, or under [`EVERY_AGENT`].
    Person(BTreeMap<String, Clearance>),
}

/// What a key may do with an agent's boards. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clearance {
    /// Reads those whose audience is the roster.
    Sees,
    /// Reads, writes and refreshes all.
    Operates,
    /// Pins, shares and deletes. No agent has this.
    Owns,
}

impl Clearance {
    pub fn name(self) -> &'static str {
        ["sees", "operates", "owns"][self as usize]
    }

    pub fn reaches(self, audience: Audience) -> bool {
        self > Self::Sees || audience == Audience::Roster
    }
}

impl AccessKey {
    pub fn clearance(&self, agent: Option<&str>) -> Option<Clearance> {
        match &self.holder {
            KeyHolder::Agent(own) => (agent == Some(own)).then_some(Clearance::Operates),
            KeyHolder::Person(all) => agent.and_then(|agent| all.get(agent)).max(all.get(EVERY_AGENT)).copied(),
        }
    }

    pub fn is_personal(&self) -> bool {
        matches!(self.holder, KeyHolder::Person(_))
    }

    /// Whether it signs in a person who may see a board of this agent and audience.
    pub fn opens(&self, agent: Option<&str>, audience: Audience) -> bool {
        self.is_personal() && self.clearance(agent).is_some_and(|clearance| clearance.reaches(audience))
    }

    pub fn actor(&self) -> Actor {
        match &self.holder {
            KeyHolder::Agent(agent) => Actor::Agent(agent.clone()),
            KeyHolder::Person(_) => Actor::Person(self.name.clone()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub time: i64,
    pub by: Actor,
    pub deed: Audited,
    /// A board's id, or a key's name.
    pub subject: String,
    /// Which link, or what the key may do.
    pub detail: String,
}

/// What the audit log records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audited {
    Pin,
    Unpin,
    Delete,
    Undelete,
    Share,
    Revoke,
    AddKey,
    RevokeKey,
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

impl Scope {
    pub fn name(self) -> &'static str {
        ["authorized", "public"][self as usize]
    }
}

impl std::fmt::Display for KeyHolder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Agent(agent) => write!(f, "is the agent {agent}"),
            Self::Person(all) => {
                let each: Vec<_> = all.iter().map(|(agent, may)| format!("{} {agent}", may.name())).collect();
                f.write_str(&each.join(", "))
            }
        }
    }
}
