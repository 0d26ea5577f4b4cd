//! Whose turn it is, and how a turn ends.

use std::sync::{Arc, atomic::Ordering};

use anyhow::Result;
use canvas_model::{ChatState, ConversationId, Level, Partner, Reply, Said, TraceId};
use canvas_providers::Message;
use canvas_store::chat::ChatStore;

use super::{Keeper, State, Talk, talk::Run};
use crate::turn::Turn;

/// For each priority, a turn starts only while fewer than this many are at work. So errands leave room for a person.
const AT_ONCE: [usize; 3] = [4, 2, 1];
const STOPPED: &str = "Stopped.";

impl Keeper {
    /// After whatever may have let one start.
    pub fn start_turns(self: &Arc<Self>) {
        self.change(|state| {
            while let Some(id) = state.next_in_line() {
                let Ok((talk, store)) = state.talk(id) else { break };
                if let Err(error) = self.start_turn(talk, store) {
                    talk.end(store, Err((Level::Error, format!("{error:#}"))));
                }
            }
            let is_working = state.talks.values().any(|talk| talk.run.is_some());
            self.is_working.store(is_working, Ordering::SeqCst);
        });
    }

    fn start_turn(self: &Arc<Self>, talk: &mut Talk, store: &ChatStore) -> Result<()> {
        talk.ticket = None;
        let record = &mut talk.record;
        let (id, is_retry) = (record.conversation.id, record.next.is_none());
        if let Some(job) = record.next.take() {
            let earlier = std::mem::replace(&mut record.job, job);
            let stored = store.atomically(|| {
                store.add_message(id, &Message::person(&record.job.words))?;
                store.put_conversation(id, record)
            });
            stored.inspect_err(|_| record.next = Some(std::mem::replace(&mut record.job, earlier)))?;
        }
        let trace = TraceId(fastrand::u128(1..));
        record.conversation.trace = Some(trace);
        let turn = Turn::new(self.clone(), id, trace, record.job.clone(), is_retry);
        let (partner, model) = (record.conversation.partner.clone(), record.model.clone());
        let task = tokio::spawn(async move {
            let result = match partner {
                Partner::Assistant => crate::own::run(&turn, model).await,
                Partner::Remote(url) => crate::agui::run(&turn, &url).await,
            };
            let result = result.map_err(|error| turn.scrub(format!("{error:#}")));
            // A refresh's failure shows on its board, and a card's action has nowhere else.
            if let (Err(why), Some(errand)) =
                (&result, turn.job.errand.as_ref().filter(|errand| errand.component().is_some()))
            {
                turn.keeper.engine.notify(Level::Error, format!("{} failed: {why}", errand.title()));
            }
            turn.end_open_spans(result.as_ref().err().map(String::as_str));
            result
        });
        talk.run = Some(Run { task: task.abort_handle(), questions: Default::default() });
        talk.touch();
        talk.try_to_save(store);
        let keeper = self.clone();
        tokio::spawn(async move {
            let ending = match task.await {
                Ok(result) => result.map_err(|why| (Level::Error, why)),
                Err(error) if error.is_cancelled() => Err((Level::Info, STOPPED.into())),
                Err(_) => Err((Level::Error, "The assistant failed; see the engine's log.".into())),
            };
            keeper.change(|state| state.talk(id).map(|(talk, store)| talk.end(store, ending)).ok());
            keeper.start_turns();
        });
        Ok(())
    }
}

impl State {
    fn next_in_line(&self) -> Option<ConversationId> {
        let at_work = self.talks.values().filter(|talk| talk.run.is_some() && talk.state() == ChatState::Busy).count();
        let waiting = self.talks.iter().filter(|(_, talk)| talk.run.is_none());
        let (priority, _, id) = waiting.filter_map(|(id, talk)| Some((talk.priority(), talk.ticket?, *id))).min()?;
        (at_work < AT_ONCE[priority]).then_some(id)
    }

    /// What was waiting stays, to be retried.
    pub(super) fn stop(&mut self, only: Option<ConversationId>) -> Result<()> {
        only.map(|id| self.talk(id).map(drop)).transpose()?;
        for (_, talk) in self.talks.iter_mut().filter(|(id, _)| only.is_none_or(|only| only == **id)) {
            match (talk.ticket.take(), &talk.run) {
                (_, Some(run)) => run.task.abort(),
                (Some(_), None) => talk.end(&self.store, Err((Level::Info, STOPPED.into()))),
                (None, None) => {}
            }
        }
        Ok(())
    }
}

impl Talk {
    fn end(&mut self, store: &ChatStore, ending: Result<(), (Level, String)>) {
        // A stop can come as a turn ends by itself, and leave words unanswered.
        (self.run, self.is_interrupted) = (None, ending.is_err() || self.record.next.is_some());
        self.fail_open_calls(self.live_lines(0).map(|(_, line)| line).collect());
        match &ending {
            Ok(()) => self.record.job = Default::default(),
            Err((level, why)) => _ = self.add(Said::Note(*level, why.clone())),
        }
        self.touch();
        self.try_to_save(store);
        if let Some(sender) = self.sender.take() {
            sender(ending.map(|()| Reply::Done).map_err(|(_, why)| why));
        }
    }
}
