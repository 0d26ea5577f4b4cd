//! Passing orders and errands to the assistant, which a crate further down provides.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use canvas_model::{ChatOrder, ChatStatus, Deed, Event, Level, Prices};

use crate::{Handle, Home, Options, Respond, STOPPED, canvas::Canvas};

/// It works on threads of its own. None of these may block.
pub trait Assistant: Send {
    fn order(&self, order: ChatOrder, respond: Respond);
    /// A refresh is answered when it has ended, and any other deed once it is stored.
    fn errand(&self, board: String, deed: Deed, respond: Respond);
    fn is_working(&self) -> bool;
}

#[derive(Clone, Copy, Debug)]
pub struct Assistance {
    pub start: fn(Handle, &Home, &Options) -> Result<Box<dyn Assistant>>,
    /// Whether the assistant carries out what is asked of this agent's boards.
    pub serves: fn(&Home, &str) -> bool,
}

impl Handle {
    pub fn show_chat(&self, status: ChatStatus) {
        self.report(move |canvas| {
            canvas.subscribers.publish(Event::Chat(Box::new(status.clone())));
            canvas.chat = status;
        });
    }

    /// `take` is called on the engine's thread, and must not block.
    pub fn with_prices(&self, take: impl FnOnce(Arc<Prices>) + Send + 'static) {
        self.report(move |canvas| take(canvas.activity.prices.clone()));
    }

    /// For what the assistant must say while nobody may be looking at its conversation.
    pub fn notify(&self, level: Level, text: String) {
        self.report(move |canvas| canvas.notify(level, text));
    }
}

impl Canvas {
    fn started_assistant(&mut self) -> Result<&dyn Assistant> {
        ensure!(!self.stopping, STOPPED);
        let assistance = self.options.assistance.context("this engine has no assistant")?;
        let start = || (assistance.start)(self.handle.clone(), &self.home, &self.options);
        let assistant = self.assistant.take().map_or_else(start, Ok)?;
        Ok(&**self.assistant.insert(assistant))
    }

    pub fn order_chat(&mut self, order: ChatOrder, respond: Respond) {
        match self.started_assistant() {
            Ok(assistant) => assistant.order(order, respond),
            Err(error) => respond(Err(format!("{error:#}"))),
        }
    }

    pub fn is_assisted(&self, board: &str) -> bool {
        let agent = self.boards.get(board).and_then(|placed| placed.agent.as_deref());
        agent.zip(self.options.assistance).is_some_and(|(agent, assistance)| (assistance.serves)(&self.home, agent))
    }

    pub fn send_on_errand(&mut self, board: String, deed: Deed, respond: Respond) {
        match self.started_assistant() {
            Ok(assistant) => assistant.errand(board, deed, respond),
            Err(error) => respond(Err(format!("{error:#}"))),
        }
    }

    /// For an engine that is stopping, which waits until the turns have been ended and stored.
    pub fn assistant_is_winding_up(&self) -> bool {
        let working = self.assistant.as_ref().filter(|assistant| assistant.is_working());
        working.inspect(|assistant| assistant.order(ChatOrder::Stop(None), Box::new(drop))).is_some()
    }
}
