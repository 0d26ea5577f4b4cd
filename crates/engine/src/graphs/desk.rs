//! The thread that holds the graphs.

use std::{
    collections::{BTreeMap, VecDeque},
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use canvas_graph::board::{GraphBoard, RunStatus};
use canvas_model::{GraphOrder, Health, Transport};
use canvas_nodes::Simulators;
use canvas_nodesets::NodeSets;
use canvas_runner::{Events, Run, Shelf};
use crossbeam_channel::{Receiver, Sender};
use serde_json::Value;

use super::{
    Entry, ask,
    branches::Adoption,
    editable, orphaned,
    sheet::{Sheet, digest},
};
use crate::{Handle, Home, STOPPED, agents::Caller};

/// Between looks at the files.
const TICK: Duration = Duration::from_millis(400);
const CLOSING_TICK: Duration = Duration::from_millis(20);
/// The workspace of graphs that came from elsewhere.
const STRANGERS: &str = "_graphs";

pub(super) type Answer = Box<dyn FnOnce(Result<Value>) + Send>;

pub(super) enum Asker {
    Person,
    Agent { caller: Caller, workspace: PathBuf },
}

pub(super) struct Order {
    pub asker: Asker,
    pub board: Option<String>,
    pub order: GraphOrder,
    pub answer: Answer,
}

pub(super) enum Job {
    Order(Order),
    /// It has waited for the node sets to load.
    Delayed(Order),
    /// Somebody else has changed this board.
    Touched(String),
    Ran {
        board: String,
        status: Box<RunStatus>,
    },
    Adopt(Box<Adoption>),
    Close,
}

pub(super) struct Desk {
    pub engine: Handle,
    pub home: Home,
    pub jobs: Sender<Job>,
    pub shelf: Shelf,
    pub node_sets: NodeSets,
    pub simulators: Simulators,
    pub is_watched: Arc<AtomicBool>,
    /// By board.
    pub sheets: BTreeMap<String, Sheet>,
    /// Runs that have been stopped, and whose boards have moved on.
    pub retiring: Vec<Run>,
    /// Of the latest runs, with their boards.
    pub events: VecDeque<(String, Arc<Events>)>,
}

pub(super) fn open(engine: Handle, home: Home, node_sets: NodeSets, is_watched: Arc<AtomicBool>) -> Sender<Job> {
    let (jobs, queue) = crossbeam_channel::unbounded();
    let own = jobs.clone();
    std::thread::spawn(move || {
        let shelf = Shelf::open(home.path(), node_sets.clone());
        let (simulators, sheets, retiring, events) = Default::default();
        let mut desk =
            Desk { engine, home, jobs: own, shelf, node_sets, simulators, is_watched, sheets, retiring, events };
        desk.work(&queue);
        desk.close(&queue);
        let engine = desk.engine.clone();
        drop(desk);
        engine.report(|canvas| canvas.graphs.desk = None);
    });
    jobs
}

impl Desk {
    fn work(&mut self, queue: &Receiver<Job>) {
        let mut due = Instant::now() + TICK;
        loop {
            let job = match queue.recv_deadline(due) {
                Ok(Job::Close) => return,
                job => job.ok(),
            };
            // One graph must not take all the others with it.
            let attempt = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                job.into_iter().for_each(|job| self.take(job));
                if Instant::now() >= due {
                    self.look_around();
                    due = Instant::now() + TICK;
                }
            }));
            if attempt.is_err() {
                due = Instant::now() + TICK;
            }
        }
    }

    fn take(&mut self, job: Job) {
        let done = match job {
            Job::Order(order) if self.must_wait(&order) => return self.delay(order),
            Job::Order(order) => return self.serve(order),
            Job::Delayed(order) => {
                self.look_around();
                return self.serve(order);
            }
            Job::Touched(id) => self.reconcile(&id),
            Job::Ran { board, status } => self.note_run(&board, *status),
            Job::Adopt(adoption) => return self.adopt(*adoption),
            Job::Close => Ok(()),
        };
        done.unwrap_or_else(|error| tracing::error!("{error:#}"));
    }

    /// A file or a node set that was written a moment ago counts for an agent, and for a run.
    fn must_wait(&mut self, Order { asker, board, order, .. }: &Order) -> bool {
        let is_idle =
            board.as_ref().and_then(|id| self.sheets.get(id)).is_some_and(|sheet| sheet.active_run().is_none());
        let needs_news = match order {
            GraphOrder::Steer(Transport::Play | Transport::StepFiring | Transport::StepIteration) => is_idle,
            GraphOrder::Steer(_) | GraphOrder::Follow(_) | GraphOrder::Hurry(_) => false,
            _ => matches!(asker, Asker::Agent { .. }),
        };
        needs_news.then(|| self.look_around());
        // A person's orders keep their order, unless the graph could not run yet anyway.
        let has_problems =
            || board.as_ref().and_then(|id| self.sheets.get(id)).is_some_and(|sheet| !sheet.problems.is_empty());
        needs_news
            && (matches!(asker, Asker::Agent { .. }) || has_problems())
            && self.node_sets.workers().iter().any(|set| set.health == Health::Starting)
    }

    fn delay(&self, order: Order) {
        let (node_sets, jobs) = (self.node_sets.clone(), self.jobs.clone());
        std::thread::spawn(move || {
            node_sets.settle();
            jobs.send(Job::Delayed(order)).ok();
        });
    }

    /// Returns once every run's recording is finished.
    fn close(&mut self, queue: &Receiver<Job>) {
        loop {
            let running = self.sheets.values().filter_map(|sheet| sheet.run.as_ref().map(|(run, _)| run));
            let left = running.chain(&self.retiring).filter(|run| !run.has_ended());
            let is_over = left.inspect(|run| run.steer(Transport::Stop)).count() == 0;
            for job in queue.try_iter() {
                match job {
                    Job::Order(order) | Job::Delayed(order) => (order.answer)(Err(anyhow!(STOPPED))),
                    job => self.take(job),
                }
            }
            if is_over {
                return;
            }
            std::thread::sleep(CLOSING_TICK);
        }
    }

    pub fn look_around(&mut self) {
        self.retiring.retain(|run| !run.has_ended());
        let has_new_stock = self.shelf.refresh();
        for id in Vec::from_iter(self.sheets.keys().cloned()) {
            let looked =
                self.follow_file(&id).and_then(|()| if has_new_stock { self.publish(&id, false) } else { Ok(()) });
            looked.unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
    }

    pub fn strangers_workspace(&self) -> PathBuf {
        self.home.workspace(STRANGERS)
    }

    /// Takes a board as it stands. A graph that the desk did not put there has no file, and is confined.
    fn reconcile(&mut self, id: &str) -> Result<()> {
        let board = id.to_owned();
        let (found, entry) = ask(&self.engine, move |canvas| {
            let found =
                canvas.boards.get(&board).and_then(|placed| Some((editable(placed)?.clone(), placed.agent.clone())));
            Ok((found, canvas.graphs.ledger.entries.get(&board).cloned()))
        })?;
        if found.as_ref().zip(self.sheets.get(id)).is_some_and(|((data, _), sheet)| **data == sheet.published) {
            return Ok(());
        }
        if let Some(mut old) = self.sheets.remove(id) {
            self.retiring.extend(old.retire());
        }
        let Some((data, agent)) = found else { return Ok(()) };
        let (Ok(read), Some(text)) = (GraphBoard::read(&data), data["graph"].as_str()) else { return Ok(()) };
        let known = entry.filter(|entry| entry.digest == digest(text.as_bytes()));
        let workspace = Some(agent.map_or_else(|| self.strangers_workspace(), |agent| self.home.workspace(&agent)));
        let mut sheet = Sheet::new(read.graph, known.unwrap_or(Entry { workspace, ..Entry::default() }));
        sheet.revision = read.revision;
        sheet.status = RunStatus { hurried: false, ..orphaned(read.run) };
        sheet.published = Value::clone(&data);
        self.sheets.insert(id.into(), sheet);
        self.follow_file(id)?;
        self.publish(id, false)
    }
}
