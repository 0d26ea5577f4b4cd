//! What people do on agents' boards, kept until each agent has read it.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use crate::{
    agents::Caller,
    canvas::Canvas,
    handle::{ClientId, Respond},
    writes::now,
};

const MOST_AT_ONCE: usize = 200;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct Mail {
    letters: HashMap<String, Vec<Letter>>,
    waiters: Vec<Waiter>,
}

struct Letter {
    event: AgentEvent,
    /// It has been given to this client, which has yet to acknowledge it.
    lent_to: Option<ClientId>,
}

impl Letter {
    /// Its prompt, if it asks for a refresh of this board.
    fn refresh_of(&self, canvas: &str) -> Option<&str> {
        match &self.event.deed {
            Deed::Refresh { prompt, .. } if self.event.canvas.as_deref() == Some(canvas) => Some(prompt),
            _ => None,
        }
    }
}

struct Waiter {
    client: ClientId,
    caller: Caller,
    wish: Wish,
    deadline: Instant,
    respond: Respond,
}

enum Wish {
    Events,
    /// Or a close after `since`.
    Answer {
        prompt: String,
        since: i64,
    },
    Window,
}

impl Mail {
    pub fn add(&mut self, agent: String, event: AgentEvent) {
        self.letters.entry(agent).or_default().push(Letter { event, lent_to: None });
    }

    pub fn forget_client(&mut self, client: ClientId) {
        self.waiters.retain(|waiter| waiter.client != client);
        self.letters.values_mut().flatten().for_each(|letter| _ = letter.lent_to.take_if(|to| *to == client));
    }

    fn unread(&self, agent: &str) -> &[Letter] {
        self.letters.get(agent).map_or(&[], Vec::as_slice)
    }
}

impl Canvas {
    /// A person's deed on a board. An answer also takes its prompt away.
    pub fn tell(&mut self, board: &str, deed: Deed) -> Result<()> {
        let placed = self.board(board)?;
        let agent = placed.agent.clone().context("this board has no agent to tell")?;
        let most = limits::UNREAD_EVENTS;
        ensure!(self.mail.unread(&agent).len() < most, "{agent} has {most} unread events, and takes no more");
        let mut changes = Vec::new();
        if let Deed::Answered { prompt, value } = &deed {
            let asked = placed.prompts.iter().find(|open| open.id == *prompt);
            ensure!(
                asked.context("the question is no longer open")?.accepts(value),
                "the question has changed; answer it again"
            );
            changes.push(Change::Withdraw(prompt.clone()));
        }
        let event = AgentEvent { id: 0, time: now(), canvas: Some(placed.name().into()), deed };
        let event = self.store.atomically(|| {
            self.store.change_board(board, &changes)?;
            self.store.add_event(&agent, event)
        })?;
        self.mail.add(agent, event);
        self.show_changes(board, changes);
        Ok(())
    }

    /// A close that follows a like one, which is still unread, takes its place.
    pub fn tell_of_close(&mut self, agent: &str, canvas: Option<String>, deed: Deed) -> Result<()> {
        let last = self.mail.unread(agent).last().map(|letter| &letter.event);
        let repeated = last.filter(|last| (&last.canvas, &last.deed) == (&canvas, &deed)).map(|last| last.id);
        let event = self.store.add_event(agent, AgentEvent { id: 0, time: now(), canvas, deed })?;
        self.mail.add(agent.into(), event);
        self.acknowledge(agent, repeated.into_iter().collect())
    }

    /// The prompt of a board's refresh that has not been given to anyone.
    pub fn unread_refresh(&self, agent: &str, canvas: &str) -> Option<&str> {
        let mut letters = self.mail.unread(agent).iter().filter(|letter| letter.lent_to.is_none());
        letters.find_map(|letter| letter.refresh_of(canvas))
    }

    /// A board has one refresh in the mail at most, so this takes the place of any other.
    pub fn tell_of_refresh(&mut self, board: &str, prompt: String, cause: String) -> Result<()> {
        let earlier = self.refresh_letters(board);
        self.tell(board, Deed::Refresh { prompt, cause })?;
        earlier.map_or(Ok(()), |(agent, ids)| self.acknowledge(&agent, ids))
    }

    pub fn withdraw_refresh(&mut self, board: &str) -> Result<()> {
        self.refresh_letters(board).map_or(Ok(()), |(agent, ids)| self.acknowledge(&agent, ids))
    }

    /// With their agent, if there are any. The board may be gone.
    fn refresh_letters(&self, board: &str) -> Option<(String, Vec<u64>)> {
        let (agent, canvas) = board.split_once('/')?;
        let letters = self.mail.unread(agent).iter().filter(|letter| letter.refresh_of(canvas).is_some());
        let ids: Vec<_> = letters.map(|letter| letter.event.id).collect();
        (!ids.is_empty()).then(|| (agent.into(), ids))
    }

    /// Once a window is open again, an unread close would wrongly say that the person has walked away.
    pub fn forget_window_closes(&mut self) -> Result<()> {
        let is_close = |letter: &Letter| letter.event.deed == Deed::ClosedWindow;
        let closes = self.mail.letters.values().flatten().filter(|letter| is_close(letter));
        self.store.remove_events(&closes.map(|letter| letter.event.id).collect::<Vec<_>>())?;
        self.mail.letters.values_mut().for_each(|letters| letters.retain(|letter| !is_close(letter)));
        Ok(())
    }

    pub fn acknowledge(&mut self, agent: &str, mut ids: Vec<u64>) -> Result<()> {
        let Some(letters) = self.mail.letters.get_mut(agent) else { return Ok(()) };
        ids.retain(|id| letters.iter().any(|letter| letter.event.id == *id));
        self.store.remove_events(&ids)?;
        letters.retain(|letter| !ids.contains(&letter.event.id));
        Ok(())
    }

    pub fn await_events(
        &mut self,
        client: ClientId,
        caller: Caller,
        prompt: Option<String>,
        wait_ms: u64,
        respond: Respond,
    ) {
        let wish = prompt.map_or(Wish::Events, |prompt| Wish::Answer { prompt, since: now() });
        self.wait(client, caller, wish, wait_ms, respond);
    }

    pub fn await_window(&mut self, client: ClientId, caller: Caller, wait_ms: u64, respond: Respond) {
        self.wait(client, caller, Wish::Window, wait_ms, respond);
    }

    fn wait(&mut self, client: ClientId, caller: Caller, wish: Wish, wait_ms: u64, respond: Respond) {
        // Its leaving can overtake its last command, and nothing may be lent to one who has left.
        if self.clients.contains(&client) {
            let deadline = Instant::now() + Duration::from_millis(wait_ms).min(LONGEST_WAIT);
            // One that waits for a certain answer is served before those that would take any.
            let place = if matches!(wish, Wish::Answer { .. }) { 0 } else { self.mail.waiters.len() };
            self.mail.waiters.insert(place, Waiter { client, caller, wish, deadline, respond });
        }
    }

    pub fn serve_waiters(&mut self) {
        for waiter in std::mem::take(&mut self.mail.waiters) {
            let (events, is_window) = (self.lend(&waiter), matches!(waiter.wish, Wish::Window));
            for event in events.iter().filter(|event| matches!(event.deed, Deed::Refresh { .. })) {
                self.refresh_was_read(&Board::id_of(&waiter.caller.agent, event.canvas.as_deref().unwrap_or_default()));
            }
            if !events.is_empty() || is_window && self.windows.is_any_open() || Instant::now() >= waiter.deadline {
                let body = if is_window { Body::Done } else { Body::Events(events) };
                self.answer(waiter.caller, Ok(body), waiter.respond);
            } else {
                self.mail.waiters.push(waiter);
            }
        }
    }

    fn lend(&mut self, Waiter { client, caller, wish, .. }: &Waiter) -> Vec<AgentEvent> {
        let Some(letters) = self.mail.letters.get_mut(&caller.agent) else { return Vec::new() };
        let is_here = |event: &AgentEvent| event.canvas.as_ref().is_none_or(|canvas| *canvas == caller.canvas);
        let free = letters.iter_mut().filter(|letter| letter.lent_to.is_none());
        let chosen: Vec<_> = match wish {
            Wish::Window => Vec::new(),
            Wish::Events => free.filter(|letter| !caller.named || is_here(&letter.event)).take(MOST_AT_ONCE).collect(),
            Wish::Answer { prompt: wanted, since } => {
                // While the prompt stands, an answer under its id is to an earlier question.
                let placed = self.boards.get(&caller.board_id());
                let is_gone = placed.is_some_and(|placed| placed.prompts.iter().all(|open| open.id != *wanted));
                let ends_wait = |event: &AgentEvent| match &event.deed {
                    Deed::Answered { prompt, .. } => is_gone && prompt == wanted,
                    Deed::ClosedBoard | Deed::ClosedWindow => event.time >= *since,
                    _ => false,
                };
                free.rev().filter(|letter| is_here(&letter.event) && ends_wait(&letter.event)).take(1).collect()
            }
        };
        let lend = |letter: &mut Letter| {
            letter.lent_to = Some(*client);
            letter.event.clone()
        };
        chosen.into_iter().map(lend).collect()
    }
}
