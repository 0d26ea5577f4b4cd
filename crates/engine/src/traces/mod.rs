//! Traces, as the engine's thread sees them. All that reads or writes their store is done by the keeper's thread.

mod board;
mod file;
mod keeper;
mod ledger;
mod prices;
mod reckoning;
mod rows;
mod telling;
mod usage;

use std::{collections::HashMap, net::TcpListener, thread::JoinHandle};

use anyhow::Result;
use canvas_model::*;
use canvas_otlp::Receiver;
use crossbeam_channel::Sender;
pub(crate) use file::open;
pub(crate) use rows::SpanTap;
pub(crate) use telling::told;

use self::keeper::{Job, Keeper, Report};
use crate::{
    Handle, Home, Options, STOPPED,
    budget::Budget,
    canvas::Canvas,
    commands::outcome,
    handle::{ClientId, Respond},
    settings::Settings,
};

/// Of the rows' spans that wait to be stored. Beyond it, their recordings wait.
const WAITING_ROW_BYTES: usize = 64 << 20;

pub(crate) struct Traces {
    /// For the threads that write recordings.
    pub tap: SpanTap,
    /// Unbounded, so that the engine never waits. Each sender is bounded by a budget of its own.
    jobs: Sender<Job>,
    thread: Option<JoinHandle<()>>,
    /// By the client that each lasts as long as. One without lasts as long as the engine.
    receivers: HashMap<Option<ClientId>, Receiver>,
    /// What the keeper was last told of the Usage board.
    is_usage_shown: bool,
}

impl Traces {
    /// Also gives the prices, so that they are known from the start. The store is opened on the keeper's thread.
    pub fn start(home: &Home, options: &Options, settings: &Settings, engine: &Handle) -> Result<(Self, Activity)> {
        let (jobs, queue) = crossbeam_channel::unbounded();
        let keeper = Keeper::new(home, options, settings, engine.clone());
        let activity = Activity { prices: keeper.prices(), ..Activity::default() };
        let thread = std::thread::Builder::new().name("traces".into()).spawn(move || keeper.run(&queue))?;
        let tap = SpanTap::new(jobs.clone(), Budget::new(WAITING_ROW_BYTES));
        Ok((Self { tap, jobs, thread: Some(thread), receivers: HashMap::new(), is_usage_shown: false }, activity))
    }

    fn send(&self, job: Job) {
        if let Err(unsent) = self.jobs.send(job) {
            unsent.0.refuse(STOPPED);
        }
    }

    /// Waits until all that was sent is stored.
    pub fn finish(&mut self) {
        self.receivers.clear();
        self.send(Job::Stop);
        self.thread.take().map(JoinHandle::join);
    }
}

impl Canvas {
    pub fn order_traces(&mut self, client: ClientId, order: TraceOrder, respond: Respond) {
        let job = match order {
            TraceOrder::Add(spans) => Job::Add { spans, file: None, respond },
            TraceOrder::List { search, before } => Job::List { search, before, respond },
            TraceOrder::Read { trace, after } => Job::Read { trace, after, respond },
            TraceOrder::Forget(trace) => Job::Forget(trace, respond),
            TraceOrder::Usage => Job::Usage(Report::Figures, respond),
            TraceOrder::ShowUsage => Job::Usage(Report::Board, respond),
            TraceOrder::Listen(address) => {
                let listening = canvas_otlp::bind(address).and_then(|socket| self.take_otlp(Some(client), socket));
                return respond(outcome(listening.map(Reply::Traces)));
            }
        };
        self.traces.send(job);
    }

    pub fn take_otlp(&mut self, client: Option<ClientId>, socket: TcpListener) -> Result<TraceReply> {
        // Its session keeps the engine from leaving when idle.
        let session = self.handle.session();
        let receiver =
            Receiver::start(socket, move |spans| session.call(Command::Traces(TraceOrder::Add(spans))).map(drop))?;
        let address = receiver.address;
        self.traces.receivers.insert(client, receiver);
        self.show_receivers();
        Ok(TraceReply::Listening(address))
    }

    pub fn close_receiver(&mut self, client: ClientId) {
        if self.traces.receivers.remove(&Some(client)).is_some() {
            self.show_receivers();
        }
    }

    fn show_receivers(&mut self) {
        let mut listening: Vec<_> = self.traces.receivers.values().map(|receiver| receiver.address).collect();
        listening.sort();
        self.show_activity(Activity { listening, ..self.activity.clone() });
    }

    fn show_activity(&mut self, activity: Activity) {
        if activity != self.activity {
            self.subscribers.publish(Event::Activity(Box::new(activity.clone())));
            self.activity = activity;
        }
    }

    /// The Usage board can also come and go by a person's edits.
    pub fn tend_traces(&mut self) {
        let is_shown = self.boards.contains_key(USAGE_BOARD);
        if std::mem::replace(&mut self.traces.is_usage_shown, is_shown) != is_shown {
            self.traces.send(Job::Watch(is_shown));
        }
    }
}
