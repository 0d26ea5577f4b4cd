//! Issuing and revoking keys.

use anyhow::{Result, ensure};
use canvas_model::*;

use super::tokens;
use crate::{agents::listed, canvas::Canvas, writes::now};

const MOST_KEYS: usize = 1000;
/// Tells a key from other secrets, for people and for scanners.
const PREFIX: &str = "ack_";

impl Canvas {
    pub(super) fn add_key(&mut self, by: &Actor, name: String, holder: KeyHolder) -> Result<SharingReply> {
        let keys = self.store.keys()?;
        ensure!(keys.iter().all(|key| key.name != name), "there is a key {name:?} already; revoke it to replace it");
        ensure!(keys.len() < MOST_KEYS, "there are {MOST_KEYS} keys, which is the limit; revoke one first");
        let (key, token) = (AccessKey { name, holder, created: now() }, format!("{PREFIX}{}", tokens::token()?));
        self.store.atomically(|| {
            self.store.add_key(&tokens::hash(&token), &key)?;
            self.audit_in_detail(by, Audited::AddKey, &key.name, key.holder.to_string())
        })?;
        Ok(SharingReply::Key { key, token })
    }

    pub(super) fn revoke_key(&mut self, by: &Actor, name: &str) -> Result<()> {
        let keys = self.store.keys()?;
        let names = || keys.iter().map(|key| key.name.as_str());
        ensure!(names().any(|known| known == name), "there is no key {name:?}; {}", listed(names()));
        self.store
            .atomically(|| self.store.revoke_key(name).and_then(|()| self.audit(by, Audited::RevokeKey, name)))?;
        self.access_narrowed();
        Ok(())
    }
}
