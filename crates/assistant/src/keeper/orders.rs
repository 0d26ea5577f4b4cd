//! What each order does. None waits here.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use canvas_engine::Respond;
use canvas_model::*;

use super::{
    Job, Keeper, State,
    talk::{Record, brief},
};

const LONGEST_WAIT: Duration = Duration::from_secs(600);
const TITLE_CHARACTERS: usize = 60;

fn reply(reply: ChatReply) -> Reply {
    Reply::Chat(Box::new(reply))
}

impl Keeper {
    pub fn order(self: &Arc<Self>, order: ChatOrder, respond: Respond) {
        let done = |result: Result<()>| result.map(|()| Reply::Done);
        let result = match order {
            ChatOrder::Begin(partner) => {
                self.change(|state| state.begin(partner)).map(ChatReply::Conversation).map(reply)
            }
            ChatOrder::Say { conversation, text, about, is_spoken } => {
                self.read_settings().ok();
                done(self.change(|state| state.say(conversation, Job { words: text, about, is_spoken, errand: None })))
            }
            ChatOrder::Read { conversation, after, wait_ms } => {
                let lines = self.clone().read(conversation, after, Duration::from_millis(wait_ms).min(LONGEST_WAIT));
                return self.answer_later(lines, respond);
            }
            ChatOrder::Retry(id) => done(self.change(|state| state.retry(id))),
            ChatOrder::Stop(id) => done(self.change(|state| state.stop(id))),
            ChatOrder::Decide { conversation, line, verdict } => done(self.change(|state| {
                let run = state.talk(conversation)?.0.run.as_mut();
                let question = run.and_then(|run| run.questions.remove(&line));
                question.and_then(|question| question.send(verdict).ok()).context("the question is no longer open")
            })),
            ChatOrder::Forget(id) => done(self.change(|state| state.forget(id))),
            ChatOrder::Choose { conversation, model } => done(self.choose(conversation, &model)),
            ChatOrder::Memory => self.state().memory().map(reply),
            ChatOrder::ForgetNote(id) => done(crate::own::forget_note(&self.state().store, id)),
            ChatOrder::Disallow(tool) => done(self.state().disallow(&tool)),
            ChatOrder::Status => {
                self.read_settings().ok();
                Ok(reply(ChatReply::Status(self.state().status())))
            }
            ChatOrder::Lend(secrets) => {
                canvas_providers::lend(secrets);
                self.read_settings().ok();
                Ok(Reply::Done)
            }
            ChatOrder::Transcribe(sound) => {
                let settings = self.read_settings();
                return self.answer_later(async { settings?.transcribe(sound).await.map(ChatReply::Heard) }, respond);
            }
            ChatOrder::Speak(words) => {
                let settings = self.read_settings();
                return self.answer_later(async move { settings?.speak(&words).await.map(ChatReply::Speech) }, respond);
            }
        };
        self.start_turns();
        respond(result.map_err(|error| format!("{error:#}")));
    }

    fn answer_later(
        self: &Arc<Self>,
        work: impl Future<Output = Result<ChatReply>> + Send + 'static,
        respond: Respond,
    ) {
        let keeper = self.clone();
        tokio::spawn(async move {
            let result = work.await.map_err(|error| keeper.state().keys.scrub(format!("{error:#}")));
            respond(result.map(reply));
        });
    }

    async fn read(self: Arc<Self>, id: ConversationId, after: u64, patience: Duration) -> Result<ChatReply> {
        let is_quiet = || self.state().talk(id).is_ok_and(|(talk, _)| talk.record.conversation.revision <= after);
        let mut changes = self.changed.subscribe();
        let news = async { while is_quiet() && changes.changed().await.is_ok() {} };
        tokio::time::timeout(patience, news).await.ok();
        let mut state = self.state();
        let (talk, store) = state.talk(id)?;
        Ok(ChatReply::Lines { lines: talk.lines(store, after)?, conversation: talk.record.conversation.clone() })
    }

    fn choose(&self, id: ConversationId, model: &str) -> Result<()> {
        let name = self.read_settings()?.model(Some(model))?.0.to_owned();
        let mut state = self.state();
        let (talk, store) = state.talk(id)?;
        talk.record.model = Some(name);
        Ok(talk.save(store)?)
    }
}

impl State {
    pub(super) fn begin(&mut self, partner: Partner) -> Result<ConversationId> {
        if let Partner::Remote(url) = &partner {
            crate::agui::address(url)?;
        }
        let id = self.store.next_conversation_id()?;
        let conversation = Conversation {
            id,
            title: String::new(),
            partner,
            is_errand: false,
            state: ChatState::Idle,
            revision: 1,
            updated: super::now(),
            trace: None,
            spending: Spending::default(),
        };
        let record = Record { conversation, lines: 0, model: None, job: Job::default(), next: None };
        self.store.put_conversation(id, &record)?;
        self.talks.insert(id, record.into());
        Ok(id)
    }

    /// All that is said during a turn is answered by the next one.
    pub(super) fn say(&mut self, id: ConversationId, mut job: Job) -> Result<()> {
        job.words = self.keys.scrub(job.words);
        self.tickets += 1;
        let ticket = self.tickets;
        let (talk, store) = self.talk(id)?;
        let (line, before) = (Said::Person(job.words.clone()), (talk.record.next.clone(), talk.ticket));
        if let Some(earlier) = &talk.record.next {
            job.words = format!("{}\n\n{}", earlier.words, job.words);
            ensure!(job.words.len() <= 4 * limits::MESSAGE_BYTES, "too much is waiting for an answer already");
        }
        if talk.record.conversation.title.is_empty() {
            talk.record.conversation.title = brief(&job.words, TITLE_CHARACTERS);
        }
        talk.record.conversation.is_errand = job.errand.is_some();
        (talk.record.next, talk.ticket) = (Some(job), talk.ticket.or(Some(ticket)));
        let number = talk.add(line);
        talk.save(store).map_err(|error| {
            (talk.record.next, talk.ticket, talk.record.lines) = (before.0, before.1, number);
            talk.live.remove(&number);
            talk.touch();
            error.into()
        })
    }

    fn retry(&mut self, id: ConversationId) -> Result<()> {
        self.tickets += 1;
        let ticket = self.tickets;
        let (talk, store) = self.talk(id)?;
        ensure!(talk.state() == ChatState::Interrupted, "this conversation has nothing to go on with");
        talk.ticket = Some(ticket);
        talk.touch();
        talk.try_to_save(store);
        Ok(())
    }

    pub(super) fn forget(&mut self, id: ConversationId) -> Result<()> {
        self.stop(Some(id))?;
        self.store.remove_conversation(id)?;
        if let Some(sender) = self.talks.remove(&id).and_then(|talk| talk.sender) {
            sender(Err("stopped".into()));
        }
        Ok(())
    }

    fn memory(&self) -> Result<ChatReply> {
        Ok(ChatReply::Memory { notes: self.store.notes()?.into_iter().rev().collect(), allowed: self.store.allowed()? })
    }

    fn disallow(&self, tool: &str) -> Result<()> {
        let mut allowed = self.store.allowed()?;
        let Some(place) = allowed.iter().position(|one| one == tool) else { bail!("{tool:?} has not been allowed") };
        allowed.remove(place);
        Ok(self.store.put_allowed(&allowed)?)
    }
}
