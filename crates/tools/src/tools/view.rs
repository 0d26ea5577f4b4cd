//! Tools that arrange boards, move the camera and take pictures.

use anyhow::{Result, bail, ensure};
use canvas_model::{self as model, Act, Body, Flight, Placing, ShotRequest, Target};
use glam::EulerRot;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Tool;
use crate::call::{Call, unpack};

/// Moves, turns or resizes a board on the 3D canvas (Y is up, in metres; 12 columns are about 4 m wide). A new board
/// finds a free place by itself, and one that a person has placed stays. Returns where it stands.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Place {
    /// The board. Left out: the one of yours that the person has open, else `main`.
    canvas_id: Option<String>,
    /// One of your boards, or a world: stand at its right.
    beside: Option<String>,
    /// [x, y, z] of the middle of the bottom edge.
    position: Option<[f64; 3]>,
    /// Degrees about the vertical. At 0 it faces +Z.
    yaw: Option<f64>,
    /// Degrees back from upright.
    lean: Option<f64>,
    scale: Option<f64>,
    /// Its width, from 3 to 48. A narrow board has one card in each row.
    columns: Option<u32>,
}

impl Tool for Place {
    const EXAMPLE: &str = r#"{"canvas_id":"ci","position":[5,0,0],"yaw":-15}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { canvas_id, beside, position, yaw, lean, scale, columns } = self;
        let placing = Placing { position: position.map(Into::into), beside, yaw, lean, scale, columns };
        unpack!(call.aim(canvas_id).change(Act::Place(placing))?, Body::Placed { placement, columns });
        let (yaw, pitch, _) = placement.rotation.to_euler(EulerRot::YXZ);
        // Adding zero turns −0 into 0.
        let [yaw, lean] = [yaw, -pitch].map(|angle| (angle.to_degrees() * 1e6).round() / 1e6 + 0.0);
        Ok(
            json!({"position": placement.position, "yaw": yaw, "lean": lean, "scale": placement.scale, "columns": columns}),
        )
    }
}

/// Flies the person's camera to a board, a card, a world or everything. `flight` is flown; offered, if they are using
/// the camera and get a button instead; or no_window.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FlyTo {
    /// The board. Left out: the one of yours that the person has open, else `main`.
    canvas_id: Option<String>,
    /// One card on it.
    component_id: Option<String>,
    /// A world's name, in place of a board.
    world: Option<String>,
    /// The whole canvas, in place of a board.
    everything: Option<bool>,
}

impl FlyTo {
    fn look(self, call: &mut Call, act: impl FnOnce(Target) -> Act) -> Result<Body> {
        let names_board = self.canvas_id.is_some() || self.component_id.is_some();
        let target = match (self.world, self.everything == Some(true)) {
            (None, false) => Target::Board { component: self.component_id },
            (Some(name), false) if !names_board => Target::World(name),
            (None, true) if !names_board => Target::Everything,
            _ => bail!("give only one of canvas_id (with component_id), world and everything"),
        };
        let is_board = matches!(target, Target::Board { .. });
        let body = call.aim(self.canvas_id).read(act(target))?;
        call.canvas.take_if(|_| !is_board);
        Ok(body)
    }
}

impl Tool for FlyTo {
    const EXAMPLE: &str = r#"{"canvas_id":"ci"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(self.look(call, Act::FlyTo)?, Body::Flight(flight));
        Ok(json!({"flight": flight_name(flight)}))
    }
}

pub(super) fn flight_name(flight: Flight) -> &'static str {
    match flight {
        Flight::Flown => "flown",
        Flight::Offered => "offered",
        Flight::NoWindow => "no_window",
    }
}

/// Returns a picture of a board, a card, a world or everything, as the person would see it. It needs no window and
/// moves no camera. Look after you build a dashboard, and mend what reads badly.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Screenshot {
    /// The board. Left out: the one of yours that the person has open, else `main`.
    canvas_id: Option<String>,
    /// One card on it.
    component_id: Option<String>,
    /// A world's name, in place of a board.
    world: Option<String>,
    /// The whole canvas, in place of a board.
    everything: Option<bool>,
    /// In pixels, from 64 to 4096. A side that is left out follows from the subject's shape.
    width: Option<u32>,
    height: Option<u32>,
    /// Left out: the window's.
    theme: Option<Theme>,
    /// With `world` and `target`: [x, y, z] of the camera, in the world's own frame.
    eye: Option<[f64; 3]>,
    /// [x, y, z] that it looks at.
    target: Option<[f64; 3]>,
    /// With `world`: the time on its clock. Left out: the end.
    seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Theme {
    Dark,
    Light,
}

impl Tool for Screenshot {
    const EXAMPLE: &str = r#"{"canvas_id":"ci","width":1280}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { canvas_id, component_id, world, everything, width, height, theme, eye, target, seconds: at } = self;
        ensure!(eye.is_some() == target.is_some(), "give both eye and target, or neither");
        let look = eye.zip(target).map(|(eye, target)| [eye.into(), target.into()]);
        let theme = theme.map(|theme| match theme {
            Theme::Dark => model::Theme::Dark,
            Theme::Light => model::Theme::Light,
        });
        let shoot = |target| Act::Screenshot(ShotRequest { target, width, height, theme, look, at });
        call.turn = None;
        unpack!(FlyTo { canvas_id, component_id, world, everything }.look(call, shoot)?, Body::Picture(photo));
        if photo.whole_height > photo.size[1] {
            let share = 100 * photo.size[1] / photo.whole_height;
            call.warnings
                .push(format!("This is the top {share}% of a long board. Give a component_id to see a card below"));
        }
        call.png = Some(photo.png);
        Ok(json!({"width": photo.size[0], "height": photo.size[1]}))
    }
}
