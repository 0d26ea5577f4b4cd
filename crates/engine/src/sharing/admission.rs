//! Who is asking, and whether they may see a board.

use anyhow::Result;
use canvas_model::*;
use canvas_store::sharing::Issued;

use super::{Desk, links::has_expired, tokens};
use crate::{canvas::Canvas, writes::now};

pub const SIGN_IN_SECONDS: i64 = 30 * 24 * 3600;

#[derive(Clone)]
pub enum Credential {
    None,
    Key(String),
    /// What [`Desk::sign_in`] gave.
    SignIn(String),
}

/// How a visitor comes to a board.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Entrance {
    /// By its token.
    Link(String),
    /// By the board's id, which takes a key that may see it.
    Board(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    SignInRequired,
    KeyRevoked,
    NotAuthorized,
    NotFound,
    Revoked,
    Expired,
}

/// Leave to see one board, which holds until it ends or [`super::News::Access`] comes.
#[derive(Clone, Debug)]
pub struct Pass {
    pub board: String,
    /// The name of the key, where one was needed.
    pub person: Option<String>,
    /// In milliseconds since 1970.
    pub ends: Option<i64>,
    created: i64,
    clearance: Clearance,
}

impl Pass {
    /// Whether it is good for what now stands under the board's id.
    pub fn covers(&self, created: i64, audience: Audience) -> bool {
        created == self.created && self.clearance.reaches(audience)
    }
}

impl Desk {
    pub fn identify(&self, credential: Credential) -> Result<Result<AccessKey, Denial>> {
        self.ask(move |canvas| Ok(canvas.identify(&credential)?.map(|(key, _)| key)))
    }

    pub fn admit(&self, entrance: Entrance, credential: Credential) -> Result<Result<Pass, Denial>> {
        self.ask(move |canvas| match &entrance {
            Entrance::Link(token) => canvas.admit_by_link(token, &credential),
            Entrance::Board(id) => {
                // It is not for a stranger to learn which boards there are.
                let hidden = |denial| if denial == Denial::NotAuthorized { Denial::NotFound } else { denial };
                Ok(canvas.admit_person(canvas.boards.get(id), &credential)?.map_err(hidden))
            }
        })
    }

    /// Trades a person's key for a token that a browser may keep.
    pub fn sign_in(&self, key: String) -> Result<Result<String, Denial>> {
        self.ask(move |canvas| {
            let hash = tokens::hash(&key);
            Ok(match canvas.identify(&Credential::Key(key))? {
                Ok((key, _)) if key.is_personal() => {
                    let token = tokens::token()?;
                    canvas.store.add_sign_in(&tokens::hash(&token), &hash, now() + SIGN_IN_SECONDS * 1000)?;
                    Ok(token)
                }
                Ok(_) => Err(Denial::NotAuthorized),
                Err(denial) => Err(denial),
            })
        })
    }

    pub fn sign_out(&self, token: String) -> Result<()> {
        self.ask(move |canvas| {
            let hash = tokens::hash(&token);
            if canvas.store.sign_in(&hash)?.is_some() {
                canvas.store.remove_sign_in(&hash)?;
                canvas.access_narrowed();
            }
            Ok(())
        })
    }
}

impl Canvas {
    /// With when the credential ends.
    fn identify(&self, credential: &Credential) -> Result<Result<(AccessKey, Option<i64>), Denial>> {
        let found = match credential {
            Credential::None => None,
            Credential::Key(token) => {
                self.store.key(&tokens::hash(token))?.map(|Issued { item, is_revoked }| (item, None, is_revoked))
            }
            Credential::SignIn(token) => {
                let found = self.store.sign_in(&tokens::hash(token))?.filter(|found| found.item.1 > now());
                found.map(|Issued { item: (key, ends), is_revoked }| (key, Some(ends), is_revoked))
            }
        };
        Ok(match found {
            None => Err(Denial::SignInRequired),
            Some((.., true)) => Err(Denial::KeyRevoked),
            Some((key, ends, false)) => Ok((key, ends)),
        })
    }

    fn admit_by_link(&self, token: &str, credential: &Credential) -> Result<Result<Pass, Denial>> {
        let link = match self.store.link(&tokens::hash(token))? {
            None => return Ok(Err(Denial::NotFound)),
            Some(link) if link.is_revoked => return Ok(Err(Denial::Revoked)),
            Some(link) if has_expired(&link.item.share) => return Ok(Err(Denial::Expired)),
            Some(link) => link.item,
        };
        let Some(placed) = self.linked_board(&link) else { return Ok(Err(Denial::NotFound)) };
        let Share { board, scope, expires, .. } = link.share;
        Ok(match scope {
            Scope::Public => {
                Ok(Pass { board, person: None, ends: expires, created: placed.created, clearance: Clearance::Operates })
            }
            Scope::Authorized => self
                .admit_person(Some(placed), credential)?
                .map(|pass| Pass { ends: pass.ends.into_iter().chain(expires).min(), ..pass }),
        })
    }

    fn admit_person(&self, placed: Option<&PlacedBoard>, credential: &Credential) -> Result<Result<Pass, Denial>> {
        Ok(self.identify(credential)?.and_then(|(key, ends)| {
            let placed = placed.ok_or(Denial::NotFound)?;
            let agent = placed.agent.as_deref();
            let clearance = key.clearance(agent).filter(|_| key.opens(agent, placed.audience));
            let (board, created) = (placed.board.id.clone(), placed.created);
            Ok(Pass {
                board,
                person: Some(key.name),
                ends,
                created,
                clearance: clearance.ok_or(Denial::NotAuthorized)?,
            })
        }))
    }
}
