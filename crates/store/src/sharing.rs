//! Keys, sign-ins, share links and the audit log. Tokens come here only as hashes.

use canvas_model::{AccessKey, AuditEntry, Share};
use rusqlite::{Params, params};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Result, Store, attempt};

pub type Hash = [u8; 32];

const SIGN_INS_PER_KEY: u32 = 1000;

#[derive(Serialize, Deserialize)]
pub struct Link {
    pub share: Share,
    /// Its board's `created`.
    pub board_created: i64,
}

/// A key or a link.
pub struct Issued<T> {
    pub item: T,
    pub is_revoked: bool,
}

impl Store {
    pub fn add_key(&self, hash: &Hash, key: &AccessKey) -> Result<()> {
        self.execute("INSERT INTO keys VALUES (?1, ?2, 0, ?3)", params![hash, key.name, self.as_text(key)?])
    }

    pub fn key(&self, hash: &Hash) -> Result<Option<Issued<AccessKey>>> {
        Ok(self.issued("SELECT state, revoked FROM keys WHERE hash = ?1", [hash])?.pop())
    }

    /// Those that are not revoked.
    pub fn keys(&self) -> Result<Vec<AccessKey>> {
        self.items("SELECT state, revoked FROM keys WHERE NOT revoked ORDER BY name", [])
    }

    pub fn revoke_key(&self, name: &str) -> Result<()> {
        self.execute("UPDATE keys SET revoked = 1 WHERE name = ?1", [name])
    }

    /// Ends the key's oldest sign-in if it has too many.
    pub fn add_sign_in(&self, hash: &Hash, key: &Hash, expires: i64) -> Result<()> {
        let prune = "DELETE FROM sign_ins WHERE rowid IN
            (SELECT rowid FROM sign_ins WHERE key = ?1 ORDER BY expires DESC LIMIT -1 OFFSET ?2)";
        self.atomically(|| {
            self.execute("INSERT INTO sign_ins VALUES (?1, ?2, ?3)", params![hash, key, expires])?;
            self.execute(prune, params![key, SIGN_INS_PER_KEY])
        })
    }

    /// The key that was signed in with, and when that ends.
    pub fn sign_in(&self, hash: &Hash) -> Result<Option<Issued<(AccessKey, i64)>>> {
        let sql = "SELECT '[' || state || ',' || expires || ']', revoked
            FROM sign_ins JOIN keys ON keys.hash = sign_ins.key WHERE sign_ins.hash = ?1";
        Ok(self.issued(sql, [hash])?.pop())
    }

    pub fn remove_sign_in(&self, hash: &Hash) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE hash = ?1", [hash])
    }

    pub fn add_link(&self, hash: &Hash, link: &Link) -> Result<()> {
        let Share { id, board, .. } = &link.share;
        self.execute("INSERT INTO shares VALUES (?1, ?2, ?3, 0, ?4)", params![id, hash, board, self.as_text(link)?])
    }

    pub fn link(&self, hash: &Hash) -> Result<Option<Issued<Link>>> {
        Ok(self.issued("SELECT state, revoked FROM shares WHERE hash = ?1", [hash])?.pop())
    }

    pub fn link_with_id(&self, id: &str) -> Result<Option<Issued<Link>>> {
        Ok(self.issued("SELECT state, revoked FROM shares WHERE id = ?1", [id])?.pop())
    }

    /// Those that are not revoked, of one board or of all, oldest first.
    pub fn links(&self, board: Option<&str>) -> Result<Vec<Link>> {
        match board {
            Some(id) => {
                self.items("SELECT state, revoked FROM shares WHERE board = ?1 AND NOT revoked ORDER BY rowid", [id])
            }
            None => self.items("SELECT state, revoked FROM shares WHERE NOT revoked ORDER BY rowid", []),
        }
    }

    pub fn revoke_link(&self, id: &str) -> Result<()> {
        self.execute("UPDATE shares SET revoked = 1 WHERE id = ?1", [id])
    }

    pub fn add_to_audit(&self, entry: &AuditEntry) -> Result<()> {
        self.execute("INSERT INTO audit (state) VALUES (?1)", [self.as_text(entry)?])
    }

    /// The latest `count` entries, oldest first.
    pub fn audit(&self, count: usize) -> Result<Vec<AuditEntry>> {
        let sql = "SELECT state, 0 FROM (SELECT * FROM audit ORDER BY number DESC LIMIT ?1) ORDER BY number";
        self.items(sql, [count as i64])
    }

    fn as_text(&self, state: &impl Serialize) -> Result<String> {
        attempt(&self.path, || Ok(serde_json::to_string(state)?))
    }

    fn items<T: DeserializeOwned>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        Ok(self.issued(sql, values)?.into_iter().map(|issued| issued.item).collect())
    }

    fn issued<T: DeserializeOwned>(&self, sql: &str, values: impl Params) -> Result<Vec<Issued<T>>> {
        attempt(&self.path, || {
            let mut statement = self.connection.prepare_cached(sql)?;
            let rows = statement.query_map(values, |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))?;
            rows.map(|row| {
                let (state, is_revoked) = row?;
                Ok(Issued { item: serde_json::from_str(&state)?, is_revoked })
            })
            .collect()
        })
    }
}
