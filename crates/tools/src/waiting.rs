//! Waiting for a person, in a way that another thread can end.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use canvas_gateway::Gone;
use canvas_model::{Act, AgentEvent, Body};

use crate::call::{Call, unpack};

pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const POLL: Duration = Duration::from_millis(100);

/// Ends a call's wait for a person.
#[derive(Default)]
pub struct Interrupt(Mutex<State>);

#[derive(Default)]
struct State {
    is_raised: bool,
    breaker: Option<Box<dyn Fn() + Send>>,
}

impl Interrupt {
    pub fn raise(&self) {
        let mut state = self.state();
        state.is_raised = true;
        state.breaker.take().inspect(|end_connection| end_connection());
    }

    pub fn is_raised(&self) -> bool {
        self.state().is_raised
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn patience(seconds: Option<f64>) -> Result<Duration> {
    let seconds = seconds.unwrap_or(0.0);
    ensure!(seconds >= 0.0, "wait_seconds: it must be 0 or more");
    Ok(Duration::from_secs_f64(seconds.min(LONGEST_WAIT.as_secs_f64())))
}

impl Call {
    /// Borrows the unread events, or with `prompt` only what ends that question. An interrupted wait gives what is
    /// there already.
    pub fn events(&mut self, patience: Duration, prompt: Option<String>) -> Result<Vec<AgentEvent>> {
        let (deadline, interrupt, canvas) = (Instant::now() + patience, self.interrupt.clone(), self.canvas.clone());
        let act = |wait_ms| Act::Events { wait_ms, prompt: prompt.clone() };
        let body = loop {
            let wait_ms = deadline.saturating_duration_since(Instant::now()).as_millis() as u64;
            if wait_ms == 0 || interrupt.is_raised() {
                break self.read(act(0))?;
            }
            self.turn = None;
            interrupt.state().breaker = Some(Box::new(self.connect()?.breaker()?));
            let answer = self.attempt(act(if interrupt.is_raised() { 0 } else { wait_ms }));
            let is_broken = interrupt.state().breaker.take().is_none();
            if is_broken {
                self.client = None;
            }
            match answer? {
                Ok(body) if !is_broken => break body,
                Err(Gone::BeforeAnswering) if !is_broken && !self.outwait_absence(deadline) => {
                    break Body::Events(Vec::new());
                }
                _ => self.canvas.clone_from(&canvas),
            }
        };
        self.canvas = canvas;
        unpack!(body, Body::Events(events));
        self.lent.extend(events.iter().map(|event| event.id));
        Ok(events)
    }

    /// Whether an engine came back in time. A wait starts none: that would undo `agent-canvas stop`, and no event can
    /// come until a window has started one.
    fn outwait_absence(&mut self, deadline: Instant) -> bool {
        self.watched = false;
        while Instant::now() < deadline && !self.interrupt.is_raised() {
            std::thread::sleep(POLL);
            if canvas_gateway::is_running(&self.link.options.home) {
                return true;
            }
        }
        false
    }
}
