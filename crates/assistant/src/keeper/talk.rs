//! One conversation.

use std::{
    collections::{BTreeMap, HashMap},
    time::Instant,
};

use canvas_engine::Respond;
use canvas_model::{About, ChatState, Conversation, Deed, Line, Said, ToolState, Verdict};
use canvas_store::chat::ChatStore;
use serde::{Deserialize, Serialize};
use tokio::{sync::oneshot, task::AbortHandle};

use super::{Errand, now};

/// What a turn is for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Job {
    pub words: String,
    pub about: About,
    pub is_spoken: bool,
    pub errand: Option<Errand>,
}

/// What is stored of it, beside its lines and its messages.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub conversation: Conversation,
    pub lines: u32,
    /// In place of the default.
    pub model: Option<String>,
    /// Of the turn that runs, or that can be retried.
    pub job: Job,
    /// All that has been said since that began.
    pub next: Option<Job>,
}

pub(crate) struct Run {
    pub task: AbortHandle,
    /// By line.
    pub questions: HashMap<u32, oneshot::Sender<Verdict>>,
}

pub(crate) struct Talk {
    pub record: Record,
    pub run: Option<Run>,
    /// Its place among those that wait for a turn.
    pub ticket: Option<u64>,
    pub is_interrupted: bool,
    /// Told how the turn ended.
    pub sender: Option<Respond>,
    /// The running turn's lines and those that are not yet stored, each with its revision.
    pub live: BTreeMap<u32, (u64, Said)>,
    /// The revision that is stored, and since when.
    pub saved: (u64, Instant),
}

impl From<Record> for Talk {
    fn from(record: Record) -> Self {
        let Conversation { state, revision, .. } = record.conversation;
        let (is_interrupted, saved) = (state == ChatState::Interrupted, (revision, Instant::now()));
        Self { record, run: None, ticket: None, is_interrupted, sender: None, live: BTreeMap::new(), saved }
    }
}

/// Its start, on one line.
pub(super) fn brief(text: &str, most: usize) -> String {
    let mut letters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start: String = letters.by_ref().take(most).collect();
    if letters.next().is_some() { format!("{}…", start.trim_end()) } else { start }
}

impl Talk {
    pub fn state(&self) -> ChatState {
        match &self.run {
            Some(run) if !run.questions.is_empty() => ChatState::Blocked,
            Some(_) => ChatState::Busy,
            None if self.ticket.is_some() => ChatState::Busy,
            None if self.is_interrupted => ChatState::Interrupted,
            None => ChatState::Idle,
        }
    }

    /// Of its next turn, from 0.
    pub(super) fn priority(&self) -> usize {
        match self.record.next.as_ref().unwrap_or(&self.record.job).errand {
            None => 0,
            Some(Errand { deed: Deed::Refresh { ref cause, .. }, .. }) if cause != "template" => 2,
            Some(_) => 1,
        }
    }

    /// After any change. Returns the new revision.
    pub fn touch(&mut self) -> u64 {
        let state = self.state();
        let conversation = &mut self.record.conversation;
        (conversation.state, conversation.updated) = (state, now());
        conversation.revision += 1;
        conversation.revision
    }

    pub fn add(&mut self, said: Said) -> u32 {
        let number = self.record.lines;
        self.record.lines += 1;
        self.set(number, said);
        number
    }

    pub fn set(&mut self, number: u32, said: Said) {
        let revision = self.touch();
        self.live.insert(number, (revision, said));
    }

    pub(super) fn fail_open_calls(&mut self, lines: Vec<Line>) {
        for Line { number, said } in lines {
            if let Said::Tool { name, arguments, state: ToolState::Asking | ToolState::Running } = said {
                self.set(number, Said::Tool { name, arguments, state: ToolState::Failed("Stopped".into()) });
            }
        }
    }

    pub(super) fn live_lines(&self, after: u64) -> impl Iterator<Item = (u64, Line)> {
        let changed = self.live.iter().filter(move |(_, (revision, _))| *revision > after);
        changed.map(|(&number, (revision, said))| (*revision, Line { number, said: said.clone() }))
    }

    pub(super) fn lines(&self, store: &ChatStore, after: u64) -> canvas_store::Result<Vec<Line>> {
        let stored = store.lines(self.record.conversation.id, after)?;
        let all = stored.into_iter().chain(self.live_lines(after).map(|(_, line)| line));
        Ok(BTreeMap::from_iter(all.map(|line| (line.number, line))).into_values().collect())
    }

    pub fn save(&mut self, store: &ChatStore) -> canvas_store::Result<()> {
        let Conversation { id, revision, .. } = self.record.conversation;
        store.atomically(|| {
            self.live_lines(self.saved.0).try_for_each(|(revision, line)| store.put_line(id, revision, &line))?;
            store.put_conversation(id, &self.record)
        })?;
        self.saved = (revision, Instant::now());
        if self.run.is_none() {
            self.live.clear();
        }
        Ok(())
    }

    /// Viewers still get what a full disk keeps out of the store.
    pub fn try_to_save(&mut self, store: &ChatStore) {
        self.save(store).unwrap_or_else(|error| tracing::error!("{error}"));
    }
}
