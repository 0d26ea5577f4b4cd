//! What a person does in the chat, and what comes of it.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use canvas_model::{
    About, ChatOrder, ChatReply, ChatStatus, Conversation, ConversationId, Level, MemoryNote, Partner, Verdict,
};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use crate::{
    Entry, Services, Transcript, UNEXPECTED,
    voice::{Microphone, Reciter},
};

/// How often the settings are read again while the panel is open.
const SETTINGS_CHECK: Duration = Duration::from_secs(2);

/// What a frame knows.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub status: &'a ChatStatus,
    /// The engine has not been stopped on purpose, which any order would undo.
    pub is_running: bool,
    pub is_shown: bool,
    pub speaks_replies: bool,
}

pub struct Memory {
    pub notes: Vec<MemoryNote>,
    pub allowed: Vec<String>,
}

/// What another thread has done, for the next frame to take.
type News = Box<dyn FnOnce(&mut Session) + Send>;
type Task = Box<dyn FnOnce(&Services) -> Result<Option<News>, String> + Send>;

pub struct Session {
    pub draft: String,
    pub transcript: Transcript,
    /// Shown until it is dismissed, or the person tries again.
    pub remark: Option<(Level, String)>,
    pub memory: Option<Memory>,
    services: Services,
    /// Done one by one, so that messages keep their order.
    tasks: Sender<Task>,
    news: Receiver<News>,
    /// Dropping it ends the watch on the settings.
    watch: Option<Sender<()>>,
    /// Until a person does, the latest conversation is chosen for them.
    has_chosen: bool,
    microphones: Vec<(Microphone, About)>,
    reciter: Option<Reciter>,
}

impl Session {
    pub fn new(services: Services) -> Self {
        let ((tasks, queue), (reporter, news)) =
            (crossbeam_channel::unbounded::<Task>(), crossbeam_channel::unbounded());
        let own = services.clone();
        std::thread::spawn(move || queue.into_iter().for_each(|task| run(task, &own, &reporter)));
        let (draft, transcript, microphones) = Default::default();
        let (remark, memory, watch, reciter) = (None, None, None, None);
        Self {
            draft,
            transcript,
            remark,
            memory,
            services,
            tasks,
            news,
            watch,
            has_chosen: false,
            microphones,
            reciter,
        }
    }

    /// Once a frame.
    pub fn tend(&mut self, now: Circumstances) {
        while let Ok(news) = self.news.try_recv() {
            news(self);
        }
        self.hear();
        let is_watched = now.is_shown && now.is_running;
        if is_watched != self.watch.is_some() {
            self.watch = is_watched.then(|| watch_settings(self.services.clone()));
        }
        if !now.is_running {
            return;
        }
        let listed = |id| now.status.conversations.iter().find(|one| one.id == id);
        let latest = now.status.conversations.iter().find(|one| !one.is_errand && !one.title.is_empty());
        latest.filter(|_| !self.has_chosen && now.is_shown).into_iter().for_each(|latest| self.open(latest));
        // An engine that has just started lists nothing, and names no settings.
        let is_known = !now.status.settings.is_empty();
        self.has_chosen |= is_known && now.is_shown;
        let speaks = now.speaks_replies && now.status.can_speak;
        match self.transcript.id().map(listed) {
            Some(Some(found)) if now.is_shown || self.reciter.is_some() => self.follow(found, speaks),
            Some(None) if self.transcript.was_listed && is_known => self.begin(Partner::Assistant),
            _ => {}
        }
        self.reciter.take_if(|_| !speaks);
        if let Some(Err(why)) = self.reciter.as_mut().map(|reciter| reciter.go_on(&self.transcript)) {
            (self.reciter, self.remark) = (None, Some((Level::Error, format!("The reply cannot be spoken: {why}"))));
        }
    }

    /// For a window that has a new engine, whose errands may need keys before the panel is ever opened.
    pub fn lend_keys(&self) {
        self.start(|services| {
            services.lend_keys();
            Ok(None)
        });
    }

    fn follow(&mut self, listed: &Conversation, is_spoken: bool) {
        let transcript = &mut self.transcript;
        transcript.was_listed = true;
        if transcript.is_reading || listed.revision <= transcript.asked.max(transcript.revision()) {
            return;
        }
        (transcript.asked, transcript.is_reading) = (listed.revision, true);
        let (own, order) = (
            transcript.id.clone(),
            ChatOrder::Read { conversation: listed.id, after: transcript.revision(), wait_ms: 0 },
        );
        self.start(move |services| {
            let read = services.order(order).and_then(|reply| match reply {
                Some(ChatReply::Lines { lines, conversation }) => {
                    let entries = lines.into_iter().map(|line| Entry::read(line, conversation.revision, is_spoken));
                    Ok((entries.collect(), conversation))
                }
                _ => Err(UNEXPECTED.into()),
            });
            Ok(news(move |session| {
                if Arc::ptr_eq(&own, &session.transcript.id) {
                    session.transcript.is_reading = false;
                    match read {
                        Ok((entries, conversation)) => session.transcript.take(entries, conversation),
                        Err(why) => session.remark = Some((Level::Error, why)),
                    }
                }
            }))
        });
    }

    fn start(&self, task: impl FnOnce(&Services) -> Result<Option<News>, String> + Send + 'static) {
        self.tasks.send(Box::new(task)).ok();
    }

    /// A refusal becomes the remark.
    fn order(&self, order: ChatOrder) {
        self.start(|services| services.order(order).map(|_| None));
    }

    /// The engine hears of it with its first message.
    pub fn begin(&mut self, partner: Partner) {
        (self.has_chosen, self.reciter, self.remark) = (true, None, None);
        self.transcript = Transcript { partner, ..Default::default() };
    }

    pub fn open(&mut self, conversation: &Conversation) {
        if self.transcript.id() != Some(conversation.id) {
            self.begin(conversation.partner.clone());
            self.transcript.id = Arc::new(OnceLock::from(conversation.id));
        }
    }

    pub fn forget(&mut self, conversation: ConversationId) {
        if self.transcript.id() == Some(conversation) {
            self.begin(Partner::Assistant);
        }
        self.order(ChatOrder::Forget(conversation));
    }

    pub fn send_draft(&mut self, about: About) {
        if !self.draft.trim().is_empty() {
            let text = std::mem::take(&mut self.draft);
            self.say(text.trim().into(), about, false);
        }
    }

    /// What the engine does not take goes back into the draft.
    pub fn say(&mut self, text: String, about: About, is_spoken: bool) {
        let (id, partner) = (self.transcript.id.clone(), self.transcript.partner.clone());
        self.expect_reply();
        self.start(move |services| {
            services.lend_keys();
            let begin = || match services.order(ChatOrder::Begin(partner))? {
                Some(ChatReply::Conversation(begun)) => Ok(*id.get_or_init(|| begun)),
                _ => Err(UNEXPECTED.to_owned()),
            };
            let said = id.get().copied().map_or_else(begin, Ok).and_then(|conversation| {
                services.order(ChatOrder::Say { conversation, text: text.clone(), about, is_spoken })
            });
            Ok(said.err().and_then(|why| {
                news(move |session| {
                    session.draft = [text.as_str(), &session.draft].join("\n\n").trim_end().into();
                    session.remark = Some((Level::Error, format!("It was not sent: {why}")));
                })
            }))
        });
    }

    fn expect_reply(&mut self) {
        (self.has_chosen, self.remark) = (true, None);
        self.reciter = Some(Reciter::new(self.services.clone(), self.transcript.entries.len()));
    }

    pub fn retry(&mut self) {
        let Some(id) = self.transcript.id() else { return };
        self.expect_reply();
        self.start(move |services| {
            services.lend_keys();
            services.order(ChatOrder::Retry(id)).map(|_| None)
        });
    }

    /// Stops the turn, the speech and the microphone.
    pub fn stop(&mut self) {
        self.silence();
        self.microphones.clear();
        let id = self.transcript.id.clone();
        self.start(move |services| {
            id.get().map(|id| services.order(ChatOrder::Stop(Some(*id)))).transpose().map(|_| None)
        });
    }

    pub fn decide(&mut self, line: usize, verdict: Verdict) {
        if let Some(conversation) = self.transcript.id() {
            self.order(ChatOrder::Decide { conversation, line: line as u32, verdict });
        }
    }

    /// Fills `memory`, after this change to it.
    pub fn recall(&mut self, change: Option<ChatOrder>) {
        change.into_iter().for_each(|order| self.order(order));
        self.start(|services| match services.order(ChatOrder::Memory)? {
            Some(ChatReply::Memory { notes, allowed }) => {
                Ok(news(|session| session.memory = Some(Memory { notes, allowed })))
            }
            _ => Err(UNEXPECTED.into()),
        });
    }

    pub fn silence(&mut self) {
        self.reciter = None;
    }

    pub fn is_speaking(&self) -> bool {
        self.reciter.as_ref().is_some_and(Reciter::is_speaking)
    }

    /// Opens the microphone.
    pub fn listen(&mut self, about: About) {
        if self.levels().is_none() {
            (self.reciter, self.remark) = (None, None);
            self.microphones.push((Microphone::open(self.services.clone()), about));
        }
    }

    /// Closes it. What it heard is then said, or else is dropped.
    pub fn stop_listening(&mut self, is_to_be_said: bool) {
        match self.microphones.last_mut().filter(|(microphone, _)| microphone.is_open()) {
            Some((microphone, _)) if is_to_be_said => microphone.release(),
            Some(_) => drop(self.microphones.pop()),
            None => {}
        }
    }

    /// While the microphone is open: how loud its latest moments were, from 0 to 1, the oldest first.
    pub fn levels(&self) -> Option<Vec<f32>> {
        self.microphones
            .last()
            .filter(|(microphone, _)| microphone.is_open())
            .map(|(microphone, _)| microphone.levels())
    }

    pub fn is_transcribing(&self) -> bool {
        self.microphones.first().is_some_and(|(microphone, _)| !microphone.is_open())
    }

    /// In the order in which they were spoken.
    fn hear(&mut self) {
        while let Some(heard) = self.microphones.first().and_then(|(microphone, _)| microphone.heard()) {
            let (_, about) = self.microphones.remove(0);
            match heard {
                Ok(text) => self.say(text, about, true),
                Err(remark) => self.remark = Some(remark),
            }
        }
    }
}

fn news(change: impl FnOnce(&mut Session) + Send + 'static) -> Option<News> {
    Some(Box::new(change))
}

fn run(task: Task, services: &Services, reporter: &Sender<News>) {
    let outcome = task(services).unwrap_or_else(|why| news(|session| session.remark = Some((Level::Error, why))));
    if outcome.is_some_and(|news| reporter.send(news).is_ok()) {
        (services.wake)();
    }
}

/// The engine tells viewers only if they have changed.
fn watch_settings(services: Services) -> Sender<()> {
    let (watch, ending) = crossbeam_channel::bounded(0);
    std::thread::spawn(move || {
        loop {
            services.lend_keys();
            services.order(ChatOrder::Status).ok();
            if ending.recv_timeout(SETTINGS_CHECK) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        }
    });
    watch
}
