//! Conversations, and what the assistant remembers, in a file of their own.

use std::path::Path;

use canvas_model::{ConversationId, Line, MemoryNote, Spending};
use rusqlite::{Params, params};
use rusqlite_migration::M;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Result, Store, attempt};

/// Released steps never change: add one.
const MIGRATIONS: &[M] = &[M::up(
    "CREATE TABLE conversations (id INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE lines (conversation INTEGER NOT NULL, number INTEGER NOT NULL, revision INTEGER NOT NULL,
         state TEXT NOT NULL, PRIMARY KEY (conversation, number)) STRICT;
     CREATE INDEX lines_by_revision ON lines (conversation, revision);
     CREATE TABLE messages (number INTEGER PRIMARY KEY, conversation INTEGER NOT NULL, state TEXT NOT NULL) STRICT;
     CREATE INDEX messages_by_conversation ON messages (conversation);
     CREATE TABLE notes (id INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE documents (id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
     CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
     INSERT INTO counters VALUES ('conversation', 0), ('note', 0);",
)];

pub struct ChatStore(Store);

fn key(id: ConversationId) -> i64 {
    id.0 as i64
}

impl ChatStore {
    pub fn open(path: &Path) -> Result<Self> {
        let store = Store::open_with(path, MIGRATIONS)?;
        // What a person has deleted is not left in free pages.
        attempt(path, || Ok(store.connection.pragma_update(None, "secure_delete", "ON")?))?;
        Ok(Self(store))
    }

    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.atomically(work)
    }

    pub fn next_conversation_id(&self) -> Result<ConversationId> {
        Ok(ConversationId(self.0.count("conversation")? as u64))
    }

    pub fn conversations<T: DeserializeOwned + Send>(&self) -> Result<Vec<T>> {
        self.0.all("conversations")
    }

    pub fn put_conversation(&self, id: ConversationId, state: &impl Serialize) -> Result<()> {
        self.0.put("conversations", key(id), state).map(drop)
    }

    pub fn remove_conversation(&self, id: ConversationId) -> Result<()> {
        self.atomically(|| {
            self.0.execute("DELETE FROM lines WHERE conversation = ?1", [key(id)])?;
            self.0.execute("DELETE FROM messages WHERE conversation = ?1", [key(id)])?;
            self.0.execute("DELETE FROM documents WHERE id = ?1", [format!("partner {}", id.0)])?;
            self.0.execute("DELETE FROM conversations WHERE id = ?1", [key(id)])
        })
    }

    pub fn put_line(&self, id: ConversationId, revision: u64, line: &Line) -> Result<()> {
        let values = params![key(id), line.number, revision as i64, self.json(line)?];
        self.0.execute("INSERT OR REPLACE INTO lines VALUES (?1, ?2, ?3, ?4)", values)
    }

    /// Those that changed after this revision.
    pub fn lines(&self, id: ConversationId, after: u64) -> Result<Vec<Line>> {
        let sql = "SELECT state FROM lines WHERE conversation = ?1 AND revision > ?2 ORDER BY number";
        self.select(sql, [key(id), after.try_into().unwrap_or(i64::MAX)])
    }

    pub fn add_message(&self, id: ConversationId, message: &impl Serialize) -> Result<()> {
        self.0.execute("INSERT INTO messages VALUES (NULL, ?1, ?2)", params![key(id), self.json(message)?])
    }

    /// The latest, in their order.
    pub fn messages<T: DeserializeOwned>(&self, id: ConversationId, most: u32) -> Result<Vec<T>> {
        let sql = "SELECT state FROM (SELECT * FROM messages WHERE conversation = ?1 ORDER BY number DESC LIMIT ?2)
            ORDER BY number";
        self.select(sql, params![key(id), most])
    }

    /// What a conversation's partner keeps between turns.
    pub fn partner_state<T: DeserializeOwned + Default>(&self, id: ConversationId) -> Result<T> {
        self.0.document(&format!("partner {}", id.0))
    }

    pub fn put_partner_state(&self, id: ConversationId, state: &impl Serialize) -> Result<()> {
        self.0.put_document(&format!("partner {}", id.0), state)
    }

    pub fn next_note_id(&self) -> Result<u64> {
        Ok(self.0.count("note")? as u64)
    }

    /// Oldest first.
    pub fn notes(&self) -> Result<Vec<MemoryNote>> {
        self.0.all("notes")
    }

    pub fn put_note(&self, note: &MemoryNote) -> Result<()> {
        self.0.put("notes", note.id as i64, note).map(drop)
    }

    pub fn use_note(&self, id: u64, time: i64) -> Result<()> {
        self.0.execute("UPDATE notes SET state = json_set(state, '$.used', ?2) WHERE id = ?1", [id as i64, time])
    }

    pub fn remove_note(&self, id: u64) -> Result<()> {
        self.0.execute("DELETE FROM notes WHERE id = ?1", [id as i64])
    }

    /// The tools that need no confirmation.
    pub fn allowed(&self) -> Result<Vec<String>> {
        self.0.document("allowed")
    }

    pub fn put_allowed(&self, tools: &[String]) -> Result<()> {
        self.0.put_document("allowed", &tools)
    }

    /// Only the latest day is kept.
    pub fn spending_on(&self, day: &str) -> Result<Spending> {
        let (latest, spending): (String, _) = self.0.document("day")?;
        Ok(if latest == day { spending } else { Spending::default() })
    }

    pub fn put_spending_on(&self, day: &str, spending: Spending) -> Result<()> {
        self.0.put_document("day", &(day, spending))
    }

    fn json(&self, value: &impl Serialize) -> Result<String> {
        attempt(&self.0.path, || crate::json::to_text(value))
    }

    fn select<T: DeserializeOwned>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        attempt(&self.0.path, || {
            let mut statement = self.0.connection.prepare_cached(sql)?;
            let states = statement.query_map(values, |row| row.get::<_, String>(0))?;
            states.map(|state| Ok(serde_json::from_str(&state?)?)).collect()
        })
    }
}
