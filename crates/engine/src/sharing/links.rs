//! Making, listing and revoking share links.

use anyhow::{Context, Result, ensure};
use canvas_model::*;
use canvas_store::sharing::Link;

use super::tokens;
use crate::{canvas::Canvas, writes::now};

/// Holds where pages were last served.
pub(super) const URL_DOCUMENT: &str = "web-url";
const LINKS_PER_BOARD: usize = 1000;

pub(super) fn has_expired(share: &Share) -> bool {
    share.expires.is_some_and(|time| time <= now())
}

impl Canvas {
    pub(super) fn share(&self, by: &Actor, board: &str, scope: Scope, expires: Option<i64>) -> Result<SharingReply> {
        let board_created = self.board(board)?.created;
        let site = self.store.document::<Option<String>>(URL_DOCUMENT)?.context(
            "no pages have been served yet, so a link would lead nowhere; run `agent-canvas serve --http 8080` first",
        )?;
        let share = Share { id: tokens::short_id()?, board: board.into(), scope, created: now(), expires };
        ensure!(!has_expired(&share), "the expiry has passed already");
        ensure!(
            self.working_shares(Some(board))?.len() < LINKS_PER_BOARD,
            "this board has {LINKS_PER_BOARD} links, which is the limit; revoke one first"
        );
        let (link, token) = (Link { share, board_created }, tokens::token()?);
        self.store.atomically(|| {
            self.store.add_link(&tokens::hash(&token), &link)?;
            self.audit_link(by, Audited::Share, &link.share)
        })?;
        Ok(SharingReply::Link { share: link.share, url: format!("{site}/share/{token}") })
    }

    pub(super) fn working_shares(&self, board: Option<&str>) -> Result<Vec<Share>> {
        let works = |link: &Link| !has_expired(&link.share) && self.linked_board(link).is_some();
        Ok(self.store.links(board)?.into_iter().filter(works).map(|link| link.share).collect())
    }

    /// Not another that has taken its id.
    pub(super) fn linked_board(&self, link: &Link) -> Option<&PlacedBoard> {
        self.boards.get(&link.share.board).filter(|placed| placed.created == link.board_created)
    }

    pub(super) fn revoke_share(&self, by: &Actor, id: &str) -> Result<()> {
        let link = self.store.link_with_id(id)?.with_context(|| format!("there is no link with the id {id:?}"))?;
        if !link.is_revoked {
            let audit = |()| self.audit_link(by, Audited::Revoke, &link.item.share);
            self.store.atomically(|| self.store.revoke_link(id).and_then(audit))?;
            self.access_narrowed();
        }
        Ok(())
    }

    fn audit_link(&self, by: &Actor, deed: Audited, share: &Share) -> canvas_store::Result<()> {
        self.audit_in_detail(by, deed, &share.board, format!("{} link {}", share.scope.name(), share.id))
    }
}
