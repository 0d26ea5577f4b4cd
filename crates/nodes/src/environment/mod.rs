//! The run's one episode, in whichever simulator, and the nodes that play it.

mod builtin;
pub mod episode_log;
mod goalless;
mod launch;
pub mod observe;
mod process;
pub mod reset;
mod simulators;
pub mod step;
pub mod truth;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use canvas_graph::{Firing, Metrics, Value};
use canvas_model::*;
use canvas_sim::{Simulator, navigator::Body};
use canvas_workers::Patience;
use glam::{DQuat, DVec3};
pub use simulators::Simulators;

use crate::{
    Host,
    script::{self, Line, Turn},
    world::Progress,
};

const CATEGORY: &str = "Environment";

#[derive(Default)]
pub(crate) enum Stand {
    #[default]
    Empty,
    Given(Box<Simulator>),
    Playing(Box<Episode>),
}

trait Simulation: Send {
    fn step(&mut self, action: &Value, patience: Patience) -> Result<Moment>;

    fn truth(&mut self, wanted: &[&str], patience: Patience) -> Result<Truth>;

    fn as_builtin(&mut self) -> Option<&mut builtin::Builtin> {
        None
    }
}

/// What a reset or an action has led to.
struct Moment {
    senses: Senses,
    /// The scalars under `metrics/` and at `reward` are also the step's.
    drawn: Vec<Entry>,
    is_over: bool,
}

struct Opening {
    simulation: Box<dyn Simulation>,
    id: String,
    info: WorldInfo,
    moment: Moment,
}

/// What the task lets an agent know. Places are in the scene's frame, which the agent is never shown.
#[derive(Default)]
struct Senses {
    rgb: Option<Arc<Image>>,
    depth: Option<Arc<Depth>>,
    pose: Option<Pose>,
    goal: Option<DVec3>,
    instruction: Option<String>,
    /// In the simulator's own terms.
    observation: Option<Value>,
    body: Option<Body>,
}

/// In the scene's frame.
#[derive(Default)]
struct Truth {
    shortest_path: Option<Vec<DVec3>>,
    objects: Option<Vec<OrientedBox>>,
    /// Three corners to a triangle.
    navmesh: Option<Vec<DVec3>>,
    labels: Option<Value>,
    state: Option<Value>,
}

pub(crate) struct Episode {
    simulation: Box<dyn Simulation>,
    id: String,
    start: Pose,
    has_goal: bool,
    senses: Senses,
    metrics: Metrics,
    reward: f64,
    is_over: bool,
}

impl Episode {
    fn open(opening: Opening, has_goal: bool, host: &Host) -> Self {
        let Opening { simulation, id, info, moment } = opening;
        let has_goal = has_goal || moment.senses.pose.is_none();
        let start = moment.senses.pose.unwrap_or_default();
        let start = Pose { rotation: start.rotation.normalize(), ..start };
        let (senses, metrics) = Default::default();
        let mut episode = Self { simulation, id, start, has_goal, senses, metrics, reward: 0.0, is_over: false };
        host.world().define(info);
        host.world().origin = start;
        episode.take(moment, host);
        episode
    }

    /// With no action, it waits.
    pub fn step(&mut self, action: Option<&Value>, patience: Patience, host: &Host) -> Result<()> {
        let turn = std::mem::take(&mut host.world().next_turn);
        if let Some(action) = action {
            ensure!(!self.is_over, "the episode is over: wire `done` to the loop's `stop`");
            let moment = self.simulation.step(action, patience)?;
            self.take(moment, host);
        }
        let action = action.map(script::plain_action).unwrap_or_default();
        host.note(0, &Line::Turn(Turn { action, state: self.state(), ends: self.is_over, ..turn }));
        Ok(())
    }

    fn state(&self) -> Vec<f64> {
        let mut state = self.senses.pose.map(script::state_at).unwrap_or_default();
        if let (None, Some(observation)) = (self.senses.pose, &self.senses.observation) {
            script::add_state_of(observation, &mut state);
        }
        state
    }

    pub fn move_agent(&mut self, to: impl FnOnce(Pose) -> Pose, host: &Host) -> Result<()> {
        let builtin = self.simulation.as_builtin().context("only the built-in simulator's agent can be moved")?;
        let mut placed = None;
        let moment = builtin.place(|now| *placed.insert(to(now)))?;
        host.world().next_turn.placed = placed;
        self.take(moment, host);
        Ok(())
    }

    pub fn body(&self) -> Option<Body> {
        self.senses.body
    }

    fn take(&mut self, mut moment: Moment, host: &Host) {
        if !self.has_goal {
            goalless::rewrite(&mut moment);
        }
        let Moment { senses, drawn, is_over } = moment;
        (self.senses, self.is_over, self.reward) = (senses, is_over, 0.0);
        let mut picture = None;
        for entry in &drawn {
            let Entry::Row(Row { path, data, .. }) = entry else { continue };
            match (data, path.strip_prefix("metrics/")) {
                (LayerData::Scalar(value), Some(name)) => _ = self.metrics.insert(name.into(), *value),
                (LayerData::Scalar(value), None) if path == "reward" => self.reward = *value,
                (LayerData::Image(image), _) if self.senses.rgb.as_deref() == Some(image) => {
                    picture = Some(path.clone())
                }
                _ => {}
            }
        }
        let mut world = host.world();
        world.follow(drawn);
        let (id, metrics, state) = (self.id.clone(), self.metrics.clone(), self.state());
        world.progress = Some(Progress { id, metrics, is_over, state });
        if let Some((image, path)) = self.senses.rgb.as_ref().zip(picture) {
            world.note_picture(0, image, path);
        }
    }

    /// From the scene's frame to the episode's.
    fn localise(&self, pose: Pose) -> Pose {
        let to_start: DQuat = self.start.rotation.inverse();
        Pose { position: to_start * (pose.position - self.start.position), rotation: to_start * pose.rotation }
    }

    fn localise_point(&self, point: DVec3) -> DVec3 {
        self.localise(Pose::at(point)).position
    }
}

/// Lets `work` wait until the firing's time is up, or the run is stopped.
fn patiently<T>(firing: &Firing, work: impl FnOnce(Patience) -> T) -> T {
    work(Patience { deadline: firing.deadline, is_cancelled: &|| firing.is_cancelled() })
}
