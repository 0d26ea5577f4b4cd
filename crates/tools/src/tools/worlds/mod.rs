//! Tools that make 3D worlds, and read any world's layers.

mod query;
mod row;
mod summary;

use anyhow::{Context, Result, ensure};
use canvas_model::{Act, Body, Bounds, UpAxis, World, WorldAct, WorldInfo, WorldStatus};
pub(crate) use query::{Layers, Query};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Tool;
use crate::call::{Call, unpack};

/// No board is meant, so the result names none.
fn ask(call: &mut Call, act: WorldAct) -> Result<Body> {
    let is_read = matches!(act, WorldAct::List | WorldAct::Find(_) | WorldAct::FindOwn(_));
    let body = if is_read { call.read(Act::World(act)) } else { call.change(Act::World(act)) };
    call.canvas = None;
    body
}

fn world(call: &mut Call, act: WorldAct) -> Result<World> {
    unpack!(ask(call, act)?, Body::World(world));
    Ok(*world)
}

fn describe(world: &World, agent: &str) -> Value {
    let status = match &world.status {
        WorldStatus::Live => "live".into(),
        WorldStatus::Finished => "finished".into(),
        WorldStatus::Stopped(cause) => format!("cut short: {cause}"),
    };
    json!({
        "world": world.info.name,
        "id": format!("#{}", world.id.0),
        "status": status,
        "up": world.up(),
        "bounds": world.info.bounds.map(|bounds| [bounds.min, bounds.max]),
        "writable": world.writer.as_deref() == Some(agent),
        "recording": world.recording.to_string_lossy(),
    })
}

/// Lists the 3D worlds on the canvas, oldest first: yours, simulators' episodes and opened files. Other tools take a
/// world's name, which means the newest of that name, or its id.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct List {}

impl Tool for List {
    const EXAMPLE: &str = "{}";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(ask(call, WorldAct::List)?, Body::Worlds(worlds));
        Ok(json!({"worlds": worlds.iter().map(|world| describe(world, &call.link.name)).collect::<Value>()}))
    }
}

/// Puts an empty 3D world on the canvas, in metres and with a clock of its own, and records what world_log adds to it.
/// Opening a name that you have open replaces that world, with a new recording.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Open {
    /// Its name.
    #[serde(alias = "name")]
    world: String,
    /// The axis that points up. Left out: y.
    up: Option<Up>,
    /// Two opposite corners of the room that it needs.
    bounds: Option<[[f64; 3]; 2]>,
    /// The path of the pose that the camera can follow.
    agent: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Up {
    Y,
    Z,
}

impl Tool for Open {
    const EXAMPLE: &str = r#"{"world":"kitchen","up":"y"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let up = if matches!(self.up, Some(Up::Z)) { UpAxis::Z } else { UpAxis::Y };
        let bounds = self.bounds.and_then(|corners| Bounds::around(corners.map(Into::into)));
        let world = world(
            call,
            WorldAct::Open(WorldInfo { name: self.world, up, bounds, agent: self.agent, ..Default::default() }),
        )?;
        call.summon();
        call.canvas = None;
        Ok(describe(&world, &call.link.name))
    }
}

/// Adds rows to layers of a world that you opened, all or none. A layer is a path and a type, and moves with the poses
/// of its path and of that path's parents. A frame looks along −Z with +Y up. Each type takes these fields.
/// points: positions, colors?. trajectory: positions. pose: position, rotation?. camera: hfov, width, height.
/// boxes: boxes. text: text, level?, position?. scalar: value. image: file.
/// occupancy: grid, resolution, position?, rotation?. value_map: the same, and range?.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Log {
    world: String,
    rows: Vec<row::NewRow>,
    /// For rows with no time of their own. Alone, a step lasts 0.125 s. With neither, the time is 0.
    step: Option<u32>,
    seconds: Option<f64>,
}

impl Tool for Log {
    const EXAMPLE: &str = r#"{"world":"kitchen","step":3,"rows":[{"path":"robot","type":"pose","position":[1,0,2]},{"path":"plan","type":"trajectory","positions":[[1,0,2],[3,0,2]]},{"path":"reward","type":"scalar","value":0.5}]}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        ensure!(!self.rows.is_empty(), "rows: there are none");
        let world = world(call, WorldAct::FindOwn(self.world))?;
        let mut context = row::Setting::new(self.step, self.seconds, world.info.up, &call.link.workspace)?;
        let (count, mut entries) = (self.rows.len(), Vec::new());
        for (index, row) in self.rows.into_iter().enumerate() {
            entries.extend(row.entries(&mut context).with_context(|| format!("rows[{index}]"))?);
        }
        ask(call, WorldAct::Log { world: format!("#{}", world.id.0), entries })?;
        Ok(json!({"world": world.info.name, "rows": count}))
    }
}

/// Finishes the recording of a world that you opened. It stays on the canvas, and takes no more rows.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Close {
    world: String,
}

impl Tool for Close {
    const EXAMPLE: &str = r#"{"world":"kitchen"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let id = format!("#{}", world(call, WorldAct::FindOwn(self.world))?.id.0);
        ask(call, WorldAct::Close(id.clone()))?;
        Ok(describe(&world(call, WorldAct::Find(id))?, &call.link.name))
    }
}
