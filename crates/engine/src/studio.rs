//! Screenshots. The engine draws nothing: it keeps a windowless viewer warm, which asks for one job at a time.

use std::{
    collections::VecDeque,
    process::{Child, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Error, Result, anyhow, ensure};
use canvas_model::*;

use crate::{agents::Caller, canvas::Canvas, handle::Respond};

const KEPT_WARM: Duration = Duration::from_secs(180);
/// For the viewer to start, or to take one picture.
const PATIENCE: Duration = Duration::from_secs(120);
const MOST_WAITING: usize = 64;

struct Order {
    assignment: Assignment,
    caller: Caller,
    respond: Respond,
    is_second_try: bool,
}

#[derive(Default)]
pub(crate) struct Studio {
    waiting: VecDeque<Order>,
    viewer: Option<Viewer>,
}

struct Viewer {
    process: Child,
    /// When it last started, finished or was given something.
    since: Instant,
    taking: Option<Order>,
    /// Its request for the next job.
    asking: Option<Respond>,
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Canvas {
    pub fn order_shot(&mut self, caller: Caller, request: ShotRequest, respond: Respond) {
        let ShotRequest { target, width, height, theme, look, at } = request;
        let assignment = self.sight(&caller, target).and_then(|sight| {
            ensure!(self.studio.waiting.len() < MOST_WAITING, "{MOST_WAITING} screenshots are already waiting");
            let theme = theme.or(self.view.as_ref().map(|view| view.theme)).unwrap_or_default();
            Ok(Assignment { sight, width, height, theme, look, at, after: self.subscribers.number() })
        });
        match assignment {
            Ok(assignment) => {
                self.studio.waiting.push_back(Order { assignment, caller, respond, is_second_try: false })
            }
            Err(error) => self.answer(caller, Err(error), respond),
        }
    }

    pub fn next_shot(&mut self, respond: Respond) {
        match &mut self.studio.viewer {
            Some(viewer) => (viewer.asking, viewer.since) = (Some(respond), Instant::now()),
            None => respond(Err("the engine asked for no pictures".into())),
        }
    }

    pub fn developed(&mut self, photo: Result<Photo, String>) {
        if let Some(order) = self.studio.viewer.as_mut().and_then(|viewer| viewer.taking.take()) {
            self.answer(order.caller, photo.map(Body::Picture).map_err(Error::msg), order.respond);
        }
    }

    pub fn run_studio(&mut self) {
        if let Err(error) = self.advance_studio() {
            let mut viewer = self.studio.viewer.take();
            let has_ended = viewer.as_mut().is_some_and(|viewer| matches!(viewer.process.try_wait(), Ok(Some(_))));
            let mut taking = viewer.and_then(|mut viewer| viewer.taking.take());
            // A device that was lost while the viewer rested, as in sleep, is noticed only at the next picture.
            if let Some(order) = taking.take_if(|order| has_ended && !order.is_second_try) {
                return self.studio.waiting.push_front(Order { is_second_try: true, ..order });
            }
            // The picture that it died of fails. If it died of none, it cannot start, and all fail.
            let failed = taking.map_or_else(|| std::mem::take(&mut self.studio.waiting), |order| [order].into());
            for order in failed {
                let cause = anyhow!("no screenshot: {error:#}; see {}", self.home.log_file().display());
                self.answer(order.caller, Err(cause), order.respond);
            }
        }
    }

    fn advance_studio(&mut self) -> Result<()> {
        let Some(viewer) = &mut self.studio.viewer else {
            self.studio.viewer = (!self.studio.waiting.is_empty()).then(|| self.start_viewer()).transpose()?;
            return Ok(());
        };
        if viewer.asking.is_none() {
            ensure!(viewer.process.try_wait()?.is_none(), "the windowless viewer ended");
            ensure!(viewer.since.elapsed() < PATIENCE, "the windowless viewer took too long");
        } else if self.studio.waiting.is_empty() && viewer.since.elapsed() < KEPT_WARM {
            // It stays warm.
        } else if viewer.process.try_wait()?.is_none()
            && let Some((order, respond)) = self.studio.waiting.pop_front().zip(viewer.asking.take())
        {
            respond(Ok(Reply::Shot(order.assignment.clone())));
            (viewer.taking, viewer.since) = (Some(order), Instant::now());
        } else {
            self.studio.viewer = None;
        }
        Ok(())
    }

    fn start_viewer(&self) -> Result<Viewer> {
        let program = self.options.program.as_ref().context("this engine has no viewer")?;
        let process = std::process::Command::new(program)
            .arg("photographer")
            .env("AGENT_CANVAS_HOME", self.home.path())
            // It leaves when this closes, even if the engine is killed.
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .with_context(|| format!("could not start {}", program.display()))?;
        Ok(Viewer { process, since: Instant::now(), taking: None, asking: None })
    }
}
