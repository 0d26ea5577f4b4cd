//! Keeps the conversations, and tells viewers of them.

mod errand;
mod orders;
mod talk;
mod turns;

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicBool},
    time::Duration,
};

use anyhow::{Context, Result};
use canvas_engine::{Handle, Home};
use canvas_model::{ChatState, ChatStatus, ConversationId, Level, Said, Spending};
use canvas_providers::{Keys, SETTINGS_FILE, Settings};
use canvas_store::chat::ChatStore;
use tokio::sync::watch;

use self::talk::Record;
pub(crate) use self::{
    errand::Errand,
    talk::{Job, Talk},
};

const STORE_FILE: &str = "assistant.sqlite";
/// Viewers hear of changes no more often.
const COALESCING: Duration = Duration::from_millis(50);
const LISTED: usize = 200;
/// A killed engine has shown revisions that it did not store. No turn has this many.
const LOST_REVISIONS: u64 = 1 << 24;

pub(crate) struct Keeper {
    pub engine: Handle,
    pub home: Home,
    pub program: PathBuf,
    pub servers: crate::own::Servers,
    state: Mutex<State>,
    changed: watch::Sender<()>,
    is_working: Arc<AtomicBool>,
}

/// Nothing that waits for the engine is done while this is held.
pub(crate) struct State {
    pub store: ChatStore,
    talks: BTreeMap<ConversationId, Talk>,
    /// As the settings were when they were last read.
    pub keys: Keys,
    setup: ChatStatus,
    pub spending: Spending,
    /// Orders the turns that wait.
    tickets: u64,
}

pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Keeper {
    pub fn open(engine: Handle, home: &Home, program: &Path, is_working: &Arc<AtomicBool>) -> Result<Arc<Self>> {
        let store = ChatStore::open(&home.path().join(STORE_FILE))?;
        let mut talks = BTreeMap::new();
        for record in store.conversations::<Record>()? {
            let (id, mut talk) = (record.conversation.id, Talk::from(record));
            if matches!(talk.record.conversation.state, ChatState::Busy | ChatState::Blocked) {
                talk.record.conversation.revision += LOST_REVISIONS;
                talk.fail_open_calls(store.lines(id, 0)?);
                talk.is_interrupted = true;
                talk.add(Said::Note(Level::Warning, "The engine ended before this was done.".into()));
                talk.save(&store)?;
            }
            talks.insert(id, talk);
        }
        let (keys, setup, spending) = Default::default();
        let keeper = Arc::new(Self {
            engine,
            home: home.clone(),
            program: program.into(),
            servers: Default::default(),
            state: Mutex::new(State { store, talks, keys, setup, spending, tickets: 0 }),
            changed: watch::Sender::new(()),
            is_working: is_working.clone(),
        });
        keeper.read_settings().ok();
        tokio::spawn(keeper.clone().publish());
        Ok(keeper)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For whatever viewers can see.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.changed.send_replace(());
        result
    }

    /// Also brings up to date what viewers know of them, and the keys that are scrubbed.
    pub fn read_settings(&self) -> Result<Settings> {
        let read = Settings::read(self.home.path());
        let file = self.home.path().join(SETTINGS_FILE);
        let mut setup = ChatStatus { settings: file.display().to_string(), ..Default::default() };
        let keys = read.as_ref().ok().map(Settings::keys);
        match &read {
            Ok(settings) => {
                (setup.can_hear, setup.can_speak) = (settings.transcription.is_some(), settings.speech.is_some());
                setup.model = settings.model(None).ok().map(|(name, _)| name.into());
                setup.problem = settings.problem();
            }
            Err(error) => setup.problem = Some(format!("{error:#}")),
        }
        self.change(|state| {
            state.setup = setup;
            keys.into_iter().for_each(|keys| state.keys = keys);
        });
        read
    }

    async fn publish(self: Arc<Self>) {
        let (mut changes, mut shown) = (self.changed.subscribe(), ChatStatus::default());
        loop {
            let status = self.state().status();
            if status != shown {
                self.engine.show_chat(status.clone());
                shown = status;
            }
            tokio::time::sleep(COALESCING).await;
            changes.changed().await.ok();
        }
    }
}

impl State {
    /// With the store, to save it in.
    pub fn talk(&mut self, id: ConversationId) -> Result<(&mut Talk, &ChatStore)> {
        let talk = self.talks.get_mut(&id).with_context(|| format!("there is no conversation {}", id.0))?;
        Ok((talk, &self.store))
    }

    fn status(&self) -> ChatStatus {
        let mut status = ChatStatus { spending: self.spending, ..self.setup.clone() };
        for talk in self.talks.values() {
            match talk.state() {
                ChatState::Blocked => status.state = ChatState::Blocked,
                ChatState::Busy if status.state == ChatState::Idle => status.state = ChatState::Busy,
                _ => {}
            }
            status.queue[talk.priority()] += u32::from(talk.ticket.is_some());
            let errand = talk.record.job.errand.as_ref().filter(|_| talk.run.is_some());
            status.orchestrators.extend(errand.and_then(Errand::scope).map(|scope| talk::brief(scope, 200)));
        }
        let mut latest: Vec<_> = self.talks.values().map(|talk| &talk.record.conversation).collect();
        latest.sort_by_key(|conversation| Reverse((conversation.updated, conversation.id)));
        status.conversations = latest.into_iter().take(LISTED).cloned().collect();
        status
    }
}
