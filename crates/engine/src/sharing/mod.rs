//! Keys, share links and the audit log, and what the web server may ask of the engine.

mod admission;
mod desk;
mod keys;
mod links;
mod overview;
mod tokens;

pub use admission::{Credential, Denial, Entrance, Pass, SIGN_IN_SECONDS};
use anyhow::{Result, bail};
use canvas_model::*;
pub use desk::{Desk, News};
pub use overview::{Onlookers, Overview, Summary};

use crate::{canvas::Canvas, writes::now};

#[derive(Default)]
pub(crate) struct Sharing {
    site: Option<desk::Site>,
}

impl Canvas {
    pub(crate) fn order_sharing(&mut self, order: SharingOrder) -> Result<Reply> {
        self.order_sharing_as(&Actor::Owner, order)
    }

    fn order_sharing_as(&mut self, by: &Actor, order: SharingOrder) -> Result<Reply> {
        Ok(Reply::Sharing(match order {
            SharingOrder::Share { board, scope, expires } => self.share(by, &board, scope, expires)?,
            SharingOrder::Shares(board) => SharingReply::Shares {
                shares: self.working_shares(board.as_deref())?,
                address: self.sharing.site.as_ref().map(|site| site.url.clone()),
            },
            SharingOrder::Revoke(id) => return self.revoke_share(by, &id).map(|()| Reply::Done),
            SharingOrder::AddKey { name, holder } => self.add_key(by, name, holder)?,
            SharingOrder::Keys => SharingReply::Keys(self.store.keys()?),
            SharingOrder::RevokeKey(name) => return self.revoke_key(by, &name).map(|()| Reply::Done),
            SharingOrder::Audit(count) => SharingReply::Audit(self.store.audit(count)?),
            // The gateway answers this where there is a web server to start.
            SharingOrder::Serve(_) => bail!("this engine serves no pages; run `agent-canvas stop`, then try again"),
        }))
    }

    /// Call it within the transaction that makes the change.
    pub(crate) fn audit(&self, by: &Actor, deed: Audited, board: &str) -> canvas_store::Result<()> {
        self.audit_in_detail(by, deed, board, String::new())
    }

    fn audit_in_detail(&self, by: &Actor, deed: Audited, subject: &str, detail: String) -> canvas_store::Result<()> {
        self.store.add_to_audit(&AuditEntry { time: now(), by: by.clone(), deed, subject: subject.into(), detail })
    }

    /// Has every open page show its credentials again.
    fn access_narrowed(&self) {
        self.sharing.site.iter().for_each(|site| (site.hear)(News::Access));
    }
}
