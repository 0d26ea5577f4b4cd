//! Branches of recordings. Each has a thread that starts its run, and sees it to its end.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use canvas_branch::{Gauge, Original, Request, Wheel, edit_graph};
use canvas_graph::{
    Edit, Graph,
    board::{Phase, RunStatus, Verdict},
};
use canvas_model::*;
use canvas_nodes::Reuse;
use canvas_nodesets::NodeSets;
use canvas_runner::{Launch, Run, read_graph};
use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::{
    Entry, ask,
    desk::{Asker, Desk, Job},
    sheet::Sheet,
    worlds::RunWorld,
};
use crate::{
    Handle, Home, STOPPED,
    canvas::Canvas,
    commands::outcome,
    handle::Respond,
    manager::{Pause, Seat},
};

const MOST_BRANCHES: usize = 16;
const TICK: Duration = Duration::from_millis(100);

/// Dropping it ends the branch.
pub(crate) struct Branch {
    wheel: Wheel,
    /// Its graph's, if that is in the editor.
    board: Option<String>,
}

/// A paused run, for the desk to put in the editor.
pub(super) struct Adoption {
    graph: Graph,
    run: Run,
    status: RunStatus,
    world: WorldId,
    answer: crossbeam_channel::Sender<Result<String>>,
}

enum News {
    Opened(WorldId),
    Status(Box<RunStatus>),
}

struct Conductor {
    engine: Handle,
    order: Branching,
    /// Until there is a world, or a failure.
    respond: Option<Respond>,
    /// Until the past has been played.
    task: Option<u32>,
    world: Option<WorldId>,
}

impl Canvas {
    pub fn offer_branch(&mut self, recording: std::path::PathBuf, step: u32, respond: Respond) {
        let (home, node_sets) = (self.home.clone(), self.node_sets.clone());
        let offer = move || {
            let original = Original::read(&recording)?;
            let offer = original.offer(step, &original.stock(home.path(), node_sets, None))?;
            Ok(Reply::Run(serde_json::to_value(offer)?))
        };
        std::thread::spawn(move || respond(outcome(offer())));
    }

    pub fn start_branch(&mut self, order: Branching, respond: Respond) {
        if self.branches.len() >= MOST_BRANCHES {
            return respond(Err(format!("{MOST_BRANCHES} branches are under way, which is the limit; end one first")));
        }
        let task = Some(self.begin_task(format!("Restoring step {}", order.step)));
        let mut conductor = Conductor { engine: self.handle.clone(), order, respond: Some(respond), task, world: None };
        let (home, node_sets, is_watched) = (self.home.clone(), self.node_sets.clone(), self.graphs.is_watched.clone());
        std::thread::spawn(move || {
            let conducted = conductor.conduct(&home, node_sets, Box::new(move || is_watched.load(Relaxed)));
            conductor.conclude(conducted);
        });
    }

    pub fn control_branch(&mut self, world: WorldId, control: Control, respond: Respond) {
        let Some(branch) = self.branches.get(&world) else { return respond(Err("the branch is over".into())) };
        branch.wheel.control(control, |result| respond(outcome(result.map(|()| Reply::Done))));
        // A run that the editor has paused hears nothing.
        if let Some(board) = branch.board.clone() {
            self.order_graph(Some(board), GraphOrder::Steer(Transport::Play), Box::new(drop));
        }
    }
}

impl Conductor {
    fn conduct(&mut self, home: &Home, node_sets: NodeSets, is_paced: Box<dyn Fn() -> bool + Send>) -> Result<()> {
        let Branching { recording, step, onward, edits, graph, asks_again, worker } = self.order.clone();
        let (original, given) = (Original::read(&recording)?, graph.as_deref().map(read_graph).transpose()?);
        let stock = original.stock(home.path(), node_sets, given.as_ref());
        let edited = edits.map(|edits| {
            let graph = given.as_ref().or(original.graph_at(step)).context("the recording has no graph to edit")?;
            edit_graph(graph, &Edit::list(&edits)?, stock.registry.catalogue())
        });
        let request = Request {
            step,
            graph: edited.transpose()?.or(given),
            by_keyboard: onward == Onward::ByKeyboard,
            pauses: onward == Onward::InEditor,
            reuse: if asks_again { Reuse::Never } else { Reuse::WhereAlike },
            worker,
            ..Request::default()
        };
        let ((tell, news), (hand_over, handed)) = (crossbeam_channel::unbounded(), crossbeam_channel::bounded(1));
        let opened = tell.clone();
        let output = RunWorld::opened_by(&self.engine, move |canvas, info| {
            let (branch, world) = (handed.try_recv()?, canvas.open_world(info, None)?);
            canvas.branches.insert(world, branch);
            let pause = (onward == Onward::ByKeyboard).then_some((Seat::Branch(world), Pause::WhileWatched));
            canvas.manager.pauses.extend(pause);
            canvas.workers_changed();
            opened.send(News::Opened(world)).ok();
            Ok(Some((world, None)))
        });
        let canvas_branch::Branch { launch, wheel, graph, .. } =
            canvas_branch::Branch::plan(&original, request, stock, home.path(), Box::new(output))?;
        drop(original);
        let gauge = wheel.gauge();
        hand_over.send(Branch { wheel, board: None }).ok();
        let listener = Box::new(move |status: &RunStatus| _ = tell.send(News::Status(status.clone().into())));
        let run = Run::start(Launch { is_paced, listener, ..launch })?;
        run.steer(Transport::Play);
        self.follow(run, graph, &gauge, &news)
    }

    fn follow(&mut self, run: Run, mut graph: Option<Graph>, gauge: &Gauge, news: &Receiver<News>) -> Result<()> {
        let (mut run, mut board, mut warned) = (Some(run), None, 0);
        loop {
            let heard = news.recv_timeout(TICK);
            self.show_progress(gauge);
            run.iter().filter(|_| gauge.is_let_go()).for_each(|run| run.steer(Transport::Stop));
            let status = match heard {
                Ok(News::Opened(world)) => {
                    self.world = Some(world);
                    self.respond.take().into_iter().for_each(|respond| respond(Ok(Reply::World(world))));
                    continue;
                }
                Ok(News::Status(status)) => status,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => bail!("its run failed"),
            };
            if let Some(board) = board.clone() {
                let status = status.clone();
                self.engine.report(|canvas| canvas.give_desk(Job::Ran { board, status }));
            } else if let (Phase::Paused, Some(world)) = (status.phase, self.world)
                && let Some((graph, run)) = graph.take().zip(run.take())
            {
                let (answer, answered) = crossbeam_channel::bounded(1);
                let adoption = Adoption { graph, run, status: RunStatus::clone(&status), world, answer };
                self.engine.report(|canvas| canvas.give_desk(Job::Adopt(adoption.into())));
                board = Some(answered.recv().unwrap_or_else(|_| Err(anyhow!(STOPPED)))?);
            }
            for warning in status.warnings.iter().skip(std::mem::replace(&mut warned, status.warnings.len())).cloned() {
                self.engine.report(|canvas| canvas.notify(Level::Warning, warning));
            }
            match (status.verdict, status.failures.first()) {
                (None, _) => {}
                (Some(Verdict::Error), Some(failure)) => {
                    let who = failure.node.as_ref().map(|node| format!("{node} failed: ")).unwrap_or_default();
                    bail!("{who}{}", failure.cause)
                }
                _ => return Ok(()),
            }
        }
    }

    fn show_progress(&mut self, gauge: &Gauge) {
        let share = gauge.step() as f32 / self.order.step.max(1) as f32;
        if let Some(task) = self.task.take_if(|_| gauge.is_restored()) {
            self.engine.report(move |canvas| canvas.end_task(task));
        } else if let Some(task) = self.task.filter(|_| share > 0.0) {
            let update = move |task: &mut Task| task.progress = share;
            self.engine.report(move |canvas| canvas.edit_tasks(|all| all.get_mut(&task).into_iter().for_each(update)));
        }
    }

    fn conclude(self, conducted: Result<()>) {
        let Self { engine, respond, task, world, .. } = self;
        engine.report(move |canvas| {
            task.into_iter().for_each(|task| canvas.end_task(task));
            let cause = conducted.err().map(|error| format!("{error:#}"));
            let is_shown = world.is_some_and(|world| canvas.worlds.contains_key(&world));
            match (respond, cause) {
                (Some(respond), cause) => respond(Err(cause.unwrap_or(STOPPED.into()))),
                (None, Some(cause)) if is_shown => canvas.notify(Level::Error, format!("The branch ended: {cause}")),
                (None, _) => {}
            }
        });
    }
}

impl Desk {
    /// Its graph came with a recording, so its later runs are confined.
    pub fn adopt(&mut self, Adoption { graph, run, status, world, answer }: Adoption) {
        let mut sheet = Sheet::new(graph, Entry { workspace: Some(self.strangers_workspace()), ..Entry::default() });
        let events = run.events().clone();
        (sheet.status, sheet.run) = (status, Some((run, Arc::new(true.into()))));
        let placed = self.place(sheet, &Asker::Person).and_then(|id| {
            self.keep_events(&id, events);
            ask(&self.engine, move |canvas| {
                canvas.branches.entry(world).and_modify(|branch| branch.board = Some(id.clone()));
                canvas.tie_graph(&id, Some(world)).map(|()| id)
            })
        });
        answer.send(placed).ok();
    }
}
