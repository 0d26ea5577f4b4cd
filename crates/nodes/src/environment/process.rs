//! A worker as a run's environment. Its end is `python/agent_canvas/environment.py`.

use std::{process::Command, sync::Arc};

use anyhow::{Error, Result, anyhow};
use canvas_graph::{Value, Wire, WireKind};
use canvas_model::*;
use canvas_nodesets::{Frames, unpack};
use canvas_sim::navigator::Body;
use canvas_workers::{
    Callee, Message, Patience, cause_of_exit,
    wire::{self, Header, Logged},
};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{Moment, Opening, Senses, Simulation, Simulators, Truth, launch, reset::Settings};
use crate::{Host, values};

#[derive(Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Request<'a> {
    Reset { episode: Option<String> },
    Step { action: rmpv::Value },
    Truth { wanted: &'a [&'a str] },
}

/// What a worker says of its agent.
#[derive(Deserialize)]
struct Build {
    hfov: f32,
    camera: Pose,
    stride: f32,
    turn: f32,
}

struct Process {
    name: String,
    callee: Arc<Callee>,
    /// Where it goes after the episode, and under which command, if it can play any other.
    home: Option<(Simulators, String)>,
    steps: u32,
    _files: Option<TempDir>,
}

pub(super) fn open(settings: &mut Settings, host: &Host, patience: Patience) -> Result<Opening> {
    let (name, (command, files)) = (settings.simulator.clone(), launch::command(settings, host)?);
    let (simulators, key, episode) = (host.place().simulators.clone(), format!("{command:?}"), settings.episode_id());
    // One that is not told which episode to play would go on to its next.
    let is_fit =
        |(known, callee): &(String, Arc<Callee>)| *known == key && episode.is_some() && callee.ending().is_none();
    let idle = simulators.kept().idle.take().filter(is_fit).map(|(_, callee)| callee);
    let callee = idle.map_or_else(|| start(command, patience), Ok).map_err(|error| blame(&name, &error))?;
    let home = episode.is_some().then_some((simulators, key));
    let process = Process { name, callee, home, steps: 0, _files: files };
    let read = |answer: &mut Message| Ok((answer.get("id")?, answer.get("info")?, process.moment(answer)?));
    let (id, info, moment) = process.call(&Request::Reset { episode }, &[], patience, read)?;
    Ok(Opening { simulation: Box::new(process), id, info, moment })
}

fn start(command: Command, patience: Patience) -> Result<Arc<Callee>> {
    let (folder, socket) = Callee::folder()?;
    let log = folder.path().join("log");
    let callee = Callee::start(command, &socket, Some(&log), patience, move |status| {
        let cause = status.map_or_else(|error| error.to_string(), |end| cause_of_exit(end, &folder.path().join("log")));
        match cause.contains("No module named") && cause.contains("agent_canvas") {
            true => "its Python lacks the agent_canvas package: install it there with pip".into(),
            false => format!("its worker has gone: {cause}"),
        }
    });
    callee.map(Arc::new)
}

fn blame(name: &str, error: &Error) -> Error {
    anyhow!("{name}: {error:#}")
}

/// A field of an answer, with its arrays.
fn value(answer: &mut Message, key: &str) -> Result<Value> {
    unpack(answer.get(key)?, answer.frames(), WireKind::Any)
}

impl Process {
    fn call<T>(
        &self,
        request: &Request,
        frames: &[&[u8]],
        patience: Patience,
        read: impl FnOnce(&mut Message) -> Result<T>,
    ) -> Result<T> {
        let answer = self.callee.call(request, frames, patience, &mut |_| Ok(()));
        answer.and_then(|mut answer| read(&mut answer)).map_err(|error| blame(&self.name, &error))
    }

    fn moment(&self, answer: &mut Message) -> Result<Moment> {
        Ok(Moment { drawn: drawn(answer)?, senses: self.senses(answer)?, is_over: answer.get("done")? })
    }

    fn senses(&self, answer: &mut Message) -> Result<Senses> {
        let sensed = value(answer, "senses")?;
        let field = |name| sensed.get(name).filter(|value| !value.is_null());
        let picture = |name, wire| {
            field(name).cloned().unwrap_or_default().conform(wire).map_err(|cause| anyhow!("`{name}`: {cause}"))
        };
        let depth = picture("depth", Wire::DEPTH)?.as_depth().cloned();
        let [width, height] = depth.as_ref().map_or([1, 1], |depth| [depth.width, depth.height]);
        let Build { hfov, camera: mount, stride, turn } = answer.get("body")?;
        let camera = Pinhole::from_hfov(hfov, width, height);
        Ok(Senses {
            rgb: picture("rgb", Wire::IMAGE)?.as_image().cloned(),
            depth,
            pose: answer.get("pose")?,
            goal: field("goal").map(values::places).transpose()?.and_then(|places| places.first().copied()),
            instruction: field("instruction").map(values::words),
            observation: field("observation").cloned(),
            body: Some(Body { camera, mount, stride, turn: turn.to_radians(), steps: self.steps }),
        })
    }
}

fn drawn(answer: &Message) -> Result<Vec<Entry>> {
    let mut drawn = Vec::new();
    for logged in wire::entries(&Header::parse(&answer.parcel().header), &[]).map_err(Error::msg)? {
        match logged.map_err(Error::msg)? {
            Logged::Entry(entry) => drawn.push(entry),
            Logged::Scalars(all) => {
                drawn.extend(all.rows().map(|(time, value)| Entry::row(&all.path, time, LayerData::Scalar(value))));
            }
        }
    }
    Ok(drawn)
}

impl Simulation for Process {
    fn step(&mut self, action: &Value, patience: Patience) -> Result<Moment> {
        let mut frames = Frames::default();
        let request = Request::Step { action: frames.pack(action) };
        self.steps += 1;
        self.call(&request, &frames.bytes(), patience, |answer| self.moment(answer))
    }

    fn truth(&mut self, wanted: &[&str], patience: Patience) -> Result<Truth> {
        self.call(&Request::Truth { wanted }, &[], patience, |answer| {
            let known = value(answer, "truth")?;
            let field = |name| known.get(name).filter(|value| !value.is_null());
            Ok(Truth {
                shortest_path: field("shortest_path").map(values::places).transpose()?,
                objects: answer.get("objects")?,
                navmesh: field("navmesh").map(values::places).transpose()?,
                labels: field("labels").cloned(),
                state: field("state").cloned(),
            })
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some((simulators, key)) = self.home.take() {
            simulators.kept().idle = Some((key, self.callee.clone()));
        }
    }
}
